"""Reads an earlier clusters file, so that its ids can be handed on."""

import numpy as np
import polars as pl

from engine.data.records import Records
from engine.entities.cluster_ids import stable_hashes
from engine.entities.lineage import Delivery
from engine.errors import KatmatchError, quoted
from engine.io.label_files import pick_columns, restored_ids

_ADVICE = "Give the clusters file of the last run on these tables."


def parse_delivery(cells: pl.DataFrame, records: Records, source: str) -> Delivery:
    """From `table,id,cluster`. `source` is what an error calls the file."""
    frame, names = pick_columns(cells, ("table", "id", "cluster"), source), list(records.names)
    for table in records.tables:
        if not table.id_column:
            raise KatmatchError(
                f"{table.name} has no id column, and a row number may stand for another record by now, so the ids of "
                f"{source} cannot be handed on. Give the table an id column, or do without the previous clusters."
            )
    if frame.is_empty():
        raise KatmatchError(f"{source} lists no records. {_ADVICE}")
    for column in frame:
        if column.has_nulls():
            raise KatmatchError(f"{source} has a row with an empty “{column.name}”. {_ADVICE}")
    tables = frame["table"].cast(pl.Enum(names), strict=False).to_physical()
    if tables.has_nulls():
        unknown = frame["table"].filter(tables.is_null()).unique(maintain_order=True).to_list()
        raise KatmatchError(f"{source} is of other tables: it names {quoted(unknown)}, not {quoted(names)}. {_ADVICE}")
    places, prints = tables.to_numpy().astype(np.int8), np.zeros(len(frame), np.uint64)
    for place, table in enumerate(records.tables):
        own = places == place
        prints[own] = stable_hashes(restored_ids(frame["id"].filter(own), table.ids))
    delivery = Delivery(places, prints, frame["cluster"], source)
    for table, id, _ in frame.filter(pl.Series(delivery.marks).is_duplicated()).head(1).iter_rows():
        raise KatmatchError(f"{source} lists the record “{id[:60]}” of the table “{table}” more than once. {_ADVICE}")
    return delivery


def require_kin(mismatch: str, source: str) -> None:
    if mismatch:
        raise KatmatchError(f"{source} is of other tables: {mismatch}. {_ADVICE}")
