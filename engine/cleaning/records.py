"""Lines up the tables' records by attribute."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from engine.cleaning.placeholders import find_placeholders
from engine.cleaning.values import cleaned, with_equivalents
from engine.data.arrays import Bools, Ints, run_starts
from engine.data.attribute import Attribute
from engine.data.batches import in_parallel
from engine.data.column import EMPTY, Column
from engine.data.excerpt import Excerpt, make_fields, whole_field
from engine.data.fields import Field
from engine.data.records import Records
from engine.data.stages import splittable
from engine.data.table import Table
from engine.data.tokens import numbered
from engine.schema.attribute_values import attribute_values

MOST_KEPT = 20


@splittable
def line_up(tables: Sequence[Table], attributes: Sequence[Attribute]) -> Records:
    """The records of these tables, with each attribute's text."""
    sides = in_parallel(lambda side: side_values(tables[side], side, attributes), range(len(tables)))
    rows, firsts = zip(*in_parallel(in_order, sides), strict=True)

    def written_as(n: int) -> pl.Series:
        values = pl.concat([side.to_series(n)[own] for side, own in zip(sides, rows, strict=True)], rechunk=True)
        return with_equivalents(values, attributes[n].equivalents)

    first, written = np.concatenate(firsts), in_parallel(written_as, range(len(attributes)))
    originals = np.maximum.accumulate(np.where(first, np.arange(len(first), dtype=np.int32), 0))
    columns = in_parallel(lambda n: clean_column(attributes[n], written[n], first), range(len(attributes)))
    stock = find_placeholders(columns, np.flatnonzero(first))
    found = dict(zip((one.name for one in attributes), map(_spellings, columns, written, stock), strict=True))
    values, excerpt = without_placeholders(columns, written, stock)
    return Records(tuple(tables), tuple(attributes), values, np.concatenate(rows), originals, excerpt, found)


def clean_column(attribute: Attribute, values: pl.Series, counted: Bools) -> Column:
    """Each distinct value is cleaned once. Only the `counted` records add to a value's uses."""
    written, places = numbered(pl.concat([pl.Series(values.name, [""]), values.fill_null("")], rechunk=True))
    texts, slots = numbered(cleaned(written, attribute.kind))
    slots = slots.take(places[1:])
    return Column(attribute, slots, texts, np.bincount(slots[counted], minlength=len(texts)).astype(np.int32))


def without_placeholders(
    columns: Sequence[Column], written: Sequence[pl.Series], stock: Sequence[Ints]
) -> tuple[tuple[pl.Series, ...], Excerpt]:
    """The values and what measures read of them, with the values in the `stock` slots made empty."""
    kept, values = {}, {}
    for column, texts, slots in zip(columns, written, stock, strict=True):
        name = column.attribute.name
        kept[name], values[name] = column, texts
        if len(slots):
            blank, uses = np.isin(column.slots, slots), column.uses.copy()
            uses[slots] = 0
            kept[name] = replace(column, slots=np.where(blank, EMPTY, column.slots), uses=uses)
            values[name] = texts.clone().scatter(np.flatnonzero(blank), None)

    def split() -> tuple[dict[str, Field], Field]:
        fields = make_fields(values)
        return fields, whole_field(list(fields.values()))

    return tuple(values.values()), Excerpt(kept, split)


def _spellings(column: Column, written: pl.Series, slots: Ints) -> dict[str, int]:
    """One spelling of each of these values, with how many records hold it."""
    holders = np.flatnonzero(np.isin(column.slots, slots))
    _, first, counts = np.unique(column.slots[holders], return_index=True, return_counts=True)
    return dict(sorted(zip(written[holders[first]], counts.tolist(), strict=True), key=lambda item: -item[1]))


def keeping_placeholders(records: Records) -> tuple[Attribute, ...]:
    """The attributes with the placeholders that were found, which a later, smaller batch might not give away."""
    return tuple(
        one.changed(placeholders=tuple(dict.fromkeys([*one.placeholders, *records.placeholders[one.name]]))[:MOST_KEPT])
        for one in records.attributes
    )


def with_placeholders(
    tables: Sequence[Table], attributes: Sequence[Attribute], but: Sequence[Attribute] = ()
) -> tuple[Attribute, ...]:
    """`keeping_placeholders` for attributes that are not yet lined up. Those of `but` stay as they are."""
    if set(attributes) <= set(but):
        return tuple(attributes)
    kept = keeping_placeholders(line_up(tables, attributes))
    return tuple(old if old in but else new for old, new in zip(attributes, kept, strict=True))


def in_order(records: pl.DataFrame) -> tuple[Ints, Bools]:
    """The rows, sorted by every column and then by number, and whether each is the first of its copies.

    A column is read only for the records that are still tied, and its distinct values are sorted once.
    """
    rows, first = np.arange(len(records)), np.arange(len(records)) == 0
    tied = np.arange(len(records))
    for column in records:
        if len(tied):
            distinct, places = numbered(column[rows[tied]].fill_null(""))
            keys = np.cumsum(first[tied]) << 32 | distinct.rank("ordinal").to_numpy().take(places)
            order = np.argsort(keys)
            rows[tied], first[tied[run_starts(keys[order])]] = rows[tied[order]], True
            tied = np.flatnonzero(~(first & np.append(first[1:], True)))
    rows[tied] = rows[tied[np.lexsort((rows[tied], np.cumsum(first[tied])))]]
    return rows.astype(np.uint32), first


def side_values(table: Table, side: int, attributes: Sequence[Attribute]) -> pl.DataFrame:
    """The text for each attribute of the table at this place, in columns named by the attribute's place."""
    columns = (attribute_values(table, one.columns[side], one.type) for one in attributes)
    return pl.DataFrame({str(place): column for place, column in enumerate(columns)})
