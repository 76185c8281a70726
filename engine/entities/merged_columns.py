"""The columns of the merged list: the compared ones, lined up as the rules say, and all others by their names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.cleaning.placeholders import find_placeholders
from engine.cleaning.records import clean_column, without_placeholders
from engine.data.arrays import Ints
from engine.data.attribute import Attribute
from engine.data.batches import in_parallel, once
from engine.data.column import Column
from engine.data.headers import column_named, header_key, unique_names
from engine.data.records import Records
from engine.schema.attribute_values import attribute_values, joined
from engine.schema.kinds import guess_kind
from engine.schema.types import value_type

Headers = tuple[tuple[str, ...], ...]
"""For each table, its own columns that hold one thing. It may have none."""


@dataclass(frozen=True, eq=False)
class MergedColumn:
    """Its arrays have a place for each record."""

    cleaned: Column
    values: pl.Series
    """As they are compared. Placeholders are null."""
    written: tuple[pl.Series, ...]
    """As the user wrote them. Columns that belong together, such as a latitude and a longitude, share one source."""

    @property
    def name(self) -> str:
        return self.cleaned.attribute.name

    @once
    def lone_words(self) -> Ints:
        """For each cleaned value, how many of its words no other value has. Such a word is often a typo."""
        words = self.cleaned.texts.str.split(" ")
        each = words.explode(empty_as_null=False)
        lone = (each.hash().is_unique() & ~each.str.contains("[0-9]")).to_numpy()
        return np.bincount(np.repeat(np.arange(len(words)), words.list.len().to_numpy())[lone], minlength=len(words))

    @property
    def is_date(self) -> bool:
        return self.cleaned.attribute.kind == "date"


def merged_columns(records: Records) -> list[MergedColumn]:
    """In the order of the files. Each table's id is left out."""
    compared = [_headers(records, attribute) for attribute in records.attributes]
    others = _uncompared(records, compared)
    names = unique_names([*records.columns, *(next(filter(None, own))[0] for own in others)])[len(compared) :]
    values, cleaned = _cleaned(records, names, others)
    headers, cleaned = [*compared, *others], [*records.columns.values(), *cleaned]
    columns = [
        MergedColumn(column, own, _written(records, column.attribute.name, held))
        for column, own, held in zip(cleaned, (*records.values, *values), headers, strict=True)
    ]

    def first_seen(place: int) -> tuple[int, int]:
        table, own = next((n, own) for n, own in enumerate(headers[place]) if own)
        return table, records.tables[table].cells.columns.index(own[0])

    return [columns[place] for place in sorted(range(len(columns)), key=first_seen)]


def _headers(records: Records, attribute: Attribute) -> Headers:
    return tuple(
        tuple(column_named(table.cells.columns, name) or name for name in attribute.columns[place])
        for place, table in enumerate(records.tables)
    )


def _uncompared(records: Records, compared: Sequence[Headers]) -> list[Headers]:
    found: dict[str, list[tuple[str, ...]]] = {}
    for place, table in enumerate(records.tables):
        taken = {table.id_column, *(name for headers in compared for name in headers[place])}
        own = [name for name in table.cells.columns if name not in taken]
        for key, name in zip(unique_names(map(header_key, own)), own, strict=True):
            found.setdefault(key, [()] * len(records.tables))[place] = (name,)
    return [tuple(headers) for headers in found.values()]


def _cleaned(
    records: Records, names: Sequence[str], others: Sequence[Headers]
) -> tuple[Sequence[pl.Series], list[Column]]:
    """Columns that no rule compares have kinds and placeholders all the same."""
    counted = records.originals == np.arange(len(records))

    def clean(place: int) -> tuple[pl.Series, Column]:
        name, tables = names[place], zip(records.tables, others[place], strict=True)
        values = _by_record(records, [attribute_values(table, own) for table, own in tables])
        type = value_type(values, name)
        attribute = Attribute(name=name, left=(name,), right=(name,), type=type, kind=guess_kind(values, (name,), type))
        return values, clean_column(attribute, values, counted)

    if not names:
        return (), []
    values, columns = zip(*in_parallel(clean, range(len(names))), strict=True)
    stock = find_placeholders([*columns, *records.columns.values()], records.distinct)[: len(columns)]
    kept, excerpt = without_placeholders(columns, values, stock)
    return kept, list(excerpt.columns.values())


def _written(records: Records, name: str, headers: Headers) -> tuple[pl.Series, ...]:
    """Several columns stay apart if every table has as many. Otherwise each table's are joined with spaces."""
    cells = [[table.cells[one].alias("") for one in own] for table, own in zip(records.tables, headers, strict=True)]
    first = next(filter(None, headers))
    if len(first) > 1 and all(len(own) in (0, len(first)) for own in headers):
        return tuple(
            _by_record(records, [own[n] if own else None for own in cells]).alias(one) for n, one in enumerate(first)
        )
    return (_by_record(records, [joined(own) if own else None for own in cells]).alias(name),)


def _by_record(records: Records, columns: Sequence[pl.Series | None]) -> pl.Series:
    """From each table's column, if it has one, in the order of its file."""
    rows = [records.rows[span] for span in records.spans]
    return pl.concat(
        [
            (pl.Series(dtype=pl.String).clear(len(own)) if column is None else column[own]).alias("")
            for column, own in zip(columns, rows, strict=True)
        ],
        rechunk=True,
    )
