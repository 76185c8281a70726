"""What a record said when it was labelled, and where that record is in today's table."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeGuard

import numpy as np
import polars as pl

from engine.data.arrays import Ints
from engine.data.headers import header_key
from engine.data.records import Records
from engine.data.table import Table

Snapshot = Mapping[str, str | None]
"""A record's values by column, and these entries, under names that no column has:"""
ID_COLUMN = ""
"""The column that its id came from."""
COPY = " copy"
"""Where rows are numbered, how many identical ones stood before it."""
TABLE = " table"
"""Among three or more tables, the name of its own."""
_ENTRIES = (ID_COLUMN, COPY, TABLE)


@dataclass(frozen=True)
class Change:
    column: str
    then: str | None
    now: str | None


@dataclass(frozen=True)
class Trace:
    """What became of a record."""

    position: int = -1
    """Where it is now, or -1 if it is gone. Without an id, a record that has changed is gone."""
    changes: tuple[Change, ...] = ()
    """In the columns that are compared. The others do not matter."""


def snapshots(records: Records, positions: Ints) -> list[dict[str, str | None]]:
    saved: dict[int, dict[str, str | None]] = {}
    homes = records.layout.table_of(positions)
    for home in np.unique(homes):
        table, own = records.tables[home], np.flatnonzero(homes == home)
        rows = records.rows[positions[own]]
        entries = {ID_COLUMN: table.id_column} | ({TABLE: records.names[home]} if len(records.tables) > 2 else {})
        copies = [{}] * len(own) if table.id_column else [{COPY: str(copy)} for copy in table.copy_numbers[rows]]
        for at, values, copy in zip(own.tolist(), table.values[rows].to_dicts(), copies, strict=True):
            saved[at] = values | entries | copy
    return [saved[at] for at in range(len(positions))]


def is_snapshot(saved: object) -> TypeGuard[Snapshot]:
    if not isinstance(saved, dict) or not all(isinstance(value, str | None) for value in saved.values()):
        return False
    return ID_COLUMN in saved and (saved.get(COPY) or "0").isdecimal()


def saved_values(saved: Snapshot) -> dict[str, str]:
    return {name: value for name, value in saved.items() if value and name not in _ENTRIES}


def trace_records(
    records: Records, sides: Sequence[int], references: Sequence[str], saved: Sequence[Snapshot]
) -> list[Trace]:
    """A record is found by its id. If ids mean something else now, or are row numbers, it is found by its values.

    Its table is the one that its snapshot names, or else the first or the second by its side of the pair.
    """
    named = {
        table.options.name or name: at
        for at, (table, name) in enumerate(zip(records.tables, records.names, strict=True))
    }
    layouts: dict[tuple[int, tuple[str | None, ...]], list[int]] = defaultdict(list)
    for i, (side, one) in enumerate(zip(sides, saved, strict=True)):
        home = named.get(one[TABLE] or "", -1) if TABLE in one else min(side, len(records.tables) - 1)
        layouts[home, (one[ID_COLUMN], *one)].append(i)
    traces: dict[int, Trace] = {}
    for (home, _), group in layouts.items():
        own, ids = [saved[i] for i in group], [own_id(references[i], saved[i]) for i in group]
        if home >= 0 and (comparison := _compare_columns(records, home, own)).known:
            places, by_id = (
                records.positions_in(home, pl.Series(ids, dtype=pl.String)),
                _has_ids(records.tables[home], own[0]),
            )
            found = _by_id(comparison, places, own) if by_id else _by_values(comparison, places, own, ids)
            traces.update(zip(group, found, strict=True))
    return [traces.get(i, Trace()) for i in range(len(saved))]


def own_id(reference: str, saved: Snapshot) -> str:
    """Without the name of its table."""
    return reference.removeprefix(f"{saved[TABLE]}:") if TABLE in saved else reference


def _has_ids(table: Table, saved: Snapshot) -> bool:
    then, now = saved[ID_COLUMN], table.id_column
    return then is not None and now is not None and header_key(then) == header_key(now)


@dataclass(frozen=True, eq=False)
class _Columns:
    """Today's table, set against the columns of some snapshots."""

    records: Records
    table: int
    values: dict[str, pl.Series]
    earlier: dict[str, str]
    """For each of today's columns that the snapshots have, what they call it."""
    compared: list[str]
    gone: list[str]
    """The snapshots' columns that held a value, and have no successor."""

    @property
    def known(self) -> list[str]:
        return [name for name in self.compared if name in self.earlier]

    def at(self, positions: Ints) -> list[dict[str, str | None]]:
        rows = self.records.rows[positions.clip(self.records.spans[self.table].start)]
        columns = (column[rows].to_list() for column in self.values.values())
        return [dict(zip(self.values, row, strict=True)) for row in zip(*columns, strict=True)]

    def changes(self, saved: Snapshot, now: Snapshot) -> tuple[Change, ...]:
        """A new column is no change, unless one has gone too: then a value may have changed under a new header."""
        lost = any(saved[name] for name in self.gone)
        then = {name: saved[self.earlier[name]] for name in self.known}
        return tuple(
            Change(name, then.get(name), now[name])
            for name in self.compared
            if (then[name] != now[name] if name in then else lost)
        )


