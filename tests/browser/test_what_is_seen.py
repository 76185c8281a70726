"""An action applies once, to what was on the screen, and its message appears where the person is looking."""

import shutil

import polars as pl
import pytest
from playwright.sync_api import expect

from engine.rules.tree import Node
from store import home as homes
from store import versions
from tests.browser.driver import (
    button,
    click,
    go,
    label_by_keyboard,
    metric,
    number,
    rerun,
    settle,
    shown_pair,
    tab,
    unfold,
    upload,
    visit,
)
from tests.browser.test_workbench import TREE, TRUTH
from tests.conftest import EXPERT, ROOT, SAMPLES
from ui.workflow.data import uploads
from ui.workflow.data.preparation import prepare_project
from ui.workflow.label import answers
from ui.workflow.label.book import label_book
from ui.workflow.rules import checks, drafts

REVIEWING = Node(TREE.question, Node(TREE.yes.question, "match", "review"), "no_match")


@pytest.fixture(autouse=True)
def laptop(page):
    page.set_viewport_size({"width": 1280, "height": 680})


def double_click(page, name):
    """Slowly enough for the page to have changed under the pointer."""
    button(page, name).first.scroll_into_view_if_needed()
    box = button(page, name).first.bounding_box()
    page.wait_for_timeout(450)
    page.mouse.move(box["x"] + 10, box["y"] + 10)
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        page.wait_for_timeout(350)
    settle(page)


def tick_first_row(page):
    grid = page.get_by_test_id("stDataFrame").first
    with rerun(page):
        grid.click(position={"x": 15, "y": 52})


def test_a_double_click_or_a_held_key_acts_once(page, server, workspace, desk):
    drafts.edit(desk, desk.version.rule_set.with_tree(REVIEWING))
    visit(page, server, workspace.project, "results")
    tab(page, "Review")
    waiting, first = number(metric(page, "Waiting for review")), shown_pair(page)
    double_click(page, "Match")
    for _ in range(6):  # Every keydown but the first is a repeat.
        page.keyboard.down("y")
        page.wait_for_timeout(100)
    page.keyboard.up("y")
    settle(page)
    assert number(metric(page, "Waiting for review")) == waiting - 2
    for left in (1, 0):
        page.keyboard.press("z")
        expect(metric(page, "Waiting for review")).to_have_text(str(waiting - left))
        settle(page)
    assert shown_pair(page) == first
    label_by_keyboard(page, TRUTH, 1, key="u")
    expect(page.get_by_text("Answered, but still waiting: 1")).to_be_visible()

    tab(page, "Second look")
    label_by_keyboard(page, TRUTH, 3)
    expect(page.get_by_text("by 3 answers")).to_be_visible()
    page.reload()
    expect(page.get_by_text("by 3 answers")).to_be_visible()

    go(page, "Rules")
    tab(page, "Always and never")
    double_click(page, "Add this rule")
    assert len(versions.head(workspace.project).rule_set.expert_rules) == 1
    tab(page, "Check")
    double_click(page, "Draw the pairs")
    assert len(checks.waiting(workspace)) == 100


def test_nobody_changes_or_signs_rules_that_they_have_not_seen(page, server, workspace, desk):
    drafts.edit(desk, desk.version.rule_set.with_tree(TREE))
    visit(page, server, workspace.project, "rules", "Ann")
    slider = page.get_by_role("slider").last
    slider.focus()
    drafts.edit(desk, desk.version.rule_set.with_tree(REVIEWING))
    for _ in range(2):
        with rerun(page):
            page.keyboard.press("ArrowRight")
    expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("Expert has moved on to 3. “otherwise” went from no match to review.")).to_be_in_viewport()
    click(page, "Show their version")
    expect(metric(page, "Version 3")).to_be_visible()
    expect(button(page, "Undo")).to_be_disabled()

    tab(page, "Approve")
    page.get_by_label("Comment on rule otherwise").fill("Typed and left.")
    drafts.edit(desk, desk.version.rule_set.with_tree(TREE))
    for _ in range(2):
        click(page, "Approve the rule set")
        expect(page.get_by_role("alert")).to_contain_text("your change was not saved")
    assert versions.head(workspace.project) == desk.version
    click(page, "Show their version")

    page.set_viewport_size({"width": 390, "height": 800})
    assert page.locator(".km-rule").first.bounding_box()["width"] > 250
    click(page, "Approve the rule set")
    signed = versions.head(workspace.project).rule_set
    assert [(one.rule, one.comment) for one in signed.approvals if one.comment] == [("otherwise", "Typed and left.")]


