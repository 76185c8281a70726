import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driver import Server


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Fails the test if the page asks anything of another machine."""
    context = browser.new_context(viewport={"width": 1440, "height": 1000})
    addresses = []
    context.on("request", lambda request: addresses.append(request.url))
    yield context.new_page()
    context.close()
    assert [url for url in addresses if not url.startswith(("http://127.0.0.1", "blob:", "data:"))] == []


@pytest.fixture
def server(home, tmp_path):
    """With no model to be had, which the main job must not need."""
    server = Server(HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path / "no-models")).start()
    yield server
    server.kill()
