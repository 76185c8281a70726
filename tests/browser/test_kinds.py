"""Kinds, placeholders and equivalents are set on the Data page, and reach the rules."""

from playwright.sync_api import expect

from tests.browser.driver import click, go, pick, settle, tab, unfold, visit
from tests.conftest import EXPERT, SAMPLES, label_truthfully, sample_workspace
from ui.workflow.rules import drafts


def test_from_the_data_page_to_the_reasons(page, server):
    workspace = sample_workspace(1)
    label_truthfully(workspace, EXPERT, SAMPLES / "people", 20)
    desk = drafts.Desk(workspace.project, EXPERT)
    drafts.learn(desk, workspace)
    visit(page, server, workspace.project, "data")
    expect(page.get_by_text("A sample of records was compared with all others")).to_be_visible()
    pick(page.locator(".st-key-kinds [data-testid=stHorizontalBlock]").filter(has_text="city"), "Kind", "text")
    expect(page.get_by_text("Katmatch would compare “city” as category.")).to_be_visible()

    unfold(page, "Placeholders, which count as empty (3)")
    expect(page.locator(".st-key-placeholder-0")).to_contain_text("date_of_birth: “1900-01-01”, in 4.4%")
    click(page.locator(".st-key-placeholder-0"), "It is a real value")
    unfold(page, "Your own words that mean the same")
    page.get_by_label("Word", exact=True).fill("Sasha")
    page.get_by_label("Is read as").fill("Alexander")
    click(page, "Add the equivalent")
    click(page, "Find possible duplicates")
    expect(page.get_by_text("candidate pairs.")).to_be_visible()

    go(page, "Rules")
    click(page, "Use these rules on the new columns")
    attributes = {one.name: one for one in desk.open().rule_set.attributes}
    assert (attributes["city"].kind, attributes["date_of_birth"].restored) == ("text", ("1900-01-01",))
    assert attributes["first_name"].equivalents == (("Sasha", "Alexander"),)

    tab(page, "Always and never")
    pick(page, "What it does", "Always match")
    pick(page, "Column", "email")
    expect(page.get_by_text("Match if “email” is the same. It would decide")).to_be_visible()
    tab(page, "Why?")
    page.get_by_label("Find the second record").fill("street")
    page.keyboard.press("Enter")
    settle(page)
    expect(page.locator(".km-findings")).to_contain_text("Agreement")
