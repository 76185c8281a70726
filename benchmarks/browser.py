"""What a user waits for in the browser: the whole journey on synthetic people, timed step by step in real Chromium.

Key presses and threshold moves are timed inside the page, from the event to the first frame after the page is complete.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from shutil import which
from typing import Any

import numpy as np
import polars as pl
import psutil
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.synthetic import generate
from tests.browser import driver

ui: Any = driver

_ARM = """selector => {
    const read = () => document.querySelector(selector)?.textContent, was = read();
    window.took = new Promise((done, fail) => {
        setTimeout(() => fail(new Error("nothing changed")), 60000);
        let start;
        document.addEventListener('keydown', () => start = performance.now(), {capture: true, once: true});
        new MutationObserver((_, self) => {
            if (read() === undefined || read() === was) return;
            if (!document.querySelector('[data-test-script-state="notRunning"]')) return;
            self.disconnect();
            requestAnimationFrame(() => done(performance.now() - start));
        }).observe(document.body, {subtree: true, childList: true, characterData: true, attributes: true});
    });
}"""


def response(page: Page, key: str, selector: str) -> float:
    """Milliseconds from a key press until what `selector` holds has changed."""
    page.evaluate(_ARM, selector)
    page.keyboard.press(key)
    took = float(page.evaluate("window.took"))
    ui.settle(page)
    return took


def timed(name: str, step: Callable[[], object]) -> None:
    start = time.perf_counter()
    step()
    print(f"| {name} | {time.perf_counter() - start:.1f} s |", flush=True)


def spread(name: str, times: list[float]) -> None:
    print(f"| {name} | median {np.median(times):.0f} ms, p95 {np.percentile(times, 95):.0f} ms |", flush=True)


def journey(page: Page, server: Any, folder: Path, labels: int, moves: int) -> None:
    def upload(side: str) -> None:
        page.locator(f"[class*=st-key-upload-{side}] input").set_input_files(folder / f"{side}.csv")
        expect(page.get_by_text(f"{side}.csv:")).to_be_visible()
        ui.settle(page)

    def prepare() -> None:
        ui.button(page, "Find pairs to link").click()
        expect(ui.button(page, "Label pairs")).to_be_visible()

    def learn() -> None:
        ui.click(page, "Learn the rules")
        expect(page.get_by_test_id("stSlider").first).to_be_visible()
        ui.settle(page)

    timed("Start the server", server.start)
    timed("First page", lambda: (page.goto(server.url), page.get_by_label("Project name").fill("Timing")))
    ui.click(page, "Create project")
    timed("Upload and read both tables", lambda: (upload("left"), upload("right")))
    with ui.rerun(page):
        page.get_by_test_id("stCheckbox").click()  # HIF is timed on its own.
    timed("Find candidates", prepare)
    print(f"| Size | {page.get_by_text('candidate pairs').first.inner_text().lstrip('✓ ')} |")
    timed("Label page", lambda: ui.go(page, "Label"))
    truth = set(pl.read_csv(folder / "matches.csv", infer_schema=False).iter_rows())
    presses = [response(page, "y" if ui.shown_pair(page) in truth else "n", ".st-key-asked") for _ in range(labels)]
    spread("Key press to next pair", presses)
    timed("Learn and show the rules", learn)
    slider = max(page.get_by_role("slider").all(), key=lambda one: int(one.get_attribute("max") or 0))
    slider.focus()
    at, last = int(slider.input_value()), int(slider.get_attribute("max") or 0)
    ways = ("ArrowRight", "ArrowLeft") if at < last / 2 else ("ArrowLeft", "ArrowRight")
    keys = [ways[move // (last // 2) % 2] for move in range(moves)]
    spread("Threshold move to new figures and flips", [response(page, key, ".st-key-changes") for key in keys])
    timed("A rule's examples", lambda: ui.click(page, "Open"))
    timed("“Why?”", lambda: ui.tab(page, "Why?"))
    ui.tab(page, "Check")
    timed("Draw a check sample", lambda: ui.click(page, "Draw the pairs"))
    ui.tab(page, "Approve")
    timed("Approve", lambda: ui.click(page, "Approve the rule set"))
    timed("Results page", lambda: ui.go(page, "Results"))
    timed("Clusters", lambda: ui.tab(page, "Clusters"))
    ui.tab(page, "Download")
    for kind in ("csv", "parquet", "xlsx"):
        button = page.locator(f".st-key-download-matches-{kind} button")
        timed(f"Download the matches, {kind}", lambda button=button: ui.download(page, button, folder / "out"))  # type: ignore[misc]
    print(f"| The server's memory at the end | {psutil.Process(server.process.pid).memory_info().rss / 1e9:.1f} GB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=10_000, help="records in both tables together")
    parser.add_argument("--labels", type=int, default=60)
    parser.add_argument("--moves", type=int, default=25)
    args = parser.parse_args()
    expect.set_options(timeout=240_000)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder, os.environ["KATMATCH_HOME"] = Path(scratch), f"{scratch}/home"
        generate("people", args.rows).write(folder)
        page = playwright.chromium.launch(executable_path=which("chromium")).new_page(
            viewport={"width": 1440, "height": 1000}
        )
        page.set_default_timeout(240_000)
        server = ui.Server()
        print("| Step | Time |\n|---|---|")
        try:
            journey(page, server, folder, args.labels, args.moves)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
