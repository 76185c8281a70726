"""The Changes tab: what is new, merged, split and gone since the last delivery."""

from functools import partial

import polars as pl
import streamlit as st

from engine.data.headers import named_apart
from engine.entities import doubts
from engine.entities.lineage import CHANGES
from engine.entities.outcome import Outcome
from store import deliveries as stored
from store.deliveries import Delivered
from store.versions import Version
from ui.screens.master_list.cluster_view import cluster_grid, open_cluster, show_cluster
from ui.screens.parts import act, choose, guarded, notice, page_of, revealed, text, upload_box
from ui.screens.session import Visit
from ui.workflow.results import deliveries
from ui.workflow.workspace import Workspace


def show(visit: Visit, workspace: Workspace, version: Version, outcome: Outcome) -> None:
    with st.container(), guarded():
        _changes(visit, workspace, version, outcome)
    with st.expander("Deliveries"):
        _deliveries(visit, workspace, outcome)


def _changes(visit: Visit, workspace: Workspace, version: Version, outcome: Outcome) -> None:
    with st.spinner("Comparing with the last delivery"):
        standing = deliveries.standing(workspace, outcome)
    if standing.last is None:
        notice(
            "Nothing has been delivered yet. Once you download the merged list or the clusters, their ids are kept "
            "when tables or rules change, and this tab shows what is different."
        )
        return
    if standing.since is None:
        notice(f"Nothing has changed since the first delivery, {_when(standing.last)}.", "good")
        return
    if standing.is_delivered:
        text(f"The last delivery, {_when(standing.last)}, is up to date. It brought these changes.")
    else:
        text(f"Since the last delivery, {_when(standing.last)}:")
    if standing.mismatch:
        notice(f"The earlier delivery is of other tables: {standing.mismatch}. So every id is new.", "warning")
    changes, master = standing.lineage.changes, deliveries.master_list(workspace, version, outcome)
    with st.container(horizontal=True, key="change-totals"):
        for change in CHANGES:
            st.metric(change.capitalize(), f"{(changes['change'] == change).sum():,}")
    st.caption("A cluster that only gained, lost or edited records keeps its id, and is not listed.")
    if changes.is_empty():
        return
    kind = choose("Show", {"": "All changes"} | {one: one.capitalize() for one in CHANGES}, width=180)
    found = changes.filter(pl.col("change").str.starts_with(kind))
    found = found[page_of(len(found), 100, f"changes-{kind}")]
    clusters = deliveries.clusters_named(master, found["cluster"])
    values = master.merged(clusters[clusters >= 0])[:, 1:]
    values = pl.concat([values, values.clear(len(found) - len(values))])  # Those that are gone come last.
    table = named_apart([*(column.alias(column.name.capitalize()) for column in found), *values])
    cluster_grid(visit, workspace, table, clusters, "changes")
    if (cluster := open_cluster(visit, workspace, master)) is not None:
        with revealed("cluster", visit.open_record):
            show_cluster(master, cluster, doubts.members(outcome, cluster))


def _deliveries(visit: Visit, workspace: Workspace, outcome: Outcome) -> None:
    def taken(name: str, content: bytes) -> None:
        deliveries.take_ids(workspace, visit.user, outcome, name, content)
        visit.say(f"The ids of {name} are handed on from now on.", "good")

    def taken_back(last: Delivered) -> None:
        deliveries.take_back(workspace, visit.user, last)
        visit.say(f"The delivery {_when(last)} no longer counts.", "good")

    kept = stored.deliveries(workspace.project)
    for one in kept:
        text(f"{one.at:%Y-%m-%d %H:%M} UTC, {one.author}: {one.note}", quiet=True)
    if kept:
        st.button(
            "Take back the last delivery",
            f"take-back-{kept[0].file}",
            on_click=act(partial(taken_back, kept[0])),
            disabled=not visit.user.is_expert,
            help="For a trial download that nobody has loaded. Ids are then handed on from the delivery before it.",
        )
    upload_box("Hand on the ids of a clusters file, such as a nightly job's", "previous", taken)


def _when(delivered: Delivered) -> str:
    return f"by {delivered.author} on {delivered.at:%Y-%m-%d}"
