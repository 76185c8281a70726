"""The tests share one server and one browser profile, since to start either takes longer than most of them run."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import CHROMIUM, WINDOW, Server


@pytest.fixture(scope="package")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium


@pytest.fixture(scope="package")
def _profile(chromium, tmp_path_factory):
    with chromium.launch_persistent_context(
        tmp_path_factory.mktemp("profile"), executable_path=CHROMIUM, viewport=WINDOW
    ) as context:
        yield context


@pytest.fixture
def page(_profile):
    """Fails the test if the page asks anything of another machine."""
    addresses = []

    def note(request):
        addresses.append(request.url)

    _profile.on("request", note)
    yield _profile.new_page()
    for opened in _profile.pages[1:]:  # The first is blank, and keeps the browser open.
        opened.close()
    _profile.clear_cookies()
    _profile.remove_listener("request", note)
    assert [url for url in addresses if not url.startswith(("http://127.0.0.1", "blob:", "data:"))] == []


@pytest.fixture(scope="package")
def _home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(autouse=True)
def home(_home, tmp_path, monkeypatch):
    """It is empty at the start of each test."""
    monkeypatch.setenv("KATMATCH_HOME", str(_home))
    yield _home
    for project in _home.iterdir():
        shutil.move(project, tmp_path)


@pytest.fixture(scope="package")
def server(_home, tmp_path_factory):
    """With no model to be had, which the main job must not need."""
    server = Server(KATMATCH_HOME=str(_home), HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path_factory.mktemp("no-models")))
    yield server.start()
    server.kill()
