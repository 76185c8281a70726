"""The Results page."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from engine.entities.exports import cells, cluster_table, looked_up, match_table, pair_table, unmatched
from engine.entities.outcome import Outcome
from engine.rules.document import Linkage
from engine.rules.drift import shifts
from store import versions
from store.versions import Version
from ui.screens.pair_view import pair_list, show_why
from ui.screens.parts import act, choose, first, notice, on_value, prepared_page, showing, table_download
from ui.screens.rules import why
from ui.screens.rules.approve import rule_downloads
from ui.screens.session import Visit
from ui.workflow.data.uploads import SIDES
from ui.workflow.results import exports, tables
from ui.workflow.rules import drafts
from ui.workflow.workspace import Workspace

MOST_ROWS = 1000
_LINKAGES: dict[Linkage, str] = {
    "many_to_many": "Any number",
    "many_to_one": "One for each left record (many-to-one)",
    "one_to_many": "One for each right record (one-to-many)",
    "one_to_one": "One each (one-to-one)",
}


def show() -> None:
    visit, workspace = prepared_page("Results")
    version, with_labels = _choose_rules(visit, workspace)
    outcome = tables.outcome(workspace, version.rule_set, with_labels)
    with st.container():
        for shift in shifts(workspace.decisions(version.rule_set)):
            notice(shift, "warning")
    with st.container(horizontal=True, key="totals"):
        st.metric("Matches", f"{len(outcome.matches.pairs):,}")
        st.metric("Waiting for review", f"{len(outcome.review.pairs):,}")
        for side, name in enumerate(_sides(workspace)):
            st.metric(f"{name} without a match", f"{len(unmatched(outcome, side)):,}")
    with st.container():
        if overruled := tables.overruled(outcome):
            st.caption(overruled)
    parts: dict[str, Callable[[], None]] = {
        "Matches": lambda: _matches(workspace, outcome),
        "Review": lambda: _review(workspace, outcome),
        "Unmatched": lambda: _unmatched(workspace, outcome),
        "Clusters": lambda: _clusters(visit, workspace, outcome),
        "Why?": lambda: why.show(workspace, version.rule_set),
        "Download": lambda: _downloads(workspace, version, outcome),
    }
    for tab, part in zip(st.tabs(list(parts), key="results-tab", on_change="rerun"), parts.values(), strict=True):
        if tab.open:
            with tab:
                part()


def _sides(workspace: Workspace) -> list[str]:
    return ["Left records", "Right records"] if workspace.records.linking else ["Records"]


def _choose_rules(visit: Visit, workspace: Workspace) -> tuple[Version, bool]:
    head = visit.desk.open()
    offered = {
        v.id: v for v in (head, versions.latest(workspace.project, "approved")) if v and workspace.suits(v.rule_set)
    }
    if head is None or not offered:
        first("Learn rules for these tables first.", "Rules")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = {id: f"Version {id}: {one.rule_set.status}" for id, one in offered.items()}
        version = offered[choose("Rules", names, width=240)]
        if workspace.records.linking:
            key = showing("linkage", version.rule_set.linkage)
            choose(
                "Partners per record",
                _LINKAGES,
                key=key,
                on_change=on_value(key, lambda linkage: drafts.edit(visit.desk, head.rule_set.edited(linkage=linkage))),
                disabled=version.id != head.id or not visit.user.is_expert,
                help="The most similar partner wins. This is part of the rule set, so a change starts a draft.",
                width=330,
            )
        return version, st.toggle("People's labels overrule the rules", value=True)


def _matches(workspace: Workspace, outcome: Outcome) -> None:
    rule_set = outcome.decisions.rule_set
    with st.container(horizontal=True):
        query = st.text_input("Search", placeholder="An id, or words from either record", icon=":material/search:")
        deciders = (
            {"": "Any"} | {id: f"Rule {id}" for id in outcome.matches.rule.unique().sort()} | {"label": "A label"}
        )
        rule = choose("Decided by", deciders, width=200)
    found = tables.searched(workspace.records, outcome.matches, query, rule or None)
    pairs = found.pairs[:MOST_ROWS]
    st.caption(f"Showing {len(pairs):,} of {len(found.pairs):,}. Tick a row to see why it matched.")
    table = pair_table(workspace.records, pairs, rule=found.rule.head(MOST_ROWS))
    chosen = st.dataframe(table, hide_index=True, on_select="rerun", selection_mode="single-row", placeholder="")
    pair_list(workspace, pairs[chosen.selection.rows], "match", lambda pair: show_why(workspace, rule_set, pair))


def _review(workspace: Workspace, outcome: Outcome) -> None:
    if not len(outcome.review.pairs):
        notice(
            "Nothing is waiting. To look at a doubtful rule's pairs here, open it on the Rules page "
            "and set its verdict to review."
        )
    rule_set = outcome.decisions.rule_set
    pair_list(workspace, outcome.review.pairs, "review", lambda pair: show_why(workspace, rule_set, pair))


def _unmatched(workspace: Workspace, outcome: Outcome) -> None:
    query = st.text_input("Search", placeholder="An id, or words of the record", icon=":material/search:")
    found = tables.search(workspace.records, query)
    for side, name in enumerate(_sides(workspace)):
        alone = unmatched(outcome, side)
        alone = alone[found[alone]]
        st.caption(
            f"{name}: showing {min(len(alone), MOST_ROWS):,} of {len(alone):,}. Tick one to see what came closest."
        )
        table = cells(workspace.records, side, alone[:MOST_ROWS])
        chosen = st.dataframe(table, hide_index=True, on_select="rerun", selection_mode="single-row", placeholder="")
        for row in chosen.selection.rows:
            closest = tables.closest(outcome, int(alone[row]))
            pair_list(
                workspace, closest, f"closest-{side}", partial(show_why, workspace, outcome.decisions.rule_set), 1
            )
            if not len(closest):
                notice("No other record is alike enough to compare it with.")


def _clusters(visit: Visit, workspace: Workspace, outcome: Outcome) -> None:
    with st.spinner("Forming clusters"):
        summary = tables.cluster_summary(outcome)
    if summary.is_empty():
        notice("There are no matches, so every record stands alone.")
        return
    st.caption(
        f"{summary['size'].sum():,} records form {len(summary):,} groups that are each one thing. "
        "Large and weak ones are the likeliest to be wrong."
    )
    with st.container(horizontal=True):
        weakest = choose("Order", {False: "Largest first", True: "Weakest first"}, width=180)
        cluster = choose("Cluster", tables.cluster_menu(outcome, summary, weakest))
    members = tables.members(outcome, cluster)
    st.dataframe(tables.member_table(outcome, cluster), hide_index=True, placeholder="")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        leaving = st.multiselect("Records that do not belong", members, format_func=members.__getitem__)
        split = act(tables.split_cluster, workspace, visit.user, outcome, leaving)
        st.button("Split them off", on_click=split, disabled=not leaving, help="This labels their links “no match”.")


def _downloads(workspace: Workspace, version: Version, outcome: Outcome) -> None:
    project, records = workspace.project, workspace.records
    table_download("Matches, one row a pair", project, "matches", lambda: match_table(records, outcome.matches))
    if records.linking:
        table_download("The left table, with its matches", project, "left", lambda: looked_up(outcome))
    table_download("Every record, with its cluster", project, "clusters", lambda: cluster_table(outcome))
    table_download("Pairs waiting for review", project, "review", lambda: match_table(records, outcome.review))
    for side, name in enumerate(_sides(workspace)):
        alone = partial(cells, records, side, unmatched(outcome, side))
        table_download(f"{name} without a match", project, f"unmatched-{SIDES[side]}", alone)
    st.caption(
        "In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe. "
        "Excel and Parquet keep it exactly."
    )
    with st.container(horizontal=True):
        rule_downloads(project, version)
        name = exports.file_name(project, f"report-{version.id}.html")
        report = partial(exports.report, workspace, version)
        st.download_button(
            "Download the report", report, name, "text/html", icon=":material/description:", on_click="ignore"
        )
