"""The Merged tab: which value survives in each column, and what that does."""

from functools import partial

import streamlit as st

from engine.entities import doubts
from engine.entities.master_list import MasterList
from engine.entities.outcome import Outcome
from engine.rules.document import Survivor
from store.versions import Version
from ui.screens.master_list.cluster_view import cluster_grid, open_cluster, show_cluster
from ui.screens.parts import choose, notice, on_value, page_of, plain_label, revealed, showing, text
from ui.screens.session import Visit
from ui.workflow.results import deliveries, merging
from ui.workflow.workspace import Workspace

_SHOWN = "merged-column"


def show(visit: Visit, workspace: Workspace, version: Version, outcome: Outcome) -> None:
    with st.spinner("Merging records"):
        master = deliveries.master_list(workspace, version, outcome)
        survivors = master.merger.survivors(master.survivors)
    st.caption(
        "Each cluster becomes one row. Choose whose value it keeps in each column; empty values and placeholders "
        "never win. The choices are part of the rule set, so a change starts a draft."
    )
    locked = version.id != visit.desk.seen or not visit.user.is_expert
    shown = list(enumerate(survivors))[page_of(len(survivors), 16, "survivors")]
    with st.container(horizontal=True):
        for place, survivor in shown:
            with st.container(width=230, gap="xxsmall"):
                _choice(visit, master, survivor, f"survivor-{place}", locked)
    name = choose("Show the effect on", {name: name for name in master.merger.columns}, key=_SHOWN, width=300)
    found = merging.disputed(master, name)
    if not len(found):
        notice("No cluster's records differ in this column, so the choice changes nothing.")
        return
    st.caption(f"Clusters whose records differ in this column: {len(found):,}. Tick one to see all of it.")
    found = found[page_of(len(found), 100, f"disputed-{name.encode().hex()}")]
    cluster_grid(visit, workspace, merging.contest(master, name, found), found, "disputed")
    if (cluster := open_cluster(visit, workspace, master)) is None:
        show_cluster(master, int(found[0]), doubts.members(outcome, int(found[0])))
        return
    with revealed("cluster", visit.open_record):
        show_cluster(master, cluster, doubts.members(outcome, cluster))


def _choice(visit: Visit, master: MasterList, survivor: Survivor, key: str, locked: bool) -> None:
    desk, offered = visit.desk, merging.offered(master, survivor)

    def chosen(new: Survivor) -> None:
        visit.say(merging.choose(desk, master, new), "good")
        showing(_SHOWN, new.column)

    text(survivor.column)
    options = list(offered)
    choose(
        f"Keep for {plain_label(survivor.column)}",
        dict(enumerate(offered.values())),
        key=showing(key, options.index(survivor)),
        on_change=on_value(key, lambda place: chosen(options[place])),
        disabled=locked,
        label_visibility="collapsed",
    )
    titles = dict(enumerate(merging.table_titles(master), 1))
    if survivor.tables and len(titles) > 2:
        first, then = survivor.tables[0], f"{key}-then"
        ordered = partial(Survivor, column=survivor.column, keep="trusted")
        st.multiselect(
            "Then from",
            [place for place in titles if place != first],
            key=showing(then, [place for place in survivor.tables if place != first]),
            format_func=titles.__getitem__,
            on_change=on_value(then, lambda rest: chosen(ordered(tables=(first, *rest)))),
            placeholder="Then the others, in order",
            disabled=locked,
            label_visibility="collapsed",
        )
