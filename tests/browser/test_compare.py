import pytest
from playwright.sync_api import expect

from engine.kaer.settings import SMALL_ENCODER
from store import jobs
from tests.browser.driver import Server, button, click, drag, go, metric, number, pick, settle, tab, upload, visit
from tests.engine.kaer.tiny import tiny_encoder
from tests.ui.test_kaer import check
from ui.workflow.compare import choices


@pytest.fixture
def server(home, tmp_path, monkeypatch):
    monkeypatch.setenv("KATMATCH_KAER_ENCODER", tiny_encoder(SMALL_ENCODER, tmp_path / "encoder"))
    server = Server().start()
    yield server
    server.kill()


def test_training_comparing_and_resolving_a_disagreement(page, server, workspace, desk):
    project = workspace.project
    check(workspace, desk.version, 40)
    choices.change(project, epochs=1, warm_pairs=100)
    visit(page, server, project, "compare")
    expect(button(page, "Train KAER")).to_be_enabled()
    expect(page.get_by_text("Language model", exact=True)).to_be_hidden()
    page.get_by_text("Settings", exact=True).click()
    click(page, "Show its guess for each column")
    expect(page.get_by_text("It will take")).to_be_visible(timeout=120_000)
    expect(page.get_by_label("From Wikidata")).not_to_be_checked()
    page.locator(".st-key-kaer-column-0").get_by_role("combobox").fill("title")
    page.get_by_role("option", name="title", exact=True).click()
    expect(page.get_by_text("Your choice")).to_be_visible()
    glossary = {"name": "terms.csv", "mimeType": "text/csv", "buffer": b"term,type\nwith,<b>word</b>\n"}
    upload(page.locator("input[type=file]"), glossary)
    expect(page.get_by_text("From your glossary")).to_be_visible()
    settle(page)
    expect(page.get_by_role("combobox", name="Language model")).to_have_value(choices.encoders()[""])
    pick(page, "Language model", "This server's own")

    click(page, "Train KAER")
    click(page, "Cancel")
    expect(button(page, "Train KAER")).to_be_enabled()
    job = jobs.latest_job(project, choices.JOB)
    assert (job.status, job.process) == ("cancelled", None)
    expect(page.get_by_text("Cancelled")).to_have_count(0)
    click(page, "Train KAER")
    page.reload()
    expect(page.get_by_text("On 40 pairs of the check sample")).to_be_visible(timeout=120_000)
    expect(page.get_by_text("not independent")).to_be_visible()
    expect(page.get_by_text("The rules did better than KAER")).to_be_visible()
    counted = number(page.get_by_role("row", name="All rules").get_by_role("cell").nth(1))

    tab(page, "Disagreements")
    expect(page.get_by_text(f"They disagree on {counted:,} of the scored pairs")).to_be_visible()
    expect(page.get_by_text("COL name/title VAL").first).to_be_hidden()
    page.get_by_text("The text that KAER read").first.click()
    expect(page.get_by_text("COL name/title VAL").first).to_be_visible()
    expect(page.get_by_text("with/<b>word</b>").first).to_be_attached()
    sides = metric(page, "Labelled as the rules say"), metric(page, "Labelled as KAER says")
    waiting, settled = number(metric(page, "Open")), sum(map(number, sides))
    top = page.locator(".km-pair tr").first
    pair = top.inner_text()
    click(page, "Match")
    expect(page.get_by_text("Labels added since: 1.")).to_be_visible()
    settle(page)
    assert (number(metric(page, "Open")), sum(map(number, sides))) == (waiting - 1, settled + 1)
    expect(top).not_to_have_text(pair, use_inner_text=True)
    page.get_by_text("Show the labelled ones instead").click()
    expect(top).to_have_text(pair, use_inner_text=True)

    go(page, "Rules")
    expect(page.get_by_text("KAER would").first).to_be_visible()
    drag(page, page.get_by_test_id("stSlider").last, 0.3)
    expect(page.get_by_text("agrees with the change on").first).to_be_visible()
