"""What surrounds a page's content: its header, its tabs, its messages, and the way to other pages."""

from collections.abc import Callable
from functools import partial
from typing import NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from store.project import Project
from ui.screens import session
from ui.screens.dialogs import ask_name
from ui.screens.parts import act, guarded, html, job_progress, notice, showing, text
from ui.screens.session import Visit
from ui.workflow.data.preparation import preparing_job
from ui.workflow.data.uploads import current_setup
from ui.workflow.workspace import Workspace, open_workspace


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
