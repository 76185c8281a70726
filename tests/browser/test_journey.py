"""The main job, from two files to approved rules that the command line runs."""

import json
import zipfile

import polars as pl
import psutil
from playwright.sync_api import expect

from tests.browser.driver import (
    button,
    click,
    download,
    drag,
    go,
    label_by_keyboard,
    metric,
    number,
    settle,
    shown_pair,
    tab,
    upload,
)
from tests.conftest import SAMPLES, katmatch, true_pairs

PRODUCTS = SAMPLES / "products"


def test_upload_label_edit_approve_export_restart_apply(page, server, tmp_path):
    page.goto(server.url)
    page.get_by_label("Project name").fill("Catalogues")
    click(page, "Create project")
    for side, records in (("left", 600), ("right", 700)):
        upload(page.locator(f"[class*=st-key-upload-{side}] input"), PRODUCTS / f"{side}.csv")
        expect(page.get_by_text(f"{side}.csv: {records} records")).to_be_visible()
    click(page, "Find pairs to link")
    click(page, "Label pairs")

    first = shown_pair(page)
    label_by_keyboard(page, set(), 1)
    page.keyboard.press("z")
    expect(metric(page, "Labels")).to_have_text("0")
    assert shown_pair(page) == first
    label_by_keyboard(page, true_pairs(PRODUCTS), 50)
    expect(metric(page, "Labels")).to_have_text("50")
    click(page, "Learn the rules")

    expect(page.get_by_test_id("stGraphVizChart").locator("svg")).to_contain_text("Rule 1")
    expect(page.locator(".km-rule").first).to_contain_text("Rule 1: match")
    before = number(metric(page, "Matches"))
    drag(page, page.get_by_test_id("stSlider").last, 0.3)
    expect(metric(page, "Version 2")).to_have_text("Draft")
    settle(page)
    after = number(metric(page, "Matches"))
    assert before != after == before + number(metric(page, "Now match")) - number(metric(page, "No longer match"))
    tab(page, "Approve")
    click(page, "Approve the rule set")
    rules = download(page, button(page, "Download the rule set"), tmp_path)
    assert json.loads(rules.read_bytes())["status"] == "approved"
    listening = [one.laddr.ip for one in psutil.Process(server.process.pid).net_connections() if one.status == "LISTEN"]
    assert listening == ["127.0.0.1"]

    server.kill()
    page.goto(server.start().url)
    click(page, "Open")
    go(page, "Label")
    expect(metric(page, "Labels")).to_have_text("50")
    go(page, "Results")
    expect(page.get_by_role("combobox").first).to_have_value("Version 3: approved")
    tab(page, "Download")
    assert download(page, button(page, "Download the rule set"), tmp_path / "again").read_bytes() == rules.read_bytes()
    in_app = pl.read_csv(
        download(page, page.locator(".st-key-download-matches-csv button"), tmp_path), infer_schema=False
    )

    zipfile.ZipFile(download(page, button(page, "Download everything"), tmp_path)).extractall(job := tmp_path / "job")
    assert (job / "rules.json").read_bytes() == rules.read_bytes()
    done = katmatch(*page.locator("pre code").inner_text().split()[1:], cwd=job)
    assert done.returncode == 0, done.stderr
    applied = pl.read_csv(job / "matches.csv", infer_schema=False)
    assert len(applied) == after and set(applied.rows()) == set(in_app.select(applied.columns).rows())


def test_a_sample_empty_pages_and_bad_files(page, server, tmp_path):
    page.goto(f"{server.url}/rules")
    click(page, "Go to Projects")
    page.locator(".st-key-sample-people button").click()
    expect(button(page, "Label pairs")).to_be_visible()
    for name, content, message in (("empty.csv", "", "empty.csv is empty"), ("twice.csv", "id,a\n7,x\n7,y\n", "“7”")):
        (tmp_path / name).write_text(content)
        settle(page)
        upload(page.locator("[class*=st-key-upload-right] input"), tmp_path / name)
        expect(page.locator(".km-notice").filter(has_text=name).first).to_contain_text(message)
    expect(button(page, "Read it this way")).to_be_visible()
    go(page, "Results")
    click(page, "Go to Rules")
    click(page, "Go to Label")

    tab(page, "Import and export")
    for rows, message in (
        ("A10001,nobody,1", "“nobody”"),
        ("A10001,A11202,yes\nA10001,A10004,no", "Imported 2 labels"),
    ):
        (tmp_path / "labels.csv").write_text(f"left_id,right_id,label\n{rows}\n")
        settle(page)
        upload(page.locator("input[type=file]"), tmp_path / "labels.csv")
        expect(page.locator(".km-notice")).to_contain_text(message)
    exported = pl.read_csv(download(page, button(page, "CSV"), tmp_path))
    assert exported["label"].to_list() == ["yes", "no"]
