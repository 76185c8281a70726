"""All that one browser tab remembers. The project and the name are in the URL too, so they survive a refresh."""

import getpass
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NoReturn

import streamlit as st
from markupsafe import Markup
from streamlit.navigation.page import StreamlitPage

from engine.errors import KatmatchError
from store.home import open_project
from store.project import Project
from ui.sign_in import LOOPBACK_NAMES, allow_list
from ui.workflow.data.uploads import Side, Upload
from ui.workflow.rules.drafts import Desk
from ui.workflow.users import User

Tone = Literal["info", "good", "warning", "error"]


@dataclass
class Visit:
    user: User
    project_key: str | None
    signed_in: bool = False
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
    """Starts every run. On a shared server, the run ends here for anyone who is not on its list."""
    verified = _verified_user()
    if "visit" not in st.session_state or (verified and verified != current().user):
        user = verified or User(st.query_params.get("name", "").strip() or getpass.getuser())
        st.session_state.visit = Visit(user, st.query_params.get("project"), signed_in=bool(verified))
    visit = current()
    wanted = {} if verified else {"name": visit.user.name}
    wanted |= {"project": visit.project_key} if visit.project_key else {}
    if st.query_params.to_dict() != wanted:
        st.query_params.from_dict(wanted)
    return visit


def current() -> Visit:
    visit: Visit = st.session_state.visit
    return visit


def _verified_user() -> User | None:
    """None where a name is enough."""
    people = allow_list()
    if people is None:
        if st.get_option("server.address") not in LOOPBACK_NAMES and not st.get_option("global.appTest"):
            _turn_away("Started this way, the app would be open to other machines. Start it with: katmatch serve")
        return None
    if not st.user.get("is_logged_in"):
        _turn_away("Sign in to use this server.", "Sign in", st.login)
    try:
        return people.admit(st.user.to_dict())
    except KatmatchError as error:
        _turn_away(str(error), "Sign out", st.logout)


def _turn_away(words: str, label: str = "", action: Callable[[], None] | None = None) -> NoReturn:
    st.html(Markup('<h1 class="km-title">Katmatch</h1><p class="km-text">{}</p>').format(words))
    if action:
        st.button(label, type="primary", on_click=action)
    st.stop()
