"""Pieces that every page uses. Users' text goes on a page only through these, as escaped HTML, never as Markdown."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn, TypeVar, get_args

import polars as pl
import streamlit as st
from markupsafe import Markup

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


def scroll_to(key: str, occasion: str) -> None:
    """Brings the container with this key into view, once for each `occasion`."""
    script = f"document.querySelector('.st-key-{key}').scrollIntoView({{behavior: 'instant'}})"
    st.html(f"<script>{script} // {occasion.encode().hex()}</script>", unsafe_allow_javascript=True)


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
    """A widget's callback. A mistake is shown at the top of the page."""

    def run() -> None:
        visit = session.current()
        try:
            action(*arguments)
        except KatmatchError as error:
            visit.notices.append((str(error), "error"))
        except MemoryError:
            visit.notices.append((OUT_OF_MEMORY, "error"))

    return run


def on_value(key: str, action: Callable[[Any], object]) -> Callable[[], None]:
    """A callback that is given its widget's new value."""
    return act(lambda: action(st.session_state[key]))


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
    with st.container(horizontal=True, vertical_alignment="center"):
        html('<h1 class="km-title">{} <span>{}</span></h1>', title, f"· {project.name}" if project else "")
        _who(visit)
    with st.container():
        while visit.notices:
            notice(*visit.notices.pop(0))
    return visit


def _who(visit: Visit) -> None:
    def rename(name: str) -> None:
        visit.user = replace(visit.user, name=name.strip() or visit.user.name)

    if visit.signed_in:
        with st.container(width="content"):
            text(f"{visit.user.name} · {visit.user.role}", quiet=True)
        st.button("Sign out", type="tertiary", icon=":material/logout:", on_click=st.logout)
        return
    st.caption("Working as", help="This name is recorded with your labels, edits and approvals.", width="content")
    key = showing("name", visit.user.name)
    st.text_input(
        "Your name",
        key=key,
        on_change=on_value(key, rename),
        max_chars=80,
        width=190,
        icon=":material/person:",
        label_visibility="collapsed",
        placeholder="Your name",
    )


def link(page: str, label: str) -> None:
    if st.button(label, type="primary", icon=":material/arrow_forward:", icon_position="right"):
        st.switch_page(session.current().pages[page])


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

    with st.container(horizontal=True, vertical_alignment="center"):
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
            st.html(f"<script>{_PRESS} // {secrets.token_hex(4)}</script>", unsafe_allow_javascript=True)


def page_of(count: int, size: int, key: str) -> slice:
    """Lets the user turn pages through a long list."""
    pages = -(-count // size)
    page = st.pagination(pages, key=f"{key}-{pages}") if pages > 1 else 1
    return slice((page - 1) * size, page * size)
