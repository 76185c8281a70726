"""The Rules page."""

from functools import partial

import streamlit as st

from engine.errors import KatmatchError
from engine.rules.wording import counted
from store.versions import Version
from ui.screens.frame import first, prepared_page, tabs
from ui.screens.parts import act, notice
from ui.screens.rules import approve, check, history, learn_again, overview, own_rules, standing, why
from ui.screens.rules.bench import Bench
from ui.screens.session import Visit
from ui.workflow.label.book import label_book
from ui.workflow.results import tables
from ui.workflow.results.exports import percent
from ui.workflow.rules import checks, drafts, effects
from ui.workflow.workspace import Workspace

TABS = {
    "Tree and rules": overview.show,
    "Always and never": own_rules.show,
    "Why?": lambda bench: why.show(bench.workspace, bench.rule_set),
    "Check": check.show,
    "Approve": approve.show,
    "Learn again": learn_again.show,
    "History": history.show,
}


def show() -> None:
    visit, workspace = prepared_page("Rules")
    version = standing.shown_version(visit)
    if version is None:
        _no_rules(visit, workspace)
        return
    with st.container():
        standing.show_outdated(visit, version)
    if not workspace.suits(version.rule_set):
        _other_columns(visit, workspace, version)
        return
    bench = Bench(visit, workspace, visit.desk, version)
    if refusal := effects.refusal(workspace, version.rule_set):
        notice(refusal, "error")
        own_rules.show_removal(bench)
        return
    _summary(bench)
    with st.container():
        standing.show_notes(workspace, version.rule_set)
        learn_again.show_proposal(bench)
    tabs({title: partial(part, bench) for title, part in TABS.items()})


def _no_rules(visit: Visit, workspace: Workspace) -> None:
    with st.expander("Import a rule set instead"):
        history.import_box(visit)
    try:
        label_book(workspace).training.require_both_kinds()
    except KatmatchError as error:
        first(str(error), "Label")
    notice("There are no rules yet.")
    st.button("Learn the rules", type="primary", on_click=act(drafts.learn, visit.desk, workspace))


def _other_columns(visit: Visit, workspace: Workspace, version: Version) -> None:
    made_for = "other columns, or other kinds of column, than those on the Data page"
    if not (same_count := version.rule_set.table_count == len(workspace.records.tables)):
        made_for = (
            f"{counted(version.rule_set.table_count, 'table')}, and the project has {len(workspace.records.tables)}"
        )
    elif (version.rule_set.task, version.rule_set.attributes) == ("combine", workspace.records.attributes):
        made_for = "other marks of “no duplicates” than those on the Data page"
    notice(f"These rules were made for {made_for}.", "warning")
    with st.container(horizontal=True):
        if moved := drafts.on_changed_columns(workspace, version.rule_set):
            use = act(drafts.edit, visit.desk, moved)
            st.button(
                "Use these rules on the new columns", type="primary", on_click=use, disabled=not visit.user.is_expert
            )
        if same_count:
            st.button(
                "Pair the columns as the rules do", on_click=act(drafts.use_pairing, visit.desk, version.rule_set)
            )
        st.button("Learn new rules for these columns", on_click=act(drafts.learn, visit.desk, workspace))
    st.caption("Whichever you choose, the present rules and their approvals stay in the history.")


def _summary(bench: Bench) -> None:
    version, workspace = bench.version, bench.workspace
    figures = checks.figures(workspace, bench.rule_set)
    training = checks.agreement(workspace, bench.rule_set, bench.labels)
    with st.container(horizontal=True, vertical_alignment="center", key="summary"):
        st.metric(f"Version {version.id}", version.rule_set.status.capitalize())
        st.metric(
            "Matches",
            f"{len(tables.outcome(workspace, bench.rule_set).matches.pairs):,}",
            help="The pairs that you would download now: after people's labels and the limit on partners.",
        )
        st.metric(
            "Right (precision)",
            percent(figures.precision if figures else None),
            help="The share of matches that are true, from the check sample, with its 95% interval.",
        )
        st.metric(
            "Found (recall)",
            percent(figures.recall if figures else None),
            help="The share of all true matches that the rules find, from the check sample and the audit.",
        )
        st.metric(
            "Agrees with labels",
            f"{len(training.labels) - len(training.contradicted)} of {len(training.labels)}",
            help="Labelled pairs are the hard cases, and the tree has seen most. This is no measure of quality.",
        )
        for label, id in zip(("Undo", "Redo"), drafts.neighbours(bench.desk), strict=True):
            icon = f":material/{label.lower()}:"
            bench.button(label, label.lower(), drafts.go_to, bench.desk, id, icon=icon, disabled=id is None)
    if version.rule_set.status == "approved":
        st.caption("Next: download the matches and the rule set, on the Results page.")
    elif figures:
        st.caption("Next: adjust the rules if these figures are not good enough, then sign them under “Approve”.")
    else:
        st.caption(
            "Next: read the rules, then find out how good they are under “Check”. The matches are on the Results page."
        )
