"""All that one browser tab remembers. The project and the name are in the URL too, so they survive a refresh."""

import getpass
from dataclasses import dataclass, field
from typing import Literal

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from store.home import open_project
from store.project import Project
from ui.workflow.data import Side, Upload
from ui.workflow.rules import Desk
from ui.workflow.users import User

Tone = Literal["info", "good", "warning", "error"]


@dataclass
class Visit:
    user: User
    project_key: str | None
    pages: dict[str, StreamlitPage] = field(default_factory=dict)
    notices: list[tuple[str, Tone]] = field(default_factory=list)
    """What the last action has to say."""
    unread: dict[Side, Upload] = field(default_factory=dict)
    """Uploads that wait for a choice before they can be read."""
    lit_rule: str | None = None
    uploads: int = 0
    """Counts the files taken, so that their upload boxes come back empty."""
    _desk: Desk | None = None

    @property
    def project(self) -> Project:
        return open_project(self.project_key or "")

    @property
    def desk(self) -> Desk:
        if self._desk is None or (self._desk.project.key, self._desk.user) != (self.project_key, self.user):
            self._desk = Desk(self.project, self.user)
        return self._desk

    def enter(self, project: Project) -> None:
        self.project_key, self.unread, self.lit_rule = project.key, {}, None
        st.switch_page(self.pages["Data"])


def begin() -> Visit:
    if "visit" not in st.session_state:
        name = st.query_params.get("name", "").strip() or getpass.getuser()
        st.session_state.visit = Visit(User(name), st.query_params.get("project"))
    visit = current()
    wanted = {"name": visit.user.name} | ({"project": visit.project_key} if visit.project_key else {})
    if st.query_params.to_dict() != wanted:
        st.query_params.from_dict(wanted)
    return visit


def current() -> Visit:
    visit: Visit = st.session_state.visit
    return visit
