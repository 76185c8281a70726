"""The Data page's list of what is compared: each column's kind, its placeholders and its equivalents."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from engine.data.attribute import Attribute, Kind
from engine.rules.glossary import KINDS
from store.project import Project
from ui.screens.parts import act, choose, guarded, html, on_value, page_of, showing, text
from ui.workflow.data import kinds
from ui.workflow.data.uploads import Setup

_NAMES = {kind: name for kind, (name, _) in KINDS.items()}
_AT_ONCE = 20


def kinds_panel(project: Project, setup: Setup) -> None:
    with st.container(gap="xsmall", key="kinds"):
        for attribute in setup.attributes[page_of(len(setup.attributes), _AT_ONCE, "kinds")]:
            _kind(project, attribute)
    if guesses := kinds.other_guesses(project, setup):
        with st.container(horizontal=True, vertical_alignment="center"):
            text("Katmatch would compare " + ", ".join(f"“{n}” as {_NAMES[kind]}" for n, kind in guesses.items()) + ".")
            st.button("Use the suggested kinds", on_click=act(kinds.set_kinds, project, guesses), size="small")
    with st.container(), guarded():
        _placeholders(project, setup)
    _equivalents(project, setup)


def _kind(project: Project, attribute: Attribute) -> None:
    def change(kind: Kind) -> None:
        kinds.set_kinds(project, {attribute.name: kind})

    name, menu, ignored = st.columns([3, 2, 5], vertical_alignment="center")
    columns = dict.fromkeys(" + ".join(side) for side in attribute.columns if side)
    with name:
        html('<p class="km-text"><b>{}</b></p>', " ↔ ".join(columns))
    with menu:
        key = showing(f"kind-{attribute.name}", attribute.kind)
        choose("Kind", _NAMES, key=key, on_change=on_value(key, change), label_visibility="collapsed")
    with ignored:
        text(f"Ignores {KINDS[attribute.kind][1]}.", quiet=True)


def _placeholders(project: Project, setup: Setup) -> None:
    found = [(name, *item) for name, own in kinds.placeholders(project, setup).items() for item in own.items()]
    with st.expander(f"Placeholders, which count as empty ({len(found)})", key="placeholders"):
        st.caption("A stock value, such as 1900-01-01, stands for an unknown one. It never counts as agreement.")
        for place, (name, value, share) in list(enumerate(found))[page_of(len(found), _AT_ONCE, "placeholders")]:
            with st.container(horizontal=True, vertical_alignment="center", key=f"placeholder-{place}"):
                text(f"{name}: “{value}”, in {share:.1%} of the records")
                restore = act(kinds.restore, project, name, value)
                st.button("It is a real value", f"restore-{name}-{value}", on_click=restore, size="small")
        _adding(setup, "placeholder", ["Value"], partial(kinds.add_placeholder, project))


def _equivalents(project: Project, setup: Setup) -> None:
    listed = [(one.name, *pair) for one in setup.attributes for pair in one.equivalents]
    with st.expander(f"Your own words that mean the same ({len(listed)})", key="equivalents"):
        st.caption("For example, read Mfg as Manufacturing. These are signed with the rules.")
        for name, short, full in listed:
            with st.container(horizontal=True, vertical_alignment="center"):
                text(f"{name}: “{short}” is read as “{full}”")
                remove = act(kinds.remove_equivalent, project, name, short)
                st.button("Remove", f"equivalent-{name}-{short}", on_click=remove, size="small")
        _adding(setup, "equivalent", ["Word", "Is read as"], partial(kinds.add_equivalent, project))


def _adding(setup: Setup, what: str, labels: list[str], add: Callable[..., None]) -> None:
    keys = [f"new-{what}-{label}" for label in ("Column", *labels)]
    with (
        st.form(f"add-{what}", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        choose("In the column", {one.name: one.name for one in setup.attributes}, key=keys[0])
        for label, key in zip(labels, keys[1:], strict=True):
            st.text_input(label, key=key, max_chars=200)
        st.form_submit_button(f"Add the {what}", on_click=act(lambda: add(*(st.session_state[key] for key in keys))))
