"""What a record said when it was labelled, and where that record is in today's table."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from engine.data.arrays import Ints
from engine.data.headers import header_key
from engine.data.records import Records
from engine.data.table import Table
from store.labels import Snapshot

ID_COLUMN = ""
"""Under this key, which no column has, a snapshot names the column that its id came from."""


def snapshots(records: Records, side: int, positions: Ints) -> list[dict[str, str | None]]:
    table = records.tables[-side]
    return [row | {ID_COLUMN: table.id_column} for row in table.values[records.rows[positions]].to_dicts()]


def has_ids(table: Table, saved: Snapshot) -> bool:
    """Whether the saved id and the table's ids mean the same. Row numbers never do."""
    then, now = saved[ID_COLUMN], table.id_column
    return then is not None and now is not None and header_key(then) == header_key(now)


def find_records(records: Records, side: int, ids: Sequence[str], saved: Sequence[Snapshot]) -> Ints:
    """Where each labelled record is now, or -1.

    It is under its id, if that record is unchanged. If the ids mean something else now (row numbers, or another id
    column), it is the one record with the same content.
    """
    places = records.positions(side, pl.Series(ids, dtype=pl.String)).copy()
    layouts: dict[tuple[str | None, ...], list[int]] = defaultdict(list)
    for i, one in enumerate(saved):
        layouts[(one[ID_COLUMN], *one)].append(i)
    for group in layouts.values():
        places[group] = _find_alike(records, side, places[group], [saved[i] for i in group])
    return places


def _find_alike(records: Records, side: int, places: Ints, saved: list[Snapshot]) -> Ints:
    """For snapshots of one table, which have the same columns."""
    table, span = records.tables[-side], records.spans[side]
    by_id = has_ids(table, saved[0])
    values = table.values.with_columns(table.ids.alias(table.id_column)) if table.id_column else table.values
    shared = _shared_columns([name for name in saved[0] if name != ID_COLUMN], values.columns)
    gone = [name for name in saved[0] if name not in shared and name != ID_COLUMN]
    new = [name for name in table.values.columns if name not in shared.values()]
    # Beside a new column, a value that has gone may be one that was changed under a new header.
    droppable = 0.5 if by_id and not new else 0

    def same(one: Snapshot, now: Snapshot) -> bool:
        """Added and renamed columns are no change. Dropped ones are, unless an id and half the values vouch for it."""
        filled = sum(value is not None for name, value in one.items() if name != ID_COLUMN)
        lost = sum(one[name] is not None and one[name] not in (now[other] for other in new) for name in gone)
        return all(one[then] == now[name] for then, name in shared.items()) and lost <= droppable * filled

    def confirmed(found: Ints) -> Ints:
        rows = values[records.rows[found.clip(span.start)]].to_dicts()
        return np.where(list(map(same, saved, rows)), found, -1)

    places = confirmed(places)
    if by_id or not shared or (places >= 0).all():
        return places
    keys = {str(n): names for n, names in enumerate(shared.items())}
    there = pl.DataFrame({key: values[name][records.rows[span]] for key, (_, name) in keys.items()})
    there = there.with_row_index("place", span.start).unique(list(keys), keep="none")
    wanted = pl.DataFrame([pl.Series(key, [one[then] for one in saved], pl.String) for key, (then, _) in keys.items()])
    found = wanted.join(there, on=list(keys), how="left", nulls_equal=True, maintain_order="left")["place"]
    return np.where(places >= 0, places, confirmed(found.cast(pl.Int32).fill_null(-1).to_numpy()))


def _shared_columns(then: list[str], now: list[str]) -> dict[str, str]:
    """Today's name for each earlier column that is still there, however it is cased or spaced."""
    by_key = {header_key(name): name for name in now if name not in then}
    return {name: found for name in then if (found := name if name in now else by_key.get(header_key(name)))}
