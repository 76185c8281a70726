"""The Clusters tab: search all clusters, look at the doubtful ones, and split and join them."""

from collections.abc import Callable

import numpy as np
import streamlit as st

from engine.data.arrays import Ints
from engine.entities import doubts
from engine.entities.master_list import MasterList
from engine.entities.outcome import Outcome
from store.versions import Version
from ui.screens.master_list.cluster_view import cluster_grid, open_cluster, show_cluster
from ui.screens.pair_view import report
from ui.screens.parts import act, choose, notice, page_of, revealed, text
from ui.screens.session import Visit
from ui.workflow.label.batches import Receipt
from ui.workflow.results import clusters, deliveries
from ui.workflow.workspace import Workspace

_PAGE, _MOST_OFFERED, _MOST_SAID = 100, 30, 5


def show(visit: Visit, workspace: Workspace, version: Version, outcome: Outcome) -> None:
    with st.spinner("Forming clusters"):
        master = deliveries.master_list(workspace, version, outcome)

    def close() -> None:
        visit.open_record = None

    with st.container(horizontal=True):
        query = st.text_input(
            "Search clusters",
            placeholder="A cluster's id, or any member's id or words",
            icon=":material/search:",
            on_change=close,
        )
        largest = choose("Order", {False: "Doubtful first", True: "Largest first"}, width=180, on_change=close)
    found = clusters.listed(workspace, master, outcome, query, largest)
    if found.is_empty():
        notice("No cluster has that." if query.strip() else "There are no matches, so every record stands alone.")
    else:
        alone = " Search to find a record that matches nothing." * (not query.strip())
        st.caption(f"Clusters: {len(found):,}, with {found['size'].sum():,} records. Tick one to open it.{alone}")
        rows = found[page_of(len(found), _PAGE, f"clusters-{hash((query, largest))}")]
        cluster_grid(visit, workspace, clusters.overview(master, outcome, rows), rows["cluster"].to_numpy(), "clusters")
    cluster = open_cluster(visit, workspace, master)
    if cluster is not None:
        with revealed("cluster", visit.open_record, border=True):
            _work_on(visit, workspace, master, outcome, cluster)
    elif len(found):
        with st.container(border=True):
            _work_on(visit, workspace, master, outcome, rows["cluster"][0])


def _work_on(visit: Visit, workspace: Workspace, master: MasterList, outcome: Outcome, cluster: int) -> None:
    records, members, outward = (
        workspace.records,
        doubts.members(outcome, cluster),
        doubts.leading_out(outcome, cluster),
    )
    show_cluster(master, cluster, members)
    for at in range(min(len(outward), _MOST_SAID)):
        pair = " and ".join(records.id_frame(outward[[at]]).row(0))
        text(f"{pair} match, but are in different clusters. {doubts.why_apart(outcome, outward[[at]])}")
    if len(outward) > _MOST_SAID:
        text(f"Further matches with other clusters: {len(outward) - _MOST_SAID:,}.", quiet=True)
    state = f"{cluster}-{hash(members.tobytes())}"

    def done(change: Callable[[], Receipt], staying: int) -> None:
        report(visit, workspace, change())
        visit.open_record = workspace.digest, staying

    if len(members) > 1:
        with st.container(horizontal=True, vertical_alignment="bottom", key="next-split"):
            lines = clusters.member_lines(records, members)
            leaving = st.multiselect(
                "Records that do not belong",
                lines,
                key=f"leaving-{state}",
                format_func=lines.__getitem__,
                placeholder="Pick one or more",
            )
            staying = next((one for one in lines if one not in leaving), cluster)
            st.button(
                "Split them off",
                f"split-off-{state}",
                on_click=act(done, lambda: clusters.split(workspace, visit.user, outcome, leaving), staying),
                disabled=not leaving or not visit.with_labels,
                help="This labels their links “no match”.",
            )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        query = st.text_input("Find a cluster to join", key=f"joining-{state}", placeholder="An id or words", width=240)
        offered = _joinable(workspace, master, outcome, members, query)
        other = choose(
            "The same thing as",
            offered,
            index=0 if query.strip() and offered else None,
            placeholder="Pick a cluster" if offered else "No other cluster was found",
            key=f"other-{state}-{hash(query)}",
        )
        st.button(
            "Join them",
            f"join-{state}-{other}",
            on_click=act(done, lambda: clusters.join(workspace, visit.user, outcome, cluster, other), cluster),
            disabled=other is None or not visit.with_labels,
            help="This labels pairs between the two “match”.",
        )


def _joinable(workspace: Workspace, master: MasterList, outcome: Outcome, members: Ints, query: str) -> dict[int, str]:
    if query.strip():
        found = clusters.listed(workspace, master, outcome, query, False)["cluster"].to_numpy()
    else:
        found = clusters.nearest(outcome, members)
    found = found[found != outcome.clusters[members[0]]][:_MOST_OFFERED]
    lines = (
        " · ".join(filter(None, [*values, id]))[:160] for id, *values in master.merged(np.asarray(found)).iter_rows()
    )
    return dict(zip(found.tolist(), lines, strict=True))
