"""Which version of the rules a page shows, and whether that is still the one to use."""

import streamlit as st

from engine.rules.differences import differences
from engine.rules.document import RuleSet
from engine.rules.files import outdated
from store.versions import Version
from ui.screens.frame import in_tray
from ui.screens.parts import act, notice
from ui.screens.session import Visit
from ui.workflow.rules import drafts, effects
from ui.workflow.workspace import Workspace

LONGEST_SAID = 400


def shown_version(visit: Visit) -> Version | None:
    """It stays on the screen when someone else changes the rules, until its reader asks for theirs."""
    version = visit.desk.shown()
    if version and (overtaken := visit.desk.overtaken()):
        author, head = overtaken
        signed = ["They are approved now."] * (head.kind == "approved")
        said = " ".join([*differences(version.rule_set, head.rule_set), *signed])
        said = said if len(said) <= LONGEST_SAID else f"{said[:LONGEST_SAID]} …"
        with in_tray(visit, "overtaken"):
            notice(
                f"You are looking at version {version.id}, and {author} has moved on to {head.id}. {said}", "warning"
            )
            st.button("Show their version", f"follow-{head.id}", on_click=act(visit.follow, head), type="primary")
    return version


def show_outdated(visit: Visit, version: Version) -> None:
    if not (words := outdated(version.rule_set)):
        return
    desk = visit.desk
    with st.container(horizontal=True, vertical_alignment="center", key="next-outdated"):
        notice(words, "warning")
        st.button(
            "Start a draft from them",
            f"renew-{version.id}-of-{desk.seen}",
            on_click=act(_renew, visit, desk, version),
            disabled=not visit.user.is_expert,
            help="The same rules, to check and approve again. Every other version stays in the history.",
        )


def _renew(visit: Visit, desk: drafts.Desk, version: Version) -> None:
    drafts.renew(desk, version)
    visit.say(f"Version {desk.seen} is a draft of the same rules. On the Rules page, check it and approve it.", "good")


def show_notes(workspace: Workspace, rule_set: RuleSet) -> None:
    """What a nightly run would say of these rules on these tables."""
    for note in effects.cautions(workspace, rule_set):
        notice(note, "warning")
