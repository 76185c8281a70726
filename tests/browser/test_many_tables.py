"""A third table joins a project."""

from playwright.sync_api import expect

from tests.browser.driver import click, rerun, unfold, upload, visit
from tests.conftest import SAMPLES
from ui.workflow.data import uploads


def test_a_third_table_is_added_marked_and_renamed(page, server, workspace):
    visit(page, server, workspace.project, "data")
    unfold(page, "Add another table")
    content = (SAMPLES / "products" / "right.csv").read_bytes()
    upload(
        page.locator("[class*=st-key-upload-2] input"),
        {"name": "market.csv", "mimeType": "text/csv", "buffer": content},
    )
    expect(page.get_by_text("write its ids as “market:ID”")).to_be_visible()
    with rerun(page):
        page.get_by_text("This table has no duplicates of its own").last.click()
    click(page.locator(".st-key-rename-table-2"), "Rename")
    page.get_by_role("dialog").get_by_role("textbox").fill("outlet")
    click(page, "Save")
    expect(page.get_by_text("write its ids as “outlet:ID”")).to_be_visible()
    marks = [(one.table_name, one.options.no_duplicates) for one in uploads.stored_uploads(workspace.project)]
    assert marks == [("shop", False), ("supplier", False), ("outlet", True)]
