"""All that one browser tab remembers. The project and the name are in the URL too, so they survive a refresh."""

import getpass
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NoReturn

import streamlit as st
from markupsafe import Markup
from streamlit.navigation.page import StreamlitPage

from engine.errors import KatmatchError
from store.home import open_project
from store.project import Project
from ui.sign_in import LOOPBACK_NAMES, TROUBLE, UNREACHABLE, allow_list, is_signed_in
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
    """Callbacks, dialogs and fragments run without `begin`, so after signing out they end here."""
    visit: Visit = st.session_state.visit
    if visit.signed_in and not is_signed_in(st.user):
        st.rerun()
    return visit


def _verified_user() -> User | None:
    """None where a name is enough."""
    people = allow_list()
    if people is None:
        if st.get_option("server.address") not in LOOPBACK_NAMES and not st.get_option("global.appTest"):
            _turn_away("Started this way, the app would be open to other machines. Start it with: katmatch serve")
        return None
    if not is_signed_in(st.user):
        _turn_away(_invitation(st.query_params.get(TROUBLE, "")), "Sign in", _sign_in)
    try:
        return people.admit(st.user.to_dict())
    except KatmatchError as error:
        _turn_away(str(error), "Sign out", st.logout)


def _invitation(trouble: str) -> str:
    if trouble == UNREACHABLE:
        return "The sign-in provider could not be reached. Try again in a moment, or tell whoever runs this server."
    if re.fullmatch("[a-z_]{1,40}", trouble):
        return f"Signing in failed ({trouble}). Try again, or tell whoever runs this server."
    return "Sign in to use this server."


def _sign_in() -> None:
    """Unlike `st.login`, this comes back to the page and the project of the link."""
    base = f"/{st.get_option('server.baseUrlPath')}/".replace("//", "/")
    script = f"""(base => {{
        const here = new URL(location);
        here.searchParams.delete({json.dumps(TROUBLE)});
        const page = here.pathname.slice(base.length) + here.search;
        location.assign(base + 'auth/login?' + new URLSearchParams({{page}}));
    }})({json.dumps(base)})"""
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def _turn_away(words: str, label: str = "", action: Callable[[], None] | None = None) -> NoReturn:
    st.html(Markup('<h1 class="km-title">Katmatch</h1><p class="km-text">{}</p>').format(words))
    if action:
        st.button(label, type="primary", on_click=action)
    st.stop()
