"""One cluster on the screen: its merged record above its own records, and where each value came from."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import streamlit as st
from markupsafe import Markup

from engine.data.arrays import Ints
from engine.entities.master_list import MasterList
from engine.schema.attribute_values import joined
from ui.screens.parts import html, on_value, page_of, text
from ui.screens.session import Visit
from ui.workflow.results.clusters import origins
from ui.workflow.workspace import Workspace

_LONGEST = 200


def cluster_grid(visit: Visit, workspace: Workspace, table: pl.DataFrame, clusters: Ints, place: str) -> None:
    """A row for each of these clusters, or -1 for none. Ticking one opens it."""
    key = f"{place}-{hash(clusters.tobytes())}"

    def opened(state: dict[str, dict[str, list[int]]]) -> None:
        for row in state["selection"]["rows"]:
            visit.open_record = (workspace.digest, int(clusters[row])) if clusters[row] >= 0 else None

    st.dataframe(
        table,
        key=key,
        hide_index=True,
        on_select=on_value(key, opened),
        selection_mode="single-row",
        placeholder="",
        height=min(len(table), 7) * 35 + 38,
    )


def open_cluster(visit: Visit, workspace: Workspace, master: MasterList) -> int | None:
    if visit.open_record and visit.open_record[0] == workspace.digest:
        return int(master.lineage.cluster[visit.open_record[1]])
    return None


def show_cluster(master: MasterList, cluster: int, members: Ints) -> None:
    records, sources = master.records, {name: own[0] for name, own in master.sources(np.array([cluster])).items()}
    shown = members[page_of(len(members), 30, f"members-{cluster}")]
    top = [
        Markup("<td>{}<small>from {}</small></td>").format(value[:_LONGEST], origins(records, np.array([source]))[0])
        if source >= 0 and (value := _values(master, name, np.array([source]))[0])
        else Markup("<td></td>")
        for name, source in sources.items()
    ]
    rows = [
        Markup('<tr class="km-merged"><th>Merged<small>{}</small></th>{}</tr>').format(
            master.lineage.ids[cluster], Markup().join(top)
        )
    ]
    values = {name: _values(master, name, shown) for name in sources}
    for at, origin in enumerate(origins(records, shown)):
        cells = (
            Markup('<td class="{}">{}</td>').format(
                "km-survives" * (source == shown[at]).item(), values[name][at][:_LONGEST]
            )
            for name, source in sources.items()
        )
        rows.append(Markup("<tr><th>{}</th>{}</tr>").format(origin, Markup().join(cells)))
    show_rows(["Record", *sources], rows)
    if len(members) > 1:
        text("An underlined value is the one that survives.", quiet=True)


def show_rows(headers: Sequence[str], rows: Sequence[Markup]) -> None:
    html(
        '<div class="km-wide"><table class="km-pair small km-members"><tr>{}</tr>{}</table></div>',
        Markup().join(map(Markup("<th>{}</th>").format, headers)),
        Markup().join(rows),
    )


def record_cells(master: MasterList, positions: Ints) -> list[Markup]:
    """For each of these records, its cells under the columns of the merged list."""
    columns = (_values(master, name, positions) for name in master.merger.columns)
    return [
        Markup().join(Markup("<td>{}</td>").format(one[:_LONGEST]) for one in row) for row in zip(*columns, strict=True)
    ]


def _values(master: MasterList, name: str, positions: Ints) -> list[str]:
    return joined(master.merger.values(name, positions)).fill_null("").to_list()
