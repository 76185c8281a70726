"""What a user waits for in the browser: the whole journey on synthetic people, timed step by step in real Chromium.

Key presses and threshold moves are timed inside the page, from the event to the first frame after the page is complete.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shutil import which
from typing import Any

import numpy as np
import polars as pl
import psutil
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.floors import Floors
from benchmarks.synthetic import generate
from tests.browser import driver as ui

KEY_PRESS, THRESHOLD_MOVE = 150, 400
"""The most milliseconds that 95% of them may take."""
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
    page.wait_for_timeout(300)
    return took


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    print(f"| {name} | {time.perf_counter() - start:.1f} s |", flush=True)


def spread(name: str, times: list[float], most: float, floors: Floors) -> None:
    floors.at_most(f"{name}, p95", float(np.percentile(times, 95)), most)
    print(f"| {name} | median {np.median(times):.0f} ms, p95 {np.percentile(times, 95):.0f} ms |", flush=True)


def steps(page: Page, *named: tuple[str, Callable[[Page, str], None], str]) -> None:
    for name, step, target in named:
        with timed(name):
            step(page, target)


def journey(page: Page, server: Any, folder: Path, labels: int, moves: int, floors: Floors) -> None:
    with timed("Start the server"):
        server.start()
    with timed("First page"):
        page.goto(server.url)
        page.get_by_label("Project name").fill("Timing")
    ui.click(page, "Create project")
    with timed("Upload and read both tables"):
        for side in ("left", "right"):
            ui.upload(page.locator(f"[class*=st-key-upload-{side}] input"), folder / f"{side}.csv")
            expect(page.get_by_text(f"{side}.csv:")).to_be_visible()
            ui.settle(page)
    with ui.rerun(page):
        page.get_by_test_id("stCheckbox").click()  # HIF is timed on its own.
    with timed("Find candidates"):
        ui.button(page, "Find pairs to link").click()
        expect(ui.button(page, "Label pairs")).to_be_visible()
    print(f"| Size | {page.get_by_text('records give').inner_text().lstrip('✓ ')} |")
    with timed("Label page"):
        ui.go(page, "Label")
    truth = set(pl.read_csv(folder / "matches.csv", infer_schema=False).iter_rows())

    def presses(count: int) -> list[float]:
        return [response(page, "y" if ui.shown_pair(page) in truth else "n", ".st-key-asked") for _ in range(count)]

    spread("Key press to next pair", presses(labels), KEY_PRESS, floors)
    with timed("Learn and show the rules"):
        ui.click(page, "Learn the rules")
        expect(page.get_by_test_id("stSlider").first).to_be_visible()
        ui.settle(page)
    steps(
        page,
        ("A rule's examples", ui.click, "Open"),
        ("“Why?”", ui.tab, "Why?"),
        ("Check tab", ui.tab, "Check"),
        ("Draw a check sample", ui.click, "Draw the pairs"),
    )
    ui.label_by_keyboard(page, truth, 100)
    ui.tab(page, "Tree and rules")
    spread("Threshold move, with a rule's examples open", move_threshold(page, moves // 3), np.inf, floors)
    ui.click(page, "Close")
    spread("Threshold move, with a check sample", move_threshold(page, moves), THRESHOLD_MOVE, floors)
    steps(
        page,
        ("Approve tab", ui.tab, "Approve"),
        ("Approve", ui.click, "Approve the rule set"),
        ("Results page", ui.go, "Results"),
        ("Clusters", ui.tab, "Clusters"),
        ("Download tab", ui.tab, "Download"),
    )
    ui.tab(page, "Second look")
    spread("Key press to next pair, under Second look", presses(labels), np.inf, floors)
    ui.tab(page, "Download")
    for kind in ("csv", "parquet", "xlsx"):
        with timed(f"Download the matches, {kind}"):
            ui.download(page, page.locator(f".st-key-download-matches-{kind} button"), folder / "out")
    print(f"| The server's memory at the end | {psutil.Process(server.process.pid).memory_info().rss / 1e9:.1f} GB |")


def move_threshold(page: Page, moves: int) -> list[float]:
    """Steps the finest slider toward its far end, so that no result is one seen before."""
    slider = max(page.get_by_role("slider").all(), key=lambda one: int(one.get_attribute("max") or 0))
    slider.focus()
    key = "ArrowRight" if int(slider.input_value()) < int(slider.get_attribute("max") or 0) / 2 else "ArrowLeft"
    return [response(page, key, ".st-key-summary [data-testid=stMetricLabel]") for _ in range(moves)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=10_000, help="records in both tables together")
    parser.add_argument("--labels", type=int, default=60)
    parser.add_argument("--moves", type=int, default=25)
    args, floors = parser.parse_args(), Floors()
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
            journey(page, server, folder, args.labels, args.moves, floors)
        finally:
            server.kill()
    floors.exit()


if __name__ == "__main__":
    main()
