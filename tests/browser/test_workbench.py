"""An expert at work: understand, edit, check, approve, deliver."""

import io
import re

import openpyxl
import polars as pl
import pytest
from playwright.sync_api import expect

from engine.measures.catalogue import parse_measure
from engine.rules.files import to_json
from engine.rules.tree import Node, Question
from store import versions
from tests.browser.driver import (
    button,
    click,
    download,
    drag,
    go,
    label_by_keyboard,
    metric,
    number,
    pick,
    settle,
    tab,
    upload,
    visit,
)
from tests.conftest import EXPERT, SAMPLES, true_pairs
from ui.workflow.label import answers
from ui.workflow.label.book import label_book
from ui.workflow.rules import drafts

TRUTH = true_pairs(SAMPLES / "products")
TREE = Node(
    Question(parse_measure("rare_letters"), 0.45),
    Node(Question(parse_measure("relative_difference:price"), 0.3), "match", "no_match"),
    "no_match",
)


@pytest.fixture
def bench(page, server, desk):
    """The Rules page on a known tree. Gives the rules as they are stored at any moment."""
    desk.save(desk.version.rule_set.with_tree(TREE), "learned", "Learned.")
    visit(page, server, desk.project, "rules")
    return lambda: versions.head(desk.project).rule_set


def test_understanding(page, bench, workspace):
    counts = workspace.decisions(bench()).counts
    expect(page.locator(".st-key-rule-1")).to_contain_text("“price” differs by at most 30%")
    expect(page.locator(".st-key-rule-1")).to_contain_text(f"Decides {counts['1']:,} pairs")
    click(page.locator(".st-key-rule-1"), "Open")
    expect(page.get_by_test_id("stGraphVizChart").locator("g.edge path[stroke-width='3']")).to_have_count(2)
    expect(page.locator(".st-key-revealed-rule")).to_contain_text("Borderline pairs")
    expect(page.locator(".st-key-revealed-rule").get_by_text("would be no match if")).to_have_count(4)

    tab(page, "Why?")
    for which, id in (("first", "A11228"), ("second", "B10134")):
        page.get_by_label(f"Find the {which} record").fill(id)
        page.keyboard.press("Enter")
        settle(page)
    expect(page.locator(".km-pair").first).to_contain_text("supplier.csv: B10134")
    expect(page.locator(".km-fate")).to_contain_text("no match")
    expect(page.get_by_text("Rule 1 would say match if")).to_contain_text("were 45% rather than")


def test_changing_the_points(page, server, desk):
    tree = Node(Question(parse_measure("points:level:model=-3 3:5&level:brand=-1 3:2"), 5), "match", "no_match")
    desk.save(desk.version.rule_set.with_tree(tree), "learned", "Learned.")
    visit(page, server, desk.project, "rules")
    expect(page.locator(".st-key-points")).to_contain_text("the same +5 · anything less -3")
    page.get_by_text("Change the points").click()
    page.get_by_label("the same", exact=True).first.fill("3")
    click(page, "Use these points")
    expect(page.locator(".st-key-points")).to_contain_text("the same +3")
    assert number(metric(page, "No longer match")) > 0


def test_editing(page, bench, workspace):
    root = page.locator(".st-key-node-")
    assert (
        root.locator(".km-spread .yes").get_attribute("style").count("%") > 80
        and root.locator(".km-spread .match").count() > 3
    )
    drag(page, root.get_by_test_id("stSlider"), 0.75)
    expect(metric(page, "Now match")).to_have_text("0")
    settle(page)
    assert number(metric(page, "No longer match")) > 20 and number(metric(page, "Labels now contradicted")) > 0
    moved, revision = bench(), label_book(workspace).revision
    click(page, "No match")
    assert label_book(workspace).revision != revision

    click(page, "Undo")
    assert bench().tree == TREE
    click(page, "Redo")
    page.reload()
    expect(root).to_contain_text(f"at least {moved.tree.question.threshold:.0%} similar")
    click(page, "Undo")

    click(page.locator(".st-key-node-y"), "Change")
    pick(page, "When a value is missing, the answer is", "yes")
    assert bench().tree.yes.question.missing
    pick(page, "Measure", "name: shared words")
    assert bench().tree.yes.question.measure.name == "jaccard_words:name"
    click(page, "Remove the question")
    assert bench().tree == Node(TREE.question, "match", "no_match")

    click(page.locator(".st-key-rule-1"), "Open")
    pick(page, "Verdict", "review")
    assert bench().tree.yes == "review"
    click(page, "Split")
    assert isinstance(bench().tree.yes, Node)

    tab(page, "Always and never")
    pick(page, "Column", "model")
    for _ in range(2):
        click(page, "Add this rule")
    assert [rule.text for rule in bench().expert_rules] == ["No match if “model” differs."] * 2
    expect(page.get_by_text("It is shadowed: rule E1")).to_be_visible()

    edited = bench()
    tab(page, "Learn again")
    pick(page, "Conditions per rule, at most", "2")
    pick(page, "Aim for", "95%")
    click(page, "Learn a new tree")
    expect(page.locator(".st-key-revealed-proposal")).to_contain_text("Now match")
    assert bench() == edited
    click(page, "Use the new draft")
    assert (bench().learning.depth, bench().learning.precision, bench().expert_rules) == (2, 0.95, edited.expert_rules)


