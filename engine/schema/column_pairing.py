"""Lines up the columns of any number of tables, and gives each attribute a name, a type and a kind."""

from collections.abc import Iterable, Sequence
from itertools import chain, combinations

import polars as pl

from engine.data.attribute import Attribute, AttributeType, Columns, column_fields
from engine.data.headers import find_column, header_key, is_meaningless, unique_names
from engine.data.table import Table
from engine.errors import KatmatchError, quoted
from engine.io.values.dates import ISO_DATE, as_dates
from engine.io.values.text import sample, share
from engine.schema.attribute_values import attribute_values
from engine.schema.counterparts import Pair, pairs_between
from engine.schema.kinds import coordinate, guess_kind
from engine.schema.types import value_type

Group = dict[int, Columns]
"""The columns that hold one thing, by their table's place."""


def pair_columns(tables: Sequence[Table]) -> tuple[Attribute, ...]:
    """The attributes to compare records on. With one table, each column whose values differ is one."""
    if len(tables) == 1:
        values = tables[0].values
        varied = [c.name for c in values if c.head(100).n_unique() > 1 or c.n_unique() > 1]
        groups: list[Group] = [{0: (name,)} for name in varied or values.columns]
    else:
        groups = _groups(tables)
    rows = (tuple(group.get(place, ()) for place in range(len(tables))) for group in _with_places(groups))
    return make_attributes(tables, rows)


def make_attributes(tables: Sequence[Table], rows: Iterable[Sequence[Columns]]) -> tuple[Attribute, ...]:
    """The attributes that these columns form, each with a name of its own."""
    attributes = [make_attribute(tables, *row) for row in rows]
    names = unique_names(attribute.name for attribute in attributes)
    return tuple(a.model_copy(update={"name": name}) for a, name in zip(attributes, names, strict=True))


def make_attribute(tables: Sequence[Table], *row: Columns) -> Attribute:
    """The attribute that each table's columns form, named and typed. Of three or more tables, some may have none."""
    holders = [(table, columns) for table, columns in zip(tables, row, strict=False) if columns or len(tables) < 3]
    for table, columns in holders:
        if not columns:
            raise KatmatchError(f"Choose at least one column of {table.name} for each pair of columns.")
        if table.id_column in [find_column(table.cells.columns, c, table.name, "which was chosen") for c in columns]:
            raise KatmatchError(
                f"“{table.id_column}” holds the ids of {table.name}, and ids are never compared. "
                "To compare it, choose another id column or number the rows."
            )
    name = " + ".join(min((own for own in row if own), key=lambda columns: (is_meaningless(columns[0]), len(columns))))
    samples = [sample(attribute_values(table, columns), 499) for table, columns in holders]
    samples *= 2 if len(samples) == 1 else 1  # A lone table is compared with itself.
    type = _type(samples, name)
    kind = guess_kind(pl.concat(samples), tuple(chain(*row)), type)
    return Attribute(name=name, **column_fields(row), type=type, kind=kind)


def _type(samples: list[pl.Series], name: str) -> AttributeType:
    if max(share(some, ISO_DATE) for some in samples) >= 0.5:
        dated = all(some.is_empty() or share(as_dates(some, name), ISO_DATE) >= 0.5 for some in samples)
        return "date" if dated else "word"
    return value_type(pl.concat(samples), name)


def _groups(tables: Sequence[Table]) -> list[Group]:
    """Tables are paired two at a time, those with the most headers in common first, until nothing is left to join."""
    groups: list[Group] = [{place: (name,)} for place, table in enumerate(tables) for name in table.values.columns]
    keys = [set(map(header_key, table.values.columns)) for table in tables]
    for one, other in sorted(combinations(range(len(tables)), 2), key=lambda two: -len(keys[two[0]] & keys[two[1]])):
        ours, theirs = ([group for group in groups if place in group] for place in (one, other))
        if any(a.keys().isdisjoint(b) for a in ours for b in theirs):
            groups = _joined(groups, one, other, pairs_between(tables[one], tables[other]))
    groups = [group for group in groups if len(group) > 1]
    _require_all(tables, groups)
    return sorted(
        groups, key=lambda group: (first := min(group), tables[first].values.get_column_index(group[first][0]))
    )


def _joined(groups: list[Group], one: int, other: int, pairs: list[Pair]) -> list[Group]:
    """Joins the groups of each pair's columns, unless a table is in both. A whole name draws its parts together."""

    def holding(place: int, columns: Columns, among: list[Group]) -> list[Group]:
        found = [group for group in among if set(columns) & set(group.get(place, ()))]
        return sorted(found, key=lambda group: min(columns.index(name) for name in group[place] if name in columns))

    joined = groups
    for ours, theirs in pairs:
        if set(chain(*holding(one, ours, groups))).isdisjoint(chain(*holding(other, theirs, groups))):
            parts = holding(one, ours, joined) + holding(other, theirs, joined)
            joined = [*(group for group in joined if group not in parts), _union(parts)]
    return joined


def _union(groups: Sequence[Group]) -> Group:
    places = sorted(set(chain(*groups)))
    return {place: tuple(dict.fromkeys(chain(*(group.get(place, ()) for group in groups)))) for place in places}


def _require_all(tables: Sequence[Table], groups: list[Group]) -> None:
    for place, table in enumerate(tables):
        if not any(place in group for group in groups):
            other = tables[place == 0]
            raise KatmatchError(
                f"No column of {table.name} ({quoted(table.values.columns)}) resembles one of {other.name} "
                f"({quoted(other.values.columns)}){' or of another table' * (len(tables) > 2)}. Check that these are "
                "the right files, and give the columns that belong together the same name."
            )


def _with_places(groups: list[Group]) -> list[Group]:
    """A latitude and a longitude are one attribute."""
    latitudes, longitudes = (
        [at for at, group in enumerate(groups) if coordinate(group[min(group)][0]) == axis] for axis in (0, 1)
    )
    joined = dict(zip(latitudes, longitudes, strict=False))
    return [
        _union([group, groups[joined[at]]]) if at in joined else group
        for at, group in enumerate(groups)
        if at not in joined.values()
    ]
