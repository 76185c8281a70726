"""One question of the tree: its slider on its histogram, and the other ways to change it."""

from dataclasses import replace

import numpy as np
import streamlit as st
from markupsafe import Markup

from engine.rules import edits, wording
from engine.rules.listing import OTHERWISE
from engine.rules.tree import Path, Question, Step, Verdict
from ui.screens.compare import on_rules
from ui.screens.parts import choose, html, on_value, showing, text
from ui.screens.rules.bench import Bench
from ui.workflow.rules import effects

_PRUNINGS: dict[Verdict | bool, str] = {
    True: "Treat every pair as a yes",
    False: "Treat every pair as a no",
    "match": "Match all its pairs",
    "no_match": "Match none of its pairs",
    "review": "Send all its pairs to review",
}


def show(bench: Bench, path: Path, steps: tuple[Step, ...], question: Question) -> None:
    measure = question.measure
    below = wording.rule_names([rule.id for rule in bench.rule_set.below(path + "y") if rule.steps] or [OTHERWISE])
    with st.container(border=True, key=f"node-{path}", gap="xsmall"):
        with st.container(horizontal=True, wrap=False):
            html(
                '<p class="km-text"><b title="{}">{}</b><br><span class="km-quiet">Part of {}</span></p>',
                measure.metric.exact,
                wording.question(question),
                below,
            )
            menu = st.popover("Change", key=f"change-{path}", on_change="rerun", disabled=bench.locked, size="small")
            if menu.open:
                with menu:
                    _change(bench, path, steps, question)
        spread = effects.spread(bench.workspace, bench.rule_set, steps, question, bench.labels)
        if len(spread.stops) > 1:
            _histogram(spread, question)
            key = showing(f"threshold-{path}-{measure.name}", question.threshold)
            st.select_slider(
                f"Threshold of {below}",
                spread.stops,
                format_func=lambda stop: wording.bound(replace(question, threshold=stop)),
                key=key,
                on_change=on_value(
                    key, lambda to: bench.edit(edits.set_question, path, replace(question, threshold=to))
                ),
                disabled=bench.locked,
                label_visibility="collapsed",
            )
        on_rules.suggestion(bench, path, question)


def _histogram(spread: effects.Spread, question: Question) -> None:
    """Each bar stands over its stop of the slider. Heights are square roots, so that small groups still show."""
    places = np.linspace(0, 100, len(spread.stops))
    heights = np.ceil(50 * np.sqrt(spread.pairs / max(spread.pairs.max(), 1)))
    yes, half = question.answers(np.array(spread.stops, np.float32)), min(42 / len(places), 1.5)
    shapes = []
    for kind, own in (("yes", yes), ("no", ~yes)):  # All bars of a colour are one element, which is quick to draw.
        corners = (
            f"{places[i] + side * half:.2f}% {50 - up * heights[i]:.0f}px"
            for i in np.flatnonzero(own & (heights > 0))
            for side, up in ((-1, 0), (-1, 1), (1, 1), (1, 0))
        )
        shapes.append(f'<div class="{kind}" style="clip-path:polygon({",".join(["0 50px", *corners])})"></div>')
    for kind, sign, counts in (("match", "✓", spread.matches), ("other", "✗", spread.non_matches)):
        shapes += [f'<span class="{kind}" style="left:{places[i]:.2f}%">{sign}</span>' for i in np.flatnonzero(counts)]
    html('<div class="km-spread" role="img" aria-label="Histogram of the measure">{}</div>', Markup("".join(shapes)))


def _change(bench: Bench, path: Path, steps: tuple[Step, ...], question: Question) -> None:
    def swap(name: str) -> None:
        swapped = effects.with_measure(bench.workspace, bench.rule_set, steps, question, measures[name])
        bench.edit(edits.set_question, path, swapped)

    measures = {one.name: one for one in (*effects.measures_on_offer(bench.workspace), question.measure)}
    key = showing(f"measure-{path}", question.measure.name)
    choose(
        "Measure",
        {name: wording.title(one) for name, one in measures.items()},
        key=key,
        on_change=on_value(key, swap),
        width=520,
    )
    text(f"Exact name: {question.measure.metric.exact}.", quiet=True)
    key = showing(f"missing-{path}", question.missing)
    choose(
        "When a value is missing, the answer is",
        {False: "no", True: "yes"},
        key=key,
        on_change=on_value(
            key, lambda missing: bench.edit(edits.set_question, path, replace(question, missing=missing))
        ),
    )
    keep = choose("Or remove this question", _PRUNINGS, key=f"pruning-{path}")
    bench.button("Remove the question", f"prune-{path}", bench.edit, edits.prune, path, keep)
