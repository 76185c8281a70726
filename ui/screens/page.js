// What only the browser can know: that a click or a key is a mere repeat, and that something opened out of sight.
(() => {
  if (window.katmatchReveal) return;

  const DOUBLE_CLICK_MS = 400, SAME_SPOT_PX = 8, DRAWING_MS = 700;
  const ACTIONS = '[data-testid="stButton"] button, [data-testid="stFormSubmitButton"] button';
  const TYPING = 'input, textarea, [contenteditable="true"]';
  const drop = event => { event.preventDefault(); event.stopImmediatePropagation(); };

  // By the second click of a double click, the button under the pointer may belong to the next pair or version.
  let last = null;
  addEventListener('click', event => {
    if (!event.detail) return;  // A key or a script.
    const again = last && event.timeStamp - last.timeStamp < DOUBLE_CLICK_MS
      && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < SAME_SPOT_PX;
    last = event;
    if ((again || event.detail > 1) && event.target.closest(ACTIONS)) drop(event);
  }, true);

  // A held key answers once, and none answers a pair that a dialog covers.
  addEventListener('keydown', event => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches(TYPING)) return;
    const letter = /^\S$/.test(event.key), press = ['Enter', ' '].includes(event.key) && event.target.closest(ACTIONS);
    if ((event.repeat && (letter || press)) || (letter && document.querySelector('[data-testid="stDialog"]'))) drop(event);
  }, true);

  // Brings an element into view, and keeps it there for the moment in which it is still being drawn.
  window.katmatchReveal = element => {
    const observer = new ResizeObserver(() => element.scrollIntoView({block: 'nearest'}));
    observer.observe(element);
    setTimeout(() => observer.disconnect(), DRAWING_MS);
    addEventListener('pointerdown', () => observer.disconnect(), {capture: true, once: true});
  };
  addEventListener('click', event => {
    const panel = event.target.closest('summary')?.parentElement;
    if (panel && !panel.open) katmatchReveal(panel);
  }, true);
})();
