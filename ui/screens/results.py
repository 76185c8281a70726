"""The Results page."""

from functools import partial

import streamlit as st

from engine.entities.exports import cluster_table, looked_up, match_table, unmatched, written
from engine.entities.outcome import Outcome
from engine.rules.document import Linkage
from store import versions
from store.versions import Version
from ui.screens import review
from ui.screens.frame import first, prepared_page, tabs
from ui.screens.master_list import changes, clusters, lookup, merged
from ui.screens.pair_view import pair_grid, pair_list, ticked
from ui.screens.parts import choose, download, notice, on_value, revealed, showing, table_download, text
from ui.screens.reasons import show_why
from ui.screens.rules import standing, why
from ui.screens.rules.approve import rule_downloads
from ui.screens.session import Visit
from ui.workflow.results import deliveries, exports, tables
from ui.workflow.results.bundle import bundle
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
    version = _choose_rules(visit, workspace)
    outcome = tables.outcome(workspace, version.rule_set, visit.with_labels)
    with st.container():
        standing.show_outdated(visit, version)
        standing.show_notes(workspace, version.rule_set)
        if not visit.with_labels:
            notice("This page and its downloads now leave people's labels out, so you cannot add any here.")
        elif unused := tables.unused_labels(workspace):
            notice(f"{unused} See “Review labels” on the Label page.", "warning")
    with st.container(horizontal=True, key="totals"):
        st.metric("Matches", f"{len(outcome.matches.pairs):,}")
        st.metric("Waiting for review", f"{len(outcome.review.pairs):,}")
        for side, name in enumerate(_sides(workspace)):
            st.metric(f"{name} without a match", f"{outcome.alone[workspace.records.sides[side]].sum():,}")
    with st.container():
        if overruled := tables.overruled(outcome):
            st.caption(overruled)
    tabs(
        {
            "Matches": lambda: _matches(workspace, outcome),
            "Review": lambda: review.show_review(visit, workspace, outcome),
            "Second look": lambda: review.show_second_look(visit, workspace, outcome),
            "Unmatched": lambda: _unmatched(workspace, outcome),
            "Clusters": lambda: clusters.show(visit, workspace, version, outcome),
            "Merged": lambda: merged.show(visit, workspace, version, outcome),
            "Changes": lambda: changes.show(visit, workspace, version, outcome),
            "Look up": lambda: lookup.show(workspace, version, outcome),
            "Why?": lambda: why.show(workspace, version.rule_set),
            "Download": lambda: _downloads(visit, workspace, version, outcome),
        }
    )


def _sides(workspace: Workspace) -> list[str]:
    return ["Left records", "Right records"] if workspace.records.linking else ["Records"]


def _choose_rules(visit: Visit, workspace: Workspace) -> Version:
    head, desk = standing.shown_version(visit), visit.desk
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
                on_change=on_value(key, lambda linkage: drafts.edit(desk, head.rule_set.edited(linkage=linkage))),
                disabled=version.id != head.id or not visit.user.is_expert,
                help="The best evidence wins. This is part of the rule set, so a change starts a draft.",
                width=330,
            )
        visit.with_labels = st.toggle("People's labels overrule the rules", value=True)
    return version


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
    pair_grid(
        workspace,
        pairs,
        "match",
        partial(show_why, workspace, rule_set, with_clusters=True),
        Rule=found.rule.head(MOST_ROWS),
    )


def _unmatched(workspace: Workspace, outcome: Outcome) -> None:
    query = st.text_input("Search", placeholder="An id, or words of the record", icon=":material/search:")
    found, rule_set = tables.search(workspace.records, query), outcome.decisions.rule_set
    for side, name in enumerate(_sides(workspace)):
        alone = unmatched(outcome, side)
        alone = alone[found[alone]]
        st.caption(
            f"{name}: showing {min(len(alone), MOST_ROWS):,} of {len(alone):,}. Tick one to see what came closest."
        )
        for row in ticked(written(workspace.records, alone[:MOST_ROWS], side)):
            closest, note = tables.closest(outcome, int(alone[row])), partial(show_why, workspace, rule_set)
            with revealed(f"closest-{side}", alone[row]):
                pair_list(workspace, closest, f"closest-{alone[row]}", note, 1)
                if not len(closest):
                    notice("No other record is alike enough to compare it with.")


def _downloads(visit: Visit, workspace: Workspace, version: Version, outcome: Outcome) -> None:
    project, records, with_labels = workspace.project, workspace.records, visit.with_labels
    deliver = partial(deliveries.deliver, workspace, visit.user, version, outcome)
    table_download("The merged list, one row a cluster", project, "merged", lambda: deliver().merged())
    table_download("Every record, with its cluster", project, "clusters", lambda: cluster_table(deliver()))
    table_download("What has changed", project, "changes", lambda: deliver().lineage.changes)
    st.caption("Each of these three counts as a delivery: from then on, its cluster ids are handed on.")
    table_download("Matches, one row a pair", project, "matches", lambda: match_table(records, outcome.matches))
    if records.linking:
        table_download("The left table, with its matches", project, "left", lambda: looked_up(outcome))
    table_download("Pairs waiting for review", project, "review", lambda: match_table(records, outcome.review))
    for side, name in enumerate(_sides(workspace)):
        alone = partial(written, records, unmatched(outcome, side), side)
        table_download(f"{name} without a match", project, f"unmatched-{('left', 'right')[side]}", alone)
    st.caption(
        "In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe. "
        "Excel and Parquet keep it exactly."
    )
    with st.container(horizontal=True):
        rule_downloads(project, version)
        download(
            "Download the report",
            "download-report",
            exports.file_name(project, f"report-{version.id}.html"),
            lambda progress: exports.report(workspace, version, with_labels).encode(),
        )
    st.header("For an engineer")
    job = bundle(workspace, version.rule_set, with_labels)
    text(
        f"One file with the rules, the tables{' and all labels' * with_labels}. In its folder, this command gives "
        f"exactly the matches, clusters and merged list of this page. {job.notes}"
    )
    st.code(job.command, language=None, wrap_lines=True)
    name = exports.file_name(project, f"job-{version.id}.zip")
    download("Download everything", "download-job", name, lambda progress: job.content(deliver(), progress))
