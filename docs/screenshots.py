"""Takes the manual's pictures on the samples, labelled from their true matches: `python -m docs.screenshots`."""

import os
import tempfile
from shutil import which

from playwright.sync_api import expect, sync_playwright

from tests.browser import driver as ui
from tests.conftest import EXPERT, ROOT, SAMPLES, label_truthfully, sample_workspace, true_pairs
from ui.workflow.rules import drafts

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, sync_playwright() as playwright:
    os.environ["KATMATCH_HOME"] = home
    server, truth = ui.Server(HF_HUB_OFFLINE="1", HF_HOME=home).start(), true_pairs(SAMPLES / "products")
    page = playwright.chromium.launch(executable_path=which("chromium")).new_page()

    def take(name: str, height: int = 820) -> None:
        page.set_viewport_size({"width": 1280, "height": height})
        page.mouse.move(0, 0)
        page.wait_for_timeout(1000)
        page.screenshot(path=ROOT / "assets" / "screenshots" / f"{name}.png")

    def open_learned(number: int, sample: str, address: str) -> None:
        workspace = sample_workspace(number)
        label_truthfully(workspace, EXPERT, SAMPLES / sample, 100)
        drafts.learn(drafts.Desk(workspace.project, EXPERT), workspace)
        ui.visit(page, server, workspace.project, address, "Demo")

    try:
        page.goto(f"{server.url}?name=Demo")
        ui.click(page, "Try this sample")
        expect(ui.button(page, "Label pairs")).to_be_visible()
        take("data")
        ui.click(page, "Label pairs")
        ui.label_by_keyboard(page, truth, 80)
        take("label", 600)
        ui.click(page, "Learn the rules")
        ui.tab(page, "Check")
        ui.click(page, "Draw the pairs")
        ui.label_by_keyboard(page, truth, 100)
        ui.tab(page, "Tree and rules")
        take("rules")
        ui.drag(page, page.get_by_test_id("stSlider").last, 0.55)
        expect(ui.metric(page, "Now match")).to_be_visible()
        page.get_by_role("heading", name="Thresholds").evaluate(
            "e => { e.style.scrollMargin = '70px'; e.scrollIntoView() }"
        )
        take("thresholds")
        ui.click(page, "Undo")
        ui.go(page, "Results")
        take("results")
        open_learned(1, "people", "rules")
        take("customers", 900)
        open_learned(2, "systems", "results")
        ui.tab(page, "Clusters")
        take("clusters", 1270)
    finally:
        server.kill()
