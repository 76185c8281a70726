"""What KAER is told, how it learns, and the button that trains it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from engine.kaer.knowledge.augment import name_like
from engine.kaer.knowledge.vocabulary import column_types
from store.project import Project
from ui.screens import session
from ui.screens.parts import act, choose, html, notice, on_value, showing, text, upload_box
from ui.workflow.compare import choices
from ui.workflow.compare.choices import Choices, Survey
from ui.workflow.workspace import Workspace

_WARM_STARTS = {
    "guide": "Pairs that Katmatch is sure of (best)",
    "copies": "Altered copies (independent of the rules)",
    "both": "Both of those",
    "none": "Nothing else (needs many labels)",
}
_PROMPTINGS = {
    "slash": "After a slash: Queen/band",
    "space": "After a space: Queen band",
    "constrained": "Seen only by the word that it explains",
}
_NO_TYPE = "(no type)"
_DOWNLOADS = "The first time, it downloads language models of 180 MB or more."


def show(workspace: Workspace, busy: bool) -> None:
    user, project = session.current().user, workspace.project
    st.markdown(
        "This step is optional: it gets a second opinion on your rules. **KAER** is a language model that reads two "
        "records whole and says whether they match. It cannot explain itself and decides nothing, but where it "
        "disagrees with the rules, one of them is wrong."
    )
    found, chosen = choices.survey(workspace), choices.choices(project)
    # The button stands above the settings, and needs what they hold.
    top = st.container(horizontal=True, vertical_alignment="center")
    with st.expander("Settings", key="kaer-settings"):
        columns, names, learning = st.columns([5, 4, 4], gap="large")
        with columns:
            _column_types(workspace, found, chosen, busy)
        with names:
            contact = _entity_types(workspace, found, chosen, busy)
        with learning:
            _learning(project, chosen, busy)
    with top:
        start = act(lambda: choices.start_training(workspace, user, contact() if contact else None))
        st.button("Train KAER", type="primary", disabled=busy, on_click=start)
        wait = f"It will take {choices.time_needed(workspace, found)}" if found else "It usually takes a few minutes"
        more = ", plus the time to look up names" if chosen.ner or contact else ""
        sent = "The names in your cells go to Wikidata." if contact else "Your tables stay on this machine."
        text(f"{wait}{more}, and you can leave this page. {_DOWNLOADS} {sent}", quiet=True)


def _stored(project: Project, field: str, value: object, busy: bool) -> dict[str, Any]:
    """The arguments of a widget that shows and saves one of the choices."""
    key = showing(f"kaer-{field}", value)
    return {
        "key": key,
        "on_change": on_value(key, lambda new: choices.change(project, **{field: new})),
        "disabled": busy,
    }


def _column_types(workspace: Workspace, found: Survey | None, chosen: Choices, busy: bool) -> None:
    def correct(name: str, kind: str) -> None:
        choices.correct(workspace.project, name, None if kind == _NO_TYPE else kind)

    st.toggle("Tell it what each column holds", **_stored(workspace.project, "column_types", chosen.column_types, busy))
    if found is None:
        survey = act(choices.start_survey, workspace.project, session.current().user)
        st.button("Show its guess for each column", disabled=busy, on_click=survey)
        return
    vocabulary = {kind.name for kind in column_types()}
    for number, (name, typed) in enumerate(choices.column_types(workspace, found).items()):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key=f"kaer-column-{number}"):
            html('<p class="km-text"><b>{}</b><br><span class="km-quiet">{}</span></p>', name, typed.reason)
            key = showing(f"kaer-type-{number}", typed.type or _NO_TYPE)
            st.selectbox(
                f"Type of column {number + 1}",
                sorted({_NO_TYPE, typed.type or _NO_TYPE, *vocabulary}),
                key=key,
                on_change=on_value(key, partial(correct, name)),
                accept_new_options=True,
                disabled=busy or not chosen.column_types,
                label_visibility="collapsed",
                width=180,
            )


def _entity_types(workspace: Workspace, found: Survey | None, chosen: Choices, busy: bool) -> Callable[[], str] | None:
    """If Wikidata is switched on, the way to read the contact that was typed."""
    project = workspace.project
    st.markdown("**Tell it what the names in the cells are**")
    if chosen.glossary:
        st.toggle("From your glossary", **_stored(project, "use_glossary", chosen.use_glossary, busy))
        text(chosen.glossary.name, quiet=True)
    upload_box("A glossary (`term`, `aliases`, `type`)", "glossary", partial(choices.use_glossary, project))
    st.toggle(
        "From a model that finds names",
        help="A named-entity model for English: people, organisations and places. It is slow, and 430 MB to download.",
        **_stored(project, "ner", chosen.ner, busy),
    )
    wikidata = st.toggle("From Wikidata", key=f"kaer-wikidata-{project.key}", disabled=busy)
    if found and (chosen.ner or wikidata):
        types = {name: one.type for name, one in choices.column_types(workspace, found).items()}
        text(f"Columns searched for names: {', '.join(name_like(workspace.records, types)) or 'none'}.", quiet=True)
    return ask_contact(busy, "kaer-contact") if wikidata else None


def ask_contact(busy: bool, key: str) -> Callable[[], str]:
    notice("This sends the names in your cells to Wikidata, over the internet, at about 150 a minute.", "warning")
    st.text_input("Your email address, which Wikidata asks for", key=key, disabled=busy)
    return lambda: str(st.session_state.get(key, ""))


def _learning(project: Project, chosen: Choices, busy: bool) -> None:
    options = chosen.options
    choose("Language model", choices.encoders(), **_stored(project, "encoder", options.encoder or "", busy))
    choose("Besides your labels, learn from", _WARM_STARTS, **_stored(project, "warm_start", options.warm_start, busy))
    choose(
        "How a type joins the text",
        _PROMPTINGS,
        help="The paper's three promptings: slash, space and constrained tuning.",
        **_stored(project, "prompting", options.prompting, busy),
    )
