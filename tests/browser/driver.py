"""A real server and what a person does to it in a real browser."""

import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
COMMAND = [os.environ.get("KATMATCH_COMMAND") or str(Path(sys.executable).with_name("katmatch"))]
"""The checkout's own command, or one that was installed elsewhere."""
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
WINDOW = {"width": 1440, "height": 1000}

expect.set_options(timeout=30_000)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Server:
    def __init__(self, **environment):
        self.port, self.environment = free_port(), environment
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        command = [*COMMAND, "serve", "--port", str(self.port), "--no-browser"]
        self.process = subprocess.Popen(command, env=os.environ | self.environment, stdout=subprocess.DEVNULL)
        for _ in range(600):
            try:
                urllib.request.urlopen(f"{self.url}/_stcore/health").close()
                return self
            except OSError:
                assert self.process.poll() is None, "the server did not start"
                time.sleep(0.1)
        raise TimeoutError

    def kill(self):
        self.process.kill()
        self.process.wait()


def settle(page):
    """Waits until the page has been drawn, and fails on an uncaught exception."""
    page.wait_for_timeout(100)
    expect(page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]')).to_be_attached()
    expect(page.get_by_test_id("stException")).to_have_count(0)


@contextmanager
def rerun(page):
    """Waits for the run that the block sets off. Some clicks, such as one that opens a menu, set off none."""
    page.evaluate(
        """() => {
            window.ran = false;
            const app = document.querySelector('[data-testid="stApp"]');
            new MutationObserver((_, self) => { window.ran = true; self.disconnect() })
                .observe(app, {attributeFilter: ['data-test-script-state']});
        }"""
    )
    yield
    with suppress(PlaywrightTimeout):
        page.wait_for_function("window.ran !== false", timeout=3000)
    settle(page)


def visit(page, server, project, name="", user="Expert"):
    page.goto(f"{server.url}/{name}?project={project.key}&name={user}")
    expect(page.locator(".km-title")).to_be_visible()
    settle(page)


def go(page, name):
    page.get_by_test_id("stTopNavLink").filter(has_text=name).click()
    expect(page.locator(".km-title")).to_contain_text(name)
    settle(page)


def tab(page, name):
    with rerun(page):
        page.get_by_role("tab", name=name, exact=True).click()


def unfold(scope, title):
    """Opens a panel, and waits until it has stopped growing and scrolling into view."""
    scope.get_by_text(title).first.click()
    getattr(scope, "page", scope).wait_for_timeout(700)


def button(scope, name):
    """By its words alone, whatever its icon and shortcut."""
    page = getattr(scope, "page", scope)
    return scope.locator("button:visible").filter(has=page.get_by_text(name, exact=True))


def click(scope, name):
    """A click of its own: never so soon after the last that the page would take the two for a double click."""
    page = getattr(scope, "page", scope)
    expect(button(scope, name).first).to_be_enabled()
    page.wait_for_timeout(max(0, getattr(page, "clicked", 0) + 0.45 - time.monotonic()) * 1000)
    with rerun(page):
        button(scope, name).first.click()
        page.clicked = time.monotonic()


def pick(scope, label, option):
    page = getattr(scope, "page", scope)
    box = scope.get_by_test_id("stSelectbox").filter(has=page.get_by_text(label, exact=True)).get_by_role("combobox")
    box.click()
    box.fill(option)
    with rerun(page):
        page.get_by_role("option", name=option).first.click()


def metric(scope, label):
    page = getattr(scope, "page", scope)
    return (
        scope.get_by_test_id("stMetric").filter(has=page.get_by_text(label, exact=True)).get_by_test_id("stMetricValue")
    )


def number(locator):
    return int(locator.inner_text().replace(",", ""))


def download(page, locator, folder):
    with page.expect_download() as pending:
        locator.click()
    pending.value.save_as(path := folder / pending.value.suggested_filename)
    return path


def shown_pair(page):
    headings = page.locator(".st-key-asked tr").first.locator("th").all_inner_texts()
    return tuple(heading.rsplit(": ", 1)[1] for heading in headings[1:])


def label_by_keyboard(page, truth, count, key=None):
    for _ in range(count):
        expect(page.locator(".st-key-asked table")).to_be_visible()
        before = page.locator(".st-key-asked tr").first.text_content()
        page.keyboard.press(key or ("y" if shown_pair(page) in truth else "n"))
        page.wait_for_function("was => document.querySelector('.st-key-asked tr')?.textContent != was", arg=before)
    settle(page)


def drag(page, slider, share):
    """Drags a slider's thumb to this share of its track."""
    slider.scroll_into_view_if_needed()
    track = slider.bounding_box()
    thumb = slider.get_by_test_id("stSliderThumbValue").locator("..").bounding_box()
    y = thumb["y"] + thumb["height"] / 2
    page.mouse.move(thumb["x"] + thumb["width"] / 2, y)
    page.mouse.down()
    page.mouse.move(track["x"] + share * track["width"], y, steps=3)
    page.mouse.up()


def upload(box, path):
    """After an upload the boxes are drawn anew, and for a moment the old ones are still there."""
    settle(box.page)
    expect(box).to_have_count(1)
    box.set_input_files(path)
