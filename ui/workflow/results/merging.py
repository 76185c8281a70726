"""An expert's choices of which values survive, and what they do."""

from dataclasses import replace

import numpy as np
import polars as pl

from engine.data.arrays import Ints
from engine.data.column import EMPTY
from engine.data.headers import named_apart
from engine.entities.master_list import MasterList
from engine.rules.document import Survivor
from engine.rules.edits import set_survivor
from engine.rules.glossary import survivor_sentence
from engine.rules.wording import counted
from engine.schema.attribute_values import joined
from ui.workflow.results.clusters import origins
from ui.workflow.rules import drafts


def offered(master: MasterList, now: Survivor) -> dict[Survivor, str]:
    """The choices for a column, with the present one among them."""
    records, name = master.records, now.column
    found = {Survivor(column=name, keep="commonest"): "Commonest", Survivor(column=name, keep="longest"): "Longest"}
    for by in (other for other, column in master.merger.columns.items() if column.is_date or other == now.by):
        found[Survivor(column=name, keep="newest", by=by)] = f"Newest by {by}"
    for place, table in enumerate(table_titles(master) if len(records.tables) > 1 else (), 1):
        order = now.tables if now.tables[:1] == (place,) else (place,)
        found[Survivor(column=name, keep="trusted", tables=order)] = f"From {table} first"
    return found | {now: found.get(now, now.keep.capitalize())}


def table_titles(master: MasterList) -> list[str]:
    records = master.records
    return [table.name for table in records.tables] if records.linking else list(records.names)


def choose(desk: drafts.Desk, master: MasterList, survivor: Survivor) -> str:
    """Saves the choice in a new draft, and says what it does."""
    rule_set = set_survivor(desk.version.rule_set, survivor)
    clusters = np.flatnonzero(np.bincount(master.lineage.cluster) > 1)
    before, after = (
        _surviving(one, survivor.column, clusters)[0] for one in (master, replace(master, survivors=rule_set.survivors))
    )
    drafts.edit(desk, rule_set)
    changed = counted(int(before.ne_missing(after).sum()), "merged record")
    return f"{survivor_sentence(rule_set, survivor)} That changes {changed}."


def disputed(master: MasterList, name: str) -> Ints:
    """The clusters whose records have different values in a column, and then those that only spell one differently."""
    column, cluster = master.merger.columns[name], master.lineage.cluster
    held = np.flatnonzero((column.cleaned.slots != EMPTY) & (np.bincount(cluster)[cluster] > 1))
    spellings = joined([written[held] for written in column.written]).hash()
    frame = pl.DataFrame({"cluster": cluster[held], "value": column.cleaned.slots[held], "spelling": spellings})
    counts = frame.group_by("cluster").agg(pl.col("value", "spelling").n_unique()).filter(pl.col("spelling") > 1)
    return counts.sort("value", "cluster", descending=[True, False])["cluster"].to_numpy()


def contest(master: MasterList, name: str, clusters: Ints) -> pl.DataFrame:
    """For each of these clusters: the value that survives in a column, its record, and the values that lose."""
    kept, sources = _surviving(master, name, clusters)
    own = np.flatnonzero(np.isin(master.lineage.cluster, clusters))
    others: dict[int, dict[str, None]] = {cluster: {} for cluster in clusters.tolist()}
    for cluster, value in zip(master.lineage.cluster[own], joined(master.merger.values(name, own)), strict=True):
        others[cluster][value] = None
    lost = [
        " · ".join(value for value in values if value not in (None, won))[:300]
        for values, won in zip(others.values(), kept, strict=True)
    ]
    texts = (("From", origins(master.records, sources)), ("Rather than", lost))
    columns = (pl.Series(title, values, pl.String) for title, values in texts)
    return named_apart([master.lineage.ids[clusters].alias("Cluster"), kept.alias("Survives"), *columns])


def _surviving(master: MasterList, name: str, clusters: Ints) -> tuple[pl.Series, Ints]:
    survivor = next(one for one in master.merger.survivors(master.survivors) if one.column == name)
    sources = master.merger.sources(survivor, master.lineage.cluster, clusters)
    return joined(master.merger.values(name, sources)), sources
