from playwright.sync_api import expect

from engine import hif
from engine.rules.files import weights_of
from tests.browser.driver import button, click, pick, settle, visit


def test_without_a_network_the_user_is_told_and_can_go_on(page, server, workspace):
    visit(page, server, workspace.project, "data")
    page.get_by_text("Learn what the values mean").click()
    click(page, "Cancel")
    expect(page.get_by_text("was cancelled.")).to_be_visible()
    click(page, "Try again")
    expect(page.get_by_text("Its model could not be downloaded. You can go on without it.")).to_be_visible()
    expect(page.get_by_text("needs a network connection")).to_be_hidden()
    expect(button(page, "Label pairs")).to_be_enabled()


def test_the_panel_shows_what_was_learned(page, server, workspace):
    content = hif.hif_bytes(hif.train_hif(workspace.records, settings=hif.Settings(rounds=2, steps=2)))
    weights = weights_of(content)
    (workspace.project.subfolder("models") / weights.file).write_bytes(content)
    trained = {"setup": workspace.setup.key, "weights": weights.model_dump()}
    workspace.project.save_settings(hif_wanted=True, hif_model=trained)
    visit(page, server, workspace.project, "data")
    expect(page.get_by_text("Learned from 1,300 records")).to_be_visible()
    expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(0)
    page.get_by_text("Show the technical details").click()
    expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(2)
    page.get_by_text("Show a record's nearest neighbours").click()
    pick(page, "Nearest by", "brand")
    expect(page.get_by_test_id("stDataFrame").last.locator("th").first).to_have_text("Similar")
    page.get_by_label("Find a left record").fill("no such words")
    page.keyboard.press("Enter")
    settle(page)
    expect(page.get_by_text("No record has that.")).to_be_visible()
