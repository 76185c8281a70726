"""Records that are to be looked up, cleaned as a batch would clean them. They may lack any of the columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from engine.cleaning.placeholders import known_placeholders
from engine.cleaning.records import clean_column, without_placeholders
from engine.cleaning.values import with_equivalents
from engine.data.attribute import Attribute, Columns
from engine.data.column import Column
from engine.data.headers import column_named
from engine.data.log import Log
from engine.data.table import ReadOptions, Table
from engine.errors import KatmatchError, quoted
from engine.io.cells import read_sheet
from engine.io.values.columns import clean_columns
from engine.schema.attribute_values import attribute_values
from engine.schema.ids import find_id_column
from engine.schema.sources import Source


@dataclass(frozen=True, eq=False)
class Queries:
    ids: pl.Series
    values: tuple[pl.Series, ...]
    """As in `Records`."""
    columns: dict[str, Column]


def read_queries(
    source: Source, attributes: Sequence[Attribute], reading: Sequence[ReadOptions], side: int, log: Log
) -> Queries:
    """They may have the columns of any of the rules' tables, and are read as that one is: on a tie, that at `side`."""
    name, content = source.name, source.content
    sheet = read_sheet(content, name, source.options) if isinstance(content, Path) else content
    cells = sheet.cells.cast(pl.String)
    home, held = _columns(cells.columns, attributes, side, len(reading))
    if not any(held):
        wanted = list(dict.fromkeys(column for one in attributes for column in one.columns[side] or [one.name]))
        raise KatmatchError(
            f"{name} has none of the columns that the rules compare. Give at least one of {quoted(wanted, 40)}; "
            f"it has {quoted(cells.columns, 40) or 'no columns'}."
        )
    compared = {header: cells[header].alias("") for headers in held for header in headers}
    cleaned = clean_columns(
        name, compared, _completed(reading[home], (source.options, reading[home], *reading)), sheet.typed
    )
    ids = _ids(cells, set(compared), (source.options.id_column, "query_id", reading[home].id_column))
    table = Table(name, cells, pl.DataFrame(cleaned.columns), ids, None, options=cleaned.options)
    written = [
        with_equivalents(attribute_values(table, own, one.type), one.equivalents)
        for one, own in zip(attributes, held, strict=True)
    ]
    columns = [clean_column(*both, np.ones(len(cells), bool)) for both in zip(attributes, written, strict=True)]
    values, excerpt = without_placeholders(columns, written, [known_placeholders(column) for column in columns])
    for warning in sheet.warnings + cleaned.warnings:
        log.warn(f"{name}: {warning}")
    if lacking := [one.name for one, own in zip(attributes, held, strict=True) if not own]:
        log.say(f"{name} has no column for {quoted(lacking)}, which count as empty.")
    return Queries(ids, values, excerpt.columns)


def _columns(
    headers: Sequence[str], attributes: Sequence[Attribute], side: int, tables: int
) -> tuple[int, list[Columns]]:
    """The table whose columns these are, and the headers of each attribute. An attribute's own name serves too."""
    ways = [(place, [one.columns[place] for one in attributes]) for place in dict.fromkeys([side, *range(tables)])]
    ways.append((side, [(one.name,) for one in attributes]))
    found = [
        (place, [tuple(filter(None, (column_named(headers, name) for name in names))) for names in way])
        for place, way in ways
    ]
    (home, held), *others = sorted(found, key=lambda way: -sum(map(len, way[1])))
    for _, way in others:
        taken = {header for own in held for header in own}
        held = [own or tuple(one for one in other if one not in taken) for own, other in zip(held, way, strict=True)]
    return home, held


def _completed(own: ReadOptions, choices: Sequence[ReadOptions]) -> ReadOptions:
    """One record seldom shows its date order or decimal mark, so each is the first that these `choices` give."""
    day_first, decimal_comma = (
        next((choice for one in choices if (choice := getattr(one, field)) is not None), None)
        for field in ("day_first", "decimal_comma")
    )
    return replace(own, day_first=day_first, decimal_comma=decimal_comma)


def _ids(cells: pl.DataFrame, compared: set[str], names: Sequence[str | None]) -> pl.Series:
    """They only tell the answers apart, so without an id column the rows are numbered."""
    named = (column_named(cells.columns, name) for name in names if name)
    others = {column.name: column.alias("") for column in cells if column.name not in compared and column.count()}
    header = next(filter(None, named), None) or (find_id_column(others) if others and len(cells) > 1 else None)
    header = header or column_named(list(others), "id")
    return cells[header] if header else pl.int_range(1, len(cells) + 1, eager=True).cast(pl.String)
