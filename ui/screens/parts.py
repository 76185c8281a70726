"""Pieces that every page uses. Users' text goes on a page only through these, as escaped HTML, never as Markdown."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar, get_args

import polars as pl
import streamlit as st
from markupsafe import Markup

from engine.errors import OUT_OF_MEMORY, KatmatchError
from engine.io.table_formats import TableFormat, table_bytes
from store import jobs
from store.project import Project
from ui.screens import session
from ui.screens.session import Tone
from ui.workflow.jobs import cancel_job
from ui.workflow.results.exports import file_name

T = TypeVar("T")

TABLE_FILES = ["csv", "tsv", "txt", "xlsx", "xls", "parquet", "jsonl", "ndjson"]
_SIGNS: dict[Tone, str] = {"info": "", "good": "✓ ", "warning": "⚠ ", "error": "⚠ "}
_PRESS = """(function press(key) {
    const button = document.querySelector(`.st-key-${key} button`), pressed = (window.katmatchPressed ??= new Set());
    if (!button) setTimeout(press, 50, key);
    else if (!pressed.has(key)) { pressed.add(key); button.click() }
})"""


def html(template: str, *values: object) -> None:
    """Fills the template's {} with values, escaped."""
    st.html(Markup(template).format(*values))


def text(words: str, quiet: bool = False) -> None:
    html('<p class="km-text {}">{}</p>', "km-quiet" * quiet, words)


def script(code: str) -> None:
    """Runs in the browser when it first appears or changes. It takes no room on the page."""
    st.html(f"<script>{code}</script>", unsafe_allow_javascript=True)


@contextmanager
def revealed(key: str, occasion: object, **look: Any) -> Iterator[None]:
    """A container that comes into view, once for each `occasion`."""
    with st.container(key=f"revealed-{key}", **look):
        yield
        script(f"katmatchReveal(document.querySelector('.st-key-revealed-{key}')) // {str(occasion).encode().hex()}")


def notice(words: str, tone: Tone = "info") -> None:
    role = "alert" if tone == "error" else "status"
    html('<div class="km-notice {}" role="{}">{}{}</div>', tone, role, _SIGNS[tone], words)


@contextmanager
def guarded() -> Iterator[None]:
    """Shows a user's mistake in place."""
    try:
        yield
    except KatmatchError as error:
        notice(str(error), "error")
    except MemoryError:
        notice(OUT_OF_MEMORY, "error")


def act(action: Callable[..., object], *arguments: Any) -> Callable[[], None]:
    """A button's callback. It runs once, however often the button is pressed before the page is drawn again."""
    return _callback(lambda: action(*arguments), once=True)


def on_value(key: str, action: Callable[[Any], object]) -> Callable[[], None]:
    """A callback that is given its widget's new value."""
    return _callback(lambda: action(st.session_state[key]), once=False)


def _callback(action: Callable[[], object], once: bool) -> Callable[[], None]:
    done = False

    def run() -> None:
        nonlocal done
        visit = session.current()
        with visit.lock:  # Streamlit starts the next run while this one's callback is still at work.
            if done:
                return
            visit.messages.clear()
            try:
                action()
            except KatmatchError as error:
                visit.say(str(error), "error")
            except MemoryError:
                visit.say(OUT_OF_MEMORY, "error")
            done = once

    return run


def showing(key: str, value: object) -> str:
    """Makes the widget with this key show a stored value, whoever changed it last."""
    st.session_state[key] = value
    return key


def upload_box(label: str, key: str, take: Callable[[str, bytes], object], types: list[str] = TABLE_FILES) -> None:
    visit = session.current()
    key = f"{key}-{visit.uploads}"

    def taken(file: Any) -> None:
        visit.uploads += 1
        if file:
            take(file.name, file.getvalue())

    st.file_uploader(label, types, key=key, on_change=on_value(key, taken))


def job_progress(project: Project, kind: str, extra: Callable[[jobs.Job], None] = lambda job: None) -> None:
    """A running job's progress and its cancel button. The whole page is drawn again when the job ends."""

    @st.fragment(run_every=0.5)
    def poll() -> None:
        job = jobs.latest_job(project, kind)
        if job is None or job.status != "running":
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="center"):
            st.progress(job.progress)
            st.button("Cancel", key=f"cancel-{kind}", on_click=act(cancel_job, project, job))
        text(job.message, quiet=True)
        extra(job)

    with st.container(key=f"job-{kind}"):
        poll()


def choose(label: str, options: dict[T, str], **settings: Any) -> T:
    """A menu whose entries, unlike most labels, are shown as plain text."""
    chosen: T = st.selectbox(label, list(options), format_func=options.__getitem__, **settings)
    return chosen


def plain_label(words: str) -> str:
    """A user's words as the hidden label of a widget, by which a screen reader names it. No Markdown is left."""
    return " ".join(re.findall(r"[^\W_]+", words)) or "Value"


def table_download(label: str, project: Project, what: str, frame: Callable[[], pl.DataFrame]) -> None:
    def content(format: TableFormat, progress: Callable[[float], object]) -> bytes:
        return table_bytes(frame(), format, progress)

    with st.container(horizontal=True, vertical_alignment="center", key=f"downloads-{what}"):
        st.markdown(label, width=250)
        for format, name in zip(get_args(TableFormat), ("CSV", "Excel", "Parquet"), strict=True):
            download(
                name, f"download-{what}-{format}", file_name(project, f"{what}.{format}"), partial(content, format)
            )


def download(label: str, key: str, name: str, make: Callable[[Callable[[float], object]], bytes], **look: Any) -> None:
    """A button that makes its file when pressed, and shows how far that is, or why it failed.

    `make` is given a function to tell the share that is done. Streamlit's own button would show neither.
    """
    if not st.button(label, key, icon=":material/download:", **look):
        return
    with st.empty(), guarded():
        bar = st.progress(0, "Making the file", width=200)
        content = make(lambda share: bar.progress(share, "Making the file", width=200))
        with st.container(key="km-made"):
            # The button of an earlier file stays on the page until this run ends, so each has a key of its own.
            made = f"made-{secrets.token_hex(8)}"
            st.download_button("Save", content, name, key=made, on_click="ignore")
            script(f"{_PRESS}('{made}')")


def page_of(count: int, size: int, key: str) -> slice:
    """Lets the user turn pages through a long list. They keep their place while it grows or shrinks."""
    places, pages = session.current().list_pages, -(-count // size)
    page = max(min(places.get(key, 1), pages), 1)
    if pages > 1:
        page = places[key] = st.pagination(pages, default=page, key=f"page-{key}-{pages}")
    return slice((page - 1) * size, page * size)
