"""Two experts at once, moving a project, and text that looks like markup."""

import csv
import html
import re
import zipfile
from urllib.parse import quote

import polars as pl
from playwright.sync_api import expect

from engine.io.cells import read_cells
from engine.learning.learner import LearnOptions
from store import home as homes
from store import versions
from tests.browser.driver import button, click, download, go, tab, upload, visit
from tests.conftest import ANALYST, SAMPLES, label_truthfully
from ui.workflow.data import uploads
from ui.workflow.data.preparation import prepare_project
from ui.workflow.label import answers
from ui.workflow.label.book import label_book
from ui.workflow.rules import approvals, drafts
from ui.workflow.users import User
from ui.workflow.workspace import open_workspace

# If any of this were taken for markup, the page would hold a link or an image named trap, or LaTeX.
TRAP = """=![a](/trap)[b](/trap)<img src=/trap>$x$ "];\\N';--"""
SPRUNG = '[src*="trap"], [href*="trap"], svg a, svg image, .katex'


def test_two_experts_settle_edit_and_move_a_project(page, server, workspace, tmp_path):
    project, pair = workspace.project, answers.pair_to_label(workspace, ANALYST)
    answers.answer(workspace, ANALYST, pair, "match")
    answers.answer(workspace, User("Other", "analyst"), pair, "no_match")
    other = page.context.new_page()
    visit(other, server, project, "label", "Bob")
    tab(other, "Review labels")
    expect(other.get_by_text("Labelled match by Analyst, no match by Other")).to_be_visible()
    click(other, "Match")
    expect(other.get_by_text("People disagree")).to_have_count(0)
    assert len(label_book(workspace).training) == 61

    visit(page, server, project, "rules", "Ann")
    go(other, "Rules")
    for one in (page, other):
        tab(one, "Approve")
    click(other, "Reject")
    click(page, "Approve the rule set")
    expect(page.get_by_role("alert")).to_contain_text("Bob changed the rules while you were working")
    assert [(one.kind, one.author) for one in versions.history(project)] == [("edited", "Bob"), ("learned", "Expert")]

    go(page, "Projects")
    file = download(page, button(page, "Export"), tmp_path)
    click(page, "Delete")
    assert homes.project_keys() == [project.key]
    click(page, "Delete for good")
    expect(button(page, "Open")).to_have_count(0)
    page.get_by_text("Import a project").click()
    upload(page.locator("input[type=file]"), file)
    expect(page.get_by_text("imported by Ann")).to_be_visible()
    click(page, "Open")
    expect(button(page, "Label pairs")).to_be_visible()
    assert len(label_book(open_workspace(homes.open_project(*homes.project_keys()))).training) == 61


def test_users_text_stays_text_on_every_page(page, server, tmp_path):
    project, author = homes.create_project(f"../{TRAP}"), User(TRAP)
    project.save_settings(hif_wanted=False)
    for place, side in enumerate(("left", "right")):
        frame = pl.read_csv(SAMPLES / "products" / f"{side}.csv", infer_schema=False)
        ids, name, *rest = frame
        frame = pl.DataFrame([ids, *((TRAP + one).alias(TRAP + one.name) for one in (name, *rest[:2]))])
        uploads.use_table(project, place, uploads.keep_file(project, f"../{TRAP}.csv", frame.write_csv().encode()))
    prepare_project(project, lambda share, message: None, uploads.current_setup(project).key)
    workspace = open_workspace(project)
    label_truthfully(workspace, author, SAMPLES / "products", 30)
    desk = drafts.Desk(project, author)
    drafts.learn(desk, workspace, LearnOptions(attributes=tuple(one.name for one in workspace.records.attributes)))
    approvals.approve_rule(desk, desk.version.rule_set.rules[0].id, TRAP)
    approvals.approve_set(desk, workspace, TRAP)

    visit(page, server, project, user=quote(TRAP))
    for name in page.get_by_test_id("stTopNavLink").locator("p").all_inner_texts():
        go(page, name)
        expect(page.get_by_text(TRAP).first).to_be_visible()
        if name == "Rules":
            expect(page.get_by_test_id("stGraphVizChart")).to_contain_text("\\N")
        assert not page.locator(SPRUNG).count(), name
        for title in page.get_by_role("tab").all_inner_texts()[1:]:
            tab(page, title)
            assert not page.locator(SPRUNG).count(), title

    report = download(page, button(page, "Download the report"), tmp_path)
    assert re.fullmatch(r"[\w-]+\.html", report.name)
    assert "<img" not in report.read_text() and TRAP in html.unescape(report.read_text())
    with download(page, page.locator(".st-key-download-matches-csv button"), tmp_path).open() as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert any(cell.startswith(f"'{TRAP}") for cell in cells) and not any(cell.startswith("=") for cell in cells)
    book = download(page, page.locator(".st-key-download-matches-xlsx button"), tmp_path)
    assert b"<f>" not in zipfile.ZipFile(book).read("xl/worksheets/sheet1.xml")
    assert read_cells(book)[0, 3].startswith(TRAP)