def test_results_explain_what_is_delivered(page, server, workspace, desk):
    outcome = workspace.outcome(desk.version.rule_set, label_book(workspace).overruling)
    refused = outcome.matches.pairs.without(outcome.labels.pairs)[:1]
    answers.record(workspace, EXPERT, refused, ["no_match"], "check")
    visit(page, server, workspace.project, "results")
    tick_first_row(page)
    expect(page.locator(".km-fate")).to_be_in_viewport()

    tab(page, "Why?")
    for which, id in zip(("first", "second"), workspace.records.id_frame(refused).row(0), strict=True):
        page.get_by_label(f"Find the {which} record").fill(id)
        with rerun(page):
            page.keyboard.press("Enter")
    expect(page.locator(".km-fate")).to_contain_text("✗ No match Expert answered “no match” in the check sample")
    with rerun(page):
        page.get_by_text("People's labels overrule the rules").click()
    expect(page.locator(".km-badge")).to_contain_text(": match")
    expect(button(page, "No match")).to_be_disabled()


def test_next_months_table(page, server, workspace, tmp_path):
    project, left = workspace.project, pl.read_csv(SAMPLES / "products" / "left.csv", infer_schema=False)
    visit(page, server, project, "data")
    page.get_by_text("Replace this table").first.click()
    (tmp_path / "cut.csv").write_text('id,name\n1,"Acme, Inc"\n2,"Beta')
    upload(page.locator("[class*=st-key-upload-left] input"), tmp_path / "cut.csv")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(button(page, "Label pairs")).to_have_count(0)

    gone = workspace.records.id_frame(label_book(workspace).training.pairs)["left_id"][0]
    left.filter(pl.col("id") != gone).with_columns(pl.col("name") + " new").write_csv(tmp_path / "may.csv")
    upload(page.locator("[class*=st-key-upload-left] input"), tmp_path / "may.csv")
    expect(page.get_by_text("may.csv: 599 records")).to_be_visible()
    page.get_by_text("Replace this table").last.click()
    click(page, "Remove it, and find duplicates in the left table")
    click(page, "Cancel")
    unfold(page, "Change the columns")
    with rerun(page):
        page.locator(".st-key-columns-1-0").get_by_role("combobox").press("Backspace")
    expect(page.get_by_text("not compared until both its boxes")).to_be_visible()
    page.keyboard.press("Escape")
    click(page, "Find pairs to link")
    click(page, "Label pairs")
    assert len(uploads.current_setup(project).attributes) == len(workspace.records.attributes) - 1

    tab(page, "Review labels")
    expect(page.locator("ins").first).to_contain_text(" new")
    with rerun(page):
        page.get_by_test_id("stPagination").first.get_by_text("3", exact=True).click()
    for _ in range(3):
        click(page, "Keep")
    expect(page.get_by_test_id("stPagination").first.locator("[aria-current=page]")).to_have_text("3")
    for name in ("Keep all", "Dismiss all"):
        click(page, page.get_by_text(name).inner_text())
    expect(page.get_by_role("heading", name="Records")).to_have_count(0)
    click(page, "Undo this")
    expect(page.get_by_role("heading", name="Records gone")).to_be_visible()
    go(page, "Data")
    click(page, "Label pairs")
    expect(page.locator(".st-key-asked")).to_be_visible()


def test_names_are_remembered_and_outdated_rules_are_taken_up(page, server, home):
    project = homes.open_project(shutil.copytree(ROOT / "tests/fixtures/project-1", home / "saved").name)
    project.save_settings(hif_wanted=False)
    prepare_project(project, lambda share, message: None, uploads.current_setup(project).key)
    page.goto(server.url)
    expect(page.locator(".km-steps")).to_contain_text("✓ 20 labels ✓ Rules ○ 0 checked ✓ Approved")
    for opener, name in (("Change name", "Nancy O'Y"), ("Rename", "Spring")):
        click(page, opener)
        page.get_by_role("dialog").get_by_role("textbox").fill(name)
        click(page, "Save")
        expect(page.get_by_role("dialog")).to_have_count(0)

    page.goto(f"{server.url}/results?project=saved")
    expect(page.locator(".st-key-header")).to_contain_text("Results · SpringWorking as Nancy O'Y")
    expect(page.get_by_text("approved with an earlier Katmatch")).to_be_visible()
    go(page, "Rules")
    click(page, "Start a draft from them")
    expect(page.get_by_text("approved with an earlier Katmatch")).to_have_count(0)
    tab(page, "Approve")
    click(page, "Approve the rule set")
    head = versions.head(project)
    assert (head.kind, head.author, head.rule_set.semantics > 1) == ("approved", "Nancy O'Y", True)
