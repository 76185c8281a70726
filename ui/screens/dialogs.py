"""Questions that are asked over the page."""

from collections.abc import Callable

import streamlit as st

from ui.screens import session
from ui.screens.parts import guarded, text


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
