"""Files on their way in and out."""

import time

from playwright.sync_api import expect

from store.home import create_project
from tests.browser.driver import button, click, download, pick, settle, tab, unfold, upload, visit
from ui.workflow.data import uploads


def test_words_show_the_encoding_and_a_menu_changes_it(page, server):
    project = create_project("Exports")
    visit(page, server, project, "data")
    content = "id,name,town\n1,Jürgen,Köln\n2,Ann\n".encode("mac-roman")
    upload(page.locator("input[type=file]").first, {"name": "mac.csv", "mimeType": "text/csv", "buffer": content})
    expect(page.get_by_text("Some words as they were read")).not_to_contain_text("Jürgen")
    expect(page.get_by_text("fewer cells than the 3 that have column names: line 3.")).to_be_visible()
    unfold(page, "Letters look wrong?")
    pick(page, "Encoding", "Western European (Mac Roman)")
    expect(page.get_by_text("Some words as they were read")).to_contain_text("“Jürgen”, “Köln”")


def test_a_file_that_cannot_be_made_says_why_beside_its_button(page, server, workspace):
    project = workspace.project
    (project.folder / "tables" / uploads.stored_uploads(project)[0].file).unlink()
    page.goto(server.url)
    click(page, "Export")
    expect(page.get_by_role("alert")).to_contain_text("it is damaged (the table shop.csv is missing)")
    expect(button(page, "Delete")).to_be_visible()


def test_on_a_slow_connection_each_button_saves_its_own_file(page, server, workspace, tmp_path):
    slow = []

    def relay(socket):
        def send(message):
            time.sleep(0.05 * len(slow))
            socket.send(message)

        socket.connect_to_server().on_message(send)

    page.route_web_socket("**/stream", relay)
    visit(page, server, workspace.project, "results")
    tab(page, "Download")
    assert download(page, page.locator(".st-key-download-matches-parquet button"), tmp_path).suffix == ".parquet"
    settle(page)
    slow.append(True)
    assert download(page, button(page, "Download the report"), tmp_path).suffix == ".html"
