"""All that one browser tab remembers. The project and the name are in the URL too, so they survive a refresh."""

import getpass
import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NoReturn
from urllib.parse import quote, unquote

import streamlit as st
from markupsafe import Markup
from streamlit.delta_generator import DeltaGenerator
from streamlit.navigation.page import StreamlitPage

from engine.errors import KatmatchError
from store.home import open_project
from store.project import Project
from store.versions import Version
from ui.sign_in import LOOPBACK_NAMES, TROUBLE, UNREACHABLE, allow_list, is_signed_in
from ui.workflow.data.uploads import Upload
from ui.workflow.rules.drafts import Desk
from ui.workflow.users import User

Tone = Literal["info", "good", "warning", "error"]
NAME_COOKIE = "katmatch-name"


@dataclass(frozen=True, eq=False)
class Message:
    words: str
    tone: Tone
    offer: tuple[str, Callable[[], object]] | None = None
    """A button beside it, such as Undo."""


@dataclass
class Visit:
    user: User
    project_key: str | None
    signed_in: bool = False
    renamed: bool = False
    pages: dict[str, StreamlitPage] = field(default_factory=dict)
    page: str = ""
    destination: str | None = None
    """The page to which the last action leads."""
    led_here: bool = False
    """Whether a button led to the page, which then opens on its first tab and not on the last one used."""
    messages: list[Message] = field(default_factory=list)
    """What the last action has to say."""
    tray: DeltaGenerator | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Held by the action that is running."""
    with_labels: bool = True
    """Whether labels overrule the rules. Only the Results page can switch that off."""
    unread: dict[int, tuple[Upload, KatmatchError]] = field(default_factory=dict)
    """By place, the uploads that were refused, or wait for a choice before they can be read."""
    column_rows: tuple[str, list[list[list[str]]]] | None = None
    """The rows of the column editor, half-filled ones too, with the key of the setup that they gave."""
    list_pages: dict[str, int] = field(default_factory=dict)
    lit_rule: str | None = None
    open_record: tuple[str, int] | None = None
    """A record of the cluster that is open, after the digest of its tables. Clusters themselves come and go."""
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

    def say(self, words: str, tone: Tone = "info", offer: tuple[str, Callable[[], object]] | None = None) -> None:
        self.messages.append(Message(words, tone, offer))

    def dismiss(self, message: Message) -> None:
        self.messages = [one for one in self.messages if one is not message]

    def look_afresh(self) -> None:
        """A new page or tab starts with the latest rules and no old message."""
        self._desk, self.messages, self.open_record = None, [], None

    def follow(self, version: Version) -> None:
        """A new desk, so that what was pressed on the old version is still refused."""
        self._desk = Desk(self.project, self.user, version.id)

    def lead_to(self, page: str) -> NoReturn:
        self.led_here = True
        st.switch_page(self.pages[page])

    def arrive(self, page: str) -> None:
        if page != self.page:
            self.page, self.with_labels = page, True
            self.look_afresh()

    def enter(self, project: Project) -> None:
        self.project_key, self.unread, self.list_pages, self.lit_rule = project.key, {}, {}, None
        self.destination = "Data"

    def rename(self, name: str) -> None:
        if not name.strip():
            raise KatmatchError("Type your name first.")
        self.user, self.renamed = replace(self.user, name=" ".join(name.split())), True


def begin() -> Visit:
    """Starts every run. On a shared server, the run ends here for anyone who is not on its list."""
    verified = _verified_user()
    if "visit" not in st.session_state or (verified and verified != current().user):
        name = st.query_params.get("name", "").strip() or unquote(st.context.cookies.get(NAME_COOKIE, "")).strip()
        user = verified or User(name or getpass.getuser())
        st.session_state.visit = Visit(user, st.query_params.get("project"), signed_in=bool(verified))
    visit = current()
    for key, value in (
        ("name", None if verified else visit.user.name),
        ("project", visit.project_key),
        (TROUBLE, None),
    ):
        if value is None:
            st.query_params.pop(key, None)
        elif st.query_params.get(key) != value:
            st.query_params[key] = value
    return visit


def remembering(visit: Visit) -> str:
    """The script by which the browser keeps a name that was typed, for the next time."""
    cookie = f"{NAME_COOKIE}={quote(visit.user.name, safe='')}; path=/; max-age=31536000; samesite=lax"
    return f"document.cookie = '{cookie}';" * visit.renamed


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