def _compare_columns(records: Records, home: int, saved: list[Snapshot]) -> _Columns:
    table = records.tables[home]
    values = {column.name: column for column in table.values}
    values |= {table.id_column: table.ids} if table.id_column else {}
    wanted = [name for one in records.attributes for name in one.columns[home]]
    compared = list(dict.fromkeys(_namesake(name, list(values)) or name for name in wanted))
    values |= {name: pl.Series(dtype=pl.String).clear(len(table)) for name in compared if name not in values}

    before = [name for name in saved[0] if name not in _ENTRIES]
    earlier = {name: found for name in values if (found := _namesake(name, before))}
    gone = []
    for old in (name for name in before if name not in earlier.values()):
        if len(held := pl.Series([one[old] for one in saved], dtype=pl.String).drop_nulls()):
            # A renamed column is known by its values.
            kept = {new: held.is_in(values[new].implode()).sum() for new in values if new not in earlier}
            if kept and 2 * kept[new := max(kept, key=kept.__getitem__)] >= len(held):
                earlier[new] = old
            else:
                gone.append(old)
    return _Columns(records, home, values, earlier, compared, gone)


def _namesake(name: str, names: list[str]) -> str | None:
    """However it is cased or spaced."""
    return name if name in names else next((one for one in names if header_key(one) == header_key(name)), None)


def _by_id(columns: _Columns, places: Ints, saved: list[Snapshot]) -> list[Trace]:
    return [
        Trace(place, columns.changes(one, now)) if place >= 0 else Trace()
        for place, one, now in zip(places.tolist(), saved, columns.at(places), strict=True)
    ]


def _by_values(columns: _Columns, places: Ints, saved: list[Snapshot], ids: list[str]) -> list[Trace]:
    """Of the records with the same compared values, the most alike in the others. Identical rows keep their order."""
    records, found = columns.records, np.full(len(saved), -1)
    copies = records.tables[columns.table].copy_numbers[records.rows[places]]
    for i, (one, now) in enumerate(zip(saved, columns.at(places), strict=True)):
        same = all(one[then] == now[name] for name, then in columns.earlier.items())
        if same and not columns.gone and one.get(COPY) in (None, str(copies[i])):
            found[i] = places[i]
    for keys in (list(columns.earlier), columns.known):
        if len(moved := np.flatnonzero(found < 0)):
            alike = _most_alike(columns, keys, [saved[i] for i in moved])
            turns = _copy_numbers(saved, ids)
            for at, twins in alike.items():
                if len(twins) == 1 or not columns.gone:  # A column that has gone may have told them apart.
                    found[moved[at]] = twins[min(turns[moved[at]], len(twins) - 1)]
    return [Trace() if trace.changes else trace for trace in _by_id(columns, found, saved)]


def _copy_numbers(saved: list[Snapshot], ids: list[str]) -> list[int]:
    """Where a snapshot does not say which copy it was, different ids stand for different copies."""
    seen, numbers = Counter[object](), dict[object, int]()
    names = [(tuple(one.values()), id) for one, id in zip(saved, ids, strict=True)]
    for content, id in dict.fromkeys(names):
        numbers[content, id] = seen[content]
        seen[content] += 1
    return [int(one.get(COPY) or numbers[name]) for one, name in zip(saved, names, strict=True)]


def _most_alike(columns: _Columns, keys: list[str], saved: list[Snapshot]) -> dict[int, list[int]]:
    """For each snapshot's place in the list, the records that agree in `keys` and in the most other columns."""
    records, span = columns.records, columns.records.spans[columns.table]
    names = {name: str(number) for number, name in enumerate(columns.earlier)}
    there = pl.DataFrame({key: columns.values[name][records.rows[span]] for name, key in names.items()})
    there = there.with_row_index("place", span.start).with_columns(row=records.rows[span])
    wanted = pl.DataFrame(
        [pl.Series(key, [one[columns.earlier[name]] for one in saved], pl.String) for name, key in names.items()]
    ).with_row_index("at")
    on = [names[name] for name in keys]
    there = there.join(wanted, on=on, how="semi", nulls_equal=True).group_by(*names.values()).agg("place", "row")
    others = [pl.col(key).eq_missing(pl.col(f"{key}_right")) for key in names.values() if key not in on]
    pairs = wanted.join(there, on=on, nulls_equal=True).with_columns(agreeing=pl.sum_horizontal(0, *others))
    best = pairs.filter(pl.col("agreeing") == pl.col("agreeing").max().over("at")).select("at", "place", "row")
    return dict(best.explode("place", "row").group_by("at").agg(pl.col("place").sort_by("row")).iter_rows())
