"""From clusters to a delivered list, and a look-up, in a real browser."""

import polars as pl
from playwright.sync_api import expect

from tests.browser.driver import click, download, metric, pick, rerun, tab, visit
from tests.engine.entities.made import frame
from tests.ui.test_master_list import ROWS, Steward

HOSTILE = "![x](http://127.0.0.1:9/x) <b>"


def enter(page, label, words):
    with rerun(page):
        page.get_by_label(label, exact=True).fill(words)
        page.keyboard.press("Enter")


def test_join_merge_deliver_and_look_up(page, server, tmp_path):
    steward = Steward.of(frame(f"id|email|phone|{HOSTILE}", *ROWS, f"h|h@x.org||{HOSTILE}"))
    visit(page, server, steward.project, "results")
    tab(page, "Download")
    merged = pl.read_csv(download(page, page.locator(".st-key-download-merged-csv button"), tmp_path))
    assert set(merged["cluster"]) == set(steward.ids.values())

    tab(page, "Clusters")
    enter(page, "Search clusters", "b2")
    enter(page, "Find a cluster to join", "h@x.org")
    click(page, "Join them")
    expect(page.locator(".km-members tr")).to_have_count(6)
    tab(page, "Changes")
    expect(metric(page, "Merged")).to_have_text("1")

    tab(page, "Merged")
    pick(page, "Keep for x http 127 0 0 1 9 x b", "Longest")
    expect(page.locator(".km-merged")).to_contain_text(f"{HOSTILE}from h")

    tab(page, "Look up")
    enter(page, "phone", "(212) 555 0303")
    expect(page.locator(".km-members tr").nth(1)).to_contain_text(steward.ids["c"])
    expect(page.get_by_text("Already in the list")).to_be_visible()
    expect(page.locator("[data-testid=stMain] img")).to_have_count(0)
    assert "0303" not in page.url
