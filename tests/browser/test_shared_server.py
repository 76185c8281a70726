"""The Procfile's server, started by honcho, with a real OIDC provider on loopback."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
import urllib.request
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.version import Version
from playwright.sync_api import expect

from store import versions
from store.labels import label_events
from tests.browser.driver import ROOT, button, click, free_port, go, label_by_keyboard, settle, tab, upload

BIN = Path(sys.executable).parent
SECRET = secrets.token_hex(20)
ACCOUNTS = {
    "expert": {"email": "Eve@Example.com", "email_verified": True},
    "analyst": {"email": "al@example.com", "email_verified": True},
    "stranger": {"email": "sam@example.com", "email_verified": True},
    "unverified": {"email": "eve@example.com", "email_verified": False},
}


@pytest.fixture
def shared(workspace, tmp_path):
    assert Version(version("authlib")) < Version("1.10"), "oidc-provider-mock 0.3.4 needs Authlib before 1.10"
    port, provider_port = free_port(), free_port()
    url, issuer = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{provider_port}"
    environment = os.environ | {
        "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
        "PORT": str(port),
        "KATMATCH_HOST": "127.0.0.1",
        "KATMATCH_URL": url,
        "KATMATCH_OIDC_ISSUER": issuer,
        "KATMATCH_OIDC_CLIENT_ID": "katmatch",
        "KATMATCH_OIDC_CLIENT_SECRET": SECRET,
        "KATMATCH_COOKIE_SECRET": SECRET,
        "KATMATCH_EXPERTS": "eve@example.com",
        "KATMATCH_ANALYSTS": "al@example.com",
    }
    accounts = [f"--user-claims={json.dumps({'sub': sub} | claims)}" for sub, claims in ACCOUNTS.items()]
    with (tmp_path / "log").open("w") as log:
        processes = [
            subprocess.Popen(command, cwd=ROOT, env=environment, stdout=log, stderr=log)
            for command in (
                [BIN / "oidc-provider-mock", f"--port={provider_port}", *accounts],
                [BIN / "honcho", "start"],
            )
        ]
    try:
        for address in (issuer, f"{url}/_stcore/health"):
            wait_for(address, processes)
        yield url
    finally:
        for process in processes:
            process.send_signal(signal.SIGTERM)
            process.wait(20)
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]


def wait_for(address, processes):
    for _ in range(600):
        assert all(process.poll() is None for process in processes)
        try:
            return urllib.request.urlopen(address).close()
        except OSError:
            time.sleep(0.1)
    raise TimeoutError


@pytest.fixture
def page(browser):
    context = browser.new_context(viewport={"width": 1440, "height": 1000})
    context.route("https://**", lambda route: route.abort())  # The provider's pages name an outside style sheet.
    yield context.new_page()
    context.close()


def sign_in(page, url, account):
    page.context.clear_cookies()
    page.goto(url)
    button(page, "Sign in").click()
    page.get_by_role("button", name=account, exact=True).first.click()
    expect(button(page, "Sign out")).to_be_visible()


def test_signed_out_not_listed_analyst_and_expert(shared, page, workspace):
    project, sent = workspace.project, []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(frame)))

    def open_page(name):
        page.goto(f"{shared}/{name}?project={project.key}&name=eve@example.com")
        expect(page.locator(".km-title")).to_be_visible()
        settle(page)

    open_page("results")
    expect(page.get_by_text("Sign in to use this server.")).to_be_visible()
    for account, reason in (("stranger", "is not on this server's list"), ("unverified", "is verified")):
        sign_in(page, shared, account)
        open_page("label")
        expect(page.get_by_text(reason)).to_be_visible()
        expect(page.get_by_role("dialog")).to_have_count(0)
    assert sent
    assert not [frame for frame in sent if project.name.encode() in frame or b"shop.csv" in frame]
    stranger = page.context.cookies()

    sign_in(page, shared, "analyst")
    expect(button(page, "Open")).to_be_visible()
    expect(button(page, "Delete")).to_have_count(0)
    open_page("label")
    expect(page.get_by_text("al@example.com · analyst")).to_be_visible()
    assert "name=" not in page.url
    label_by_keyboard(page, set(), 1)
    assert label_events(project)[-1].author == "al@example.com"
    tab(page, "Import and export")
    labels = (
        workspace.records.id_frame(workspace.pool.pairs[:1]).write_csv().replace("\n", ",label\n", 1).strip() + ",0"
    )
    upload(page.locator("input[type=file]"), {"name": "l.csv", "mimeType": "text/csv", "buffer": labels.encode()})
    expect(page.get_by_text("Imported 1 labels")).to_be_visible()
    go(page, "Rules")
    tab(page, "Approve")
    expect(page.get_by_text("Only an expert can approve rules.")).to_be_visible()

    sign_in(page, shared, "expert")
    open_page("rules")
    tab(page, "Approve")
    click(page, "Approve the rule set")
    with page.expect_download() as pending:
        button(page, "Download the rule set").click()
    assert {one["by"] for one in json.loads(pending.value.path().read_text())["approvals"]} == {"eve@example.com"}
    assert versions.head(project).author == "eve@example.com"

    # The link to that download is of no use to anyone else.
    assert page.request.get(pending.value.url).status == 200
    button(page, "Sign out").click()
    page.wait_for_url("**/end_session*")
    assert page.request.get(pending.value.url).status == 403
    page.context.add_cookies(stranger)
    assert page.request.get(pending.value.url).status == 403
