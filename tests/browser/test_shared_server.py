"""The Procfile's server, started by honcho, behind an HTTPS proxy and with a real OIDC provider on loopback."""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
import time
import urllib.request
from importlib.metadata import version
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from packaging.version import Version
from playwright.sync_api import expect

from store import versions
from store.labels import label_events
from tests.browser.driver import (
    CHROMIUM,
    ROOT,
    WINDOW,
    button,
    click,
    free_port,
    go,
    label_by_keyboard,
    settle,
    tab,
    upload,
)
from tests.browser.outside import Provider, https_proxy

pytestmark = pytest.mark.filterwarnings("ignore:get_jwt_config")  # The provider's own.

BIN = Path(sys.executable).parent
SECRET = secrets.token_hex(20)


@pytest.fixture
def provider(monkeypatch):
    assert Version(version("authlib")) < Version("1.10"), "oidc-provider-mock 0.3.4 needs Authlib before 1.10"
    provider = Provider(monkeypatch)
    yield provider
    provider.stop()


@pytest.fixture
def shared(workspace, provider, tmp_path):
    port = free_port()
    with https_proxy(port, tmp_path) as proxy, (tmp_path / "log").open("w") as log:
        environment = os.environ | {
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "PORT": str(port),
            "KATMATCH_HOST": "127.0.0.1",
            "KATMATCH_URL": f"{proxy}/tools",
            "KATMATCH_OIDC_ISSUER": provider.url,
            "KATMATCH_OIDC_CLIENT_ID": "katmatch",
            "KATMATCH_OIDC_CLIENT_SECRET": SECRET,
            "KATMATCH_COOKIE_SECRET": SECRET,
            "KATMATCH_EXPERTS": "eve@example.com",
            "KATMATCH_ANALYSTS": "al@example.com",
        }
        server = subprocess.Popen([BIN / "honcho", "start"], cwd=ROOT, env=environment, stdout=log, stderr=log)
        try:
            wait_for(f"http://127.0.0.1:{port}/tools/_stcore/health", server)
            yield f"{proxy}/tools"
        finally:
            server.send_signal(signal.SIGTERM)
            server.wait(20)
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]


def wait_for(address, server):
    for _ in range(600):
        assert server.poll() is None
        try:
            return urllib.request.urlopen(address).close()
        except OSError:
            time.sleep(0.1)
    raise TimeoutError


@pytest.fixture
def page(chromium):
    browser = chromium.launch(executable_path=CHROMIUM)
    context = browser.new_context(viewport=WINDOW, ignore_https_errors=True)
    # The provider's pages name an outside style sheet.
    context.route(re.compile(r"^https?://(?!127\.0\.0\.1:)"), lambda route: route.abort())
    yield context.new_page()
    browser.close()


def sign_in(page, url, account):
    page.context.clear_cookies()
    page.goto(url)
    button(page, "Sign in").click()
    page.get_by_role("button", name=account, exact=True).first.click()
    expect(button(page, "Sign out")).to_be_visible()


def test_signed_out_not_listed_analyst_and_expert(shared, provider, page, workspace):
    provider.start()
    project, sent = workspace.project, []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(frame)))

    def open_page(name):
        page.goto(f"{shared}/{name}?project={project.key}&name=eve@example.com")
        expect(page.locator(".km-title")).to_be_visible()
        settle(page)

    open_page("results")
    expect(page.get_by_text("Sign in to use this server.")).to_be_visible()
    for account, reason in (("stranger", "is not on this server's list"), ("unverified", "is not verified")):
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
    expect(page.get_by_text("✓ Imported 1 label from")).to_be_visible()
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
    expert, other_tab = page.context.cookies(), page.context.new_page()
    other_tab.goto(f"{shared}/rules?project={project.key}")
    expect(other_tab.locator(".km-title")).to_contain_text(project.name)
    button(page, "Sign out").click()
    page.wait_for_url("**/end_session*")
    assert parse_qs(urlsplit(page.url).query)["post_logout_redirect_uri"] == [f"{shared}/oauth2callback"]
    expect(other_tab.get_by_text("Sign in to use this server.")).to_be_visible()
    expect(other_tab.get_by_text(project.name)).to_have_count(0)
    for cookies in ([], stranger, expert):
        page.context.add_cookies(cookies)
        assert page.request.get(pending.value.url).status == 403


def test_a_link_survives_a_provider_that_is_down_or_refuses(shared, provider, page, workspace):
    failed, link = [], f"{shared}/rules?project={workspace.project.key}"
    page.on("response", lambda reply: "/static/" in reply.url and not reply.ok and failed.append(reply.url))
    page.goto(link)
    button(page, "Sign in").click()
    expect(page.get_by_text("The sign-in provider could not be reached.")).to_be_visible()
    assert not failed

    provider.start()
    button(page, "Sign in").click()
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_text("Signing in failed (access_denied).")).to_be_visible()
    button(page, "Sign in").click()
    page.get_by_role("button", name="expert", exact=True).first.click()
    expect(page.locator(".km-title")).to_have_text(f"Rules · {workspace.project.name}")
    assert page.url == link
    assert {cookie["secure"] for cookie in page.context.cookies() if "streamlit" in cookie["name"]} == {True}