def test_checking(page, bench, workspace, tmp_path):
    expect(metric(page, "Right (precision)")).to_have_text("not checked")
    tab(page, "Check")
    page.get_by_label("Pairs to check").fill("20")
    page.keyboard.press("Tab")
    click(page, "Draw the pairs")
    label_by_keyboard(page, TRUTH, 20)
    expect(metric(page, "Found (recall)")).to_contain_text("%)")
    expect(page.get_by_text("more checks would narrow")).to_be_visible()
    assert len(label_book(workspace).training) == 60

    pl.read_csv(SAMPLES / "products" / "matches.csv").head(25).with_columns(label=1).write_csv(tmp_path / "test.csv")
    upload(page.locator("[class*=st-key-test-set] input"), tmp_path / "test.csv")
    expect(page.get_by_text("On the 25 pairs of the test set, 100%")).to_be_visible()
    tab(page, "Tree and rules")
    expect(page.locator(".st-key-rule-1")).to_contain_text("Checked:")
    drag(page, page.get_by_test_id("stSlider").first, 0.6)
    expect(metric(page, "Now match")).to_be_visible()
    tab(page, "Check")
    expect(page.get_by_text("The rules have changed since the sample was drawn")).to_be_visible()

    surest = workspace.pool.pairs[[int(workspace.pool.likeness.argmax())]]
    answers.record(workspace, EXPERT, surest, ["no_match"])
    go(page, "Label")
    expect(page.get_by_text(re.compile("more will help|you can stop here"))).to_be_visible()
    tab(page, "Review labels")
    expect(page.locator(".km-pair").first).to_contain_text(workspace.records.id_frame(surest)["left_id"][0])


def test_approving(page, bench, desk, tmp_path):
    learned = bench()
    tab(page, "Approve")
    for id, judgement in (("1", "Approve"), ("otherwise", "Reject")):
        page.get_by_label(f"Comment on rule {id}").fill(f"About rule {id}.")
        click(page.locator(f".st-key-judge-{id}"), judgement)
    expect(page.locator(".st-key-judge-otherwise")).to_contain_text("Rejected by Expert. About rule otherwise.")
    click(page, "Approve the rule set")
    approved = bench()
    assert approved.rules[1].verdict == "review"
    assert [(one.rule, one.comment) for one in approved.approvals] == [
        ("1", "About rule 1."),
        ("otherwise", "About rule otherwise."),
        (None, ""),
    ]

    tab(page, "History")
    pick(page, "From", "Version 2")
    expect(page.get_by_text("“otherwise” went from no match to review.")).to_be_visible()
    expect(page.get_by_text("went between no match and review")).to_be_visible()
    click(page, "Restore version 2")
    assert bench() == learned and versions.latest(desk.project, "approved").rule_set == approved

    more = approved.profile.model_copy(update={"matches": 9000})
    (tmp_path / "drafts.json").write_text(to_json(approved.changed(profile=more)), encoding="utf-8")
    upload(page.locator("input[type=file]"), tmp_path / "drafts.json")
    expect(page.get_by_text("The data has shifted")).to_be_visible()
    assert (bench().status, bench().rules) == ("draft", approved.rules)


def test_delivering(page, server, desk, workspace, tmp_path):
    drafts.edit(
        desk,
        desk.version.rule_set.with_tree(Node(TREE.question, Node(TREE.yes.question, "match", "review"), "no_match")),
    )
    visit(page, server, desk.project, "results")
    matches, waiting = number(metric(page, "Matches")), number(metric(page, "Waiting for review"))
    page.get_by_label("Search", exact=True).first.fill("kettle")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Tick a row")).not_to_contain_text(f"of {matches:,}.")
    expect(page.locator("td[data-testid='glide-cell-4-0']")).to_contain_text("ettle", ignore_case=True)

    tab(page, "Review")
    click(page, "Match")
    assert (number(metric(page, "Matches")), number(metric(page, "Waiting for review"))) == (matches + 1, waiting - 1)
    tab(page, "Unmatched")
    expect(page.get_by_text("Left records: showing")).to_contain_text(
        metric(page, "Left records without a match").inner_text()
    )
    tab(page, "Clusters")
    page.get_by_test_id("stMultiSelect").get_by_role("combobox").click()
    page.keyboard.type("Left:", delay=50)  # Scrolling to the menu closes it, and typing opens it again.
    page.get_by_role("option", name="Left:").first.click()
    page.keyboard.press("Escape")
    settle(page)
    click(page, "Split them off")
    assert number(metric(page, "Matches")) <= matches

    pick(page, "Partners per record", "One each")
    tab(page, "Download")
    csv, xlsx, parquet = (
        download(page, page.locator(f".st-key-download-matches-{kind} button"), tmp_path)
        for kind in ("csv", "xlsx", "parquet")
    )
    table = pl.read_parquet(parquet)
    assert table["left_id"].n_unique() == table["right_id"].n_unique() == len(table) == number(metric(page, "Matches"))
    assert {"rule", "left_name", "right_title", "left_category"} <= set(table.columns) and "label" in table["rule"]
    assert (
        pl.read_csv(csv, infer_schema=False).height
        == openpyxl.load_workbook(io.BytesIO(xlsx.read_bytes())).active.max_row - 1
        == len(table)
    )
    page.set_content(download(page, button(page, "Download the report"), tmp_path).read_text(encoding="utf-8"))
    expect(page.locator(".tree")).to_contain_text("Rule 2: review")
    expect(page.locator("body")).to_contain_text("a draft, not approved")
