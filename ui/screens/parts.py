"""Pieces that every page uses. Users' text goes on a page only through these, as escaped HTML, never as Markdown."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn, TypeVar, get_args

import polars as pl
import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator

from engine.errors import OUT_OF_MEMORY, KatmatchError
from engine.io.table_formats import TableFormat, table_bytes
from store import jobs
from store.project import Project
from ui.screens import session
from ui.screens.session import Tone, Visit
from ui.workflow.data.preparation import preparing_job
from ui.workflow.data.uploads import current_setup
from ui.workflow.jobs import cancel_job
from ui.workflow.results.exports import file_name
from ui.workflow.workspace import Workspace, open_workspace

T = TypeVar("T")

TABLE_FILES = ["csv", "tsv", "txt", "xlsx", "xls", "parquet", "jsonl", "ndjson"]
_SIGNS: dict[Tone, str] = {"info": "", "good": "✓ ", "warning": "⚠ ", "error": "⚠ "}
_PRESS = """(function press() {
    const button = document.querySelector('.st-key-km-made button');
    button ? button.click() : setTimeout(press, 50);
})()"""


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


def header(title: str, project: Project | None = None) -> Visit:
    visit = session.current()
    with st.container(horizontal=True, vertical_alignment="center", key="header"):
        html('<h1 class="km-title">{} <span>{}</span></h1>', title, f"· {project.name}" if project else "")
        _who(visit)
    return visit


def _who(visit: Visit) -> None:
    with st.container(width="content"):
        text(f"{visit.user.name} · {visit.user.role}" if visit.signed_in else f"Working as {visit.user.name}", True)
    if visit.signed_in:
        st.button("Sign out", type="tertiary", icon=":material/logout:", on_click=st.logout)
    elif st.button("Change name", type="tertiary", icon=":material/person:"):
        about = "It is recorded with your labels, edits and approvals, and this browser remembers it."
        ask_name("Your name", visit.user.name, about, visit.rename, longest=80)


def ask_name(title: str, now: str, about: str, save: Callable[[str], object], longest: int) -> None:
    @st.dialog(title)
    def dialog() -> None:
        with st.form("name", border=False):
            name = st.text_input(title, now, longest, label_visibility="collapsed")
            text(about, quiet=True)
            if st.form_submit_button("Save", type="primary"):
                _close_after(lambda: save(name))

    dialog()


def confirm(title: str, words: str, label: str, action: Callable[[], object]) -> None:
    """Asks before something is lost."""

    @st.dialog(title)
    def dialog() -> None:
        text(words)
        with st.container(horizontal=True):
            if st.button(label, type="primary"):
                _close_after(action)
            if st.button("Cancel"):
                st.rerun()

    dialog()


def _close_after(action: Callable[[], object]) -> None:
    session.current()  # Ends here after signing out.
    with guarded():
        action()
        st.rerun()


def show_messages(visit: Visit) -> None:
    """The tray at the foot of the window. What an action said stays there until the next, or until it is closed."""
    visit.tray = st.container(key="tray", gap="xsmall")
    for number, message in enumerate(visit.messages):
        with in_tray(visit, f"message-{number}"):
            notice(message.words, message.tone)
            if message.offer:
                label, action = message.offer
                st.button(label, f"offer-{id(message)}", on_click=act(action), size="small")
            st.button(
                "Close", f"close-{number}", on_click=partial(visit.dismiss, message), type="tertiary", size="small"
            )


def in_tray(visit: Visit, key: str) -> DeltaGenerator:
    assert visit.tray
    return visit.tray.container(horizontal=True, vertical_alignment="center", key=f"tray-{key}")


def tabs(parts: dict[str, Callable[[], None]]) -> None:
    """Only the open tab is drawn. It is in the URL, so it survives a reload."""
    visit = session.current()
    key = f"{visit.page.lower()}-tab"
    if visit.led_here:
        visit.led_here = False
        showing(key, next(iter(parts)))
    for tab, part in zip(
        st.tabs(list(parts), key=key, on_change=visit.look_afresh, bind="query-params"), parts.values(), strict=True
    ):
        if tab.open:
            with tab, guarded():
                part()


def link(page: str, label: str) -> None:
    if st.button(label, type="primary", icon=":material/arrow_forward:", icon_position="right"):
        session.current().lead_to(page)


def first(words: str, page: str) -> NoReturn:
    """Ends an empty page by naming the step that comes before it."""
    notice(words)
    link(page, f"Go to {page}")
    st.stop()


def project_page(title: str) -> tuple[Visit, Project]:
    if session.current().project_key is None:
        header(title)
        first("Open or create a project first.", "Projects")
    project = session.current().project
    return header(title, project), project


def prepared_page(title: str) -> tuple[Visit, Workspace]:
    visit, project = project_page(title)
    with st.spinner("Opening the project"):
        workspace = open_workspace(project)
    if workspace is None:
        setup = current_setup(project)
        if setup and (job := preparing_job(project, visit.user, setup)) and job.status in ("running", "done"):
            job_progress(project, "prepare")
            st.stop()
        first("Upload your tables and find their candidate pairs first.", "Data")
    return visit, workspace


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
            st.download_button("Save", content, name, key=f"{key}-made", on_click="ignore")
            script(f"{_PRESS} // {secrets.token_hex(4)}")


def page_of(count: int, size: int, key: str) -> slice:
    """Lets the user turn pages through a long list. They keep their place while it grows or shrinks."""
    places, pages = session.current().list_pages, -(-count // size)
    page = max(min(places.get(key, 1), pages), 1)
    if pages > 1:
        page = places[key] = st.pagination(pages, default=page, key=f"page-{key}-{pages}")
    return slice((page - 1) * size, page * size)
