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
from engine.data.records import Records
from engine.data.table import ReadOptions, Table
from engine.errors import KatmatchError, quoted
from engine.io.cells import read_sheet
from engine.io.layout import Sheet
from engine.io.values.columns import Form, clean_columns, form_of
from engine.rules.document import RuleSet
from engine.schema.attribute_values import attribute_values
from engine.schema.ids import find_id_column
from engine.schema.sources import Source


@dataclass(frozen=True, eq=False)
class Queries:
    ids: pl.Series
    values: tuple[pl.Series, ...]
    """As in `Records`."""
    columns: dict[str, Column]


@dataclass(frozen=True, eq=False)
class QueryReader:
    """One record says little about how it is written, so the rules and the searched table supply the rest."""

    attributes: Sequence[Attribute]
    forms: Sequence[Form]
    """For each attribute."""
    reading: Sequence[ReadOptions]
    """For each of the rules' tables."""
    side: int
    """The place of the table whose columns a query is expected to have. Those of any other serve too."""

    @classmethod
    def of(cls, rule_set: RuleSet, searched: Records, side: int) -> "QueryReader":
        found = searched.placeholders
        attributes = [one.changed(placeholders=(*one.placeholders, *found[one.name])) for one in rule_set.attributes]
        reading = rule_set.reading or (searched.tables[0].options,) * rule_set.table_count
        return cls(attributes, [form_of(values) for values in searched.values], reading, side)

    def read(self, source: Source, log: Log = Log()) -> Queries:
        name, sheet = source.name, sheet_of(source)
        cells = sheet.cells.cast(pl.String)
        home, held = self._columns(name, cells.columns)
        forms = {header: self._form(place, own) for place, own in enumerate(held) for header in own}
        compared = {header: cells[header].alias("") for header in forms}
        cleaned = clean_columns(name, compared, self._options(source.options, home), sheet.typed, forms)
        for warning in sheet.warnings + cleaned.warnings:
            log.warn(f"{name}: {warning}")
        if lacking := [one.name for one, own in zip(self.attributes, held, strict=True) if not own]:
            log.say(f"{name} lacks columns, which count as empty: {quoted(lacking)}.")
        ids = _ids(cells, set(compared), (source.options.id_column, "query_id", self.reading[home].id_column))
        table = Table(name, cells, pl.DataFrame(cleaned.columns), ids, None, options=cleaned.options)
        written, columns = [], []
        for attribute, own in zip(self.attributes, held, strict=True):
            written.append(with_equivalents(attribute_values(table, own, attribute.type), attribute.equivalents))
            columns.append(clean_column(attribute, written[-1], np.ones(len(cells), bool)))
        values, excerpt = without_placeholders(columns, written, [known_placeholders(column) for column in columns])
        return Queries(ids, values, excerpt.columns)

    def _columns(self, name: str, headers: Sequence[str]) -> tuple[int, list[Columns]]:
        """The table whose columns these are, and the headers of each attribute. An attribute's own name serves too."""
        places = dict.fromkeys([self.side, *range(len(self.reading))])
        ways = [(place, [one.columns[place] for one in self.attributes]) for place in places]
        ways.append((self.side, [(one.name,) for one in self.attributes]))
        found = [
            (place, [tuple(filter(None, (column_named(headers, one) for one in names))) for names in way])
            for place, way in ways
        ]
        (home, held), *others = sorted(found, key=lambda way: -sum(map(len, way[1])))
        for _, way in others:
            taken = {header for own in held for header in own}
            held = [own or tuple(h for h in other if h not in taken) for own, other in zip(held, way, strict=True)]
        if not any(held):
            wanted = dict.fromkeys(header for one in self.attributes for header in one.columns[self.side] or [one.name])
            raise KatmatchError(
                f"{name} has none of the columns that the rules compare. Give at least one of "
                f"{quoted(list(wanted), 40)}; it has {quoted(list(headers), 40) or 'no columns'}."
            )
        return home, held

    def _form(self, place: int, headers: Columns) -> Form:
        if len(headers) == 1:
            return self.forms[place]
        return "numbers" if self.attributes[place].kind == "place" else "text"

    def _options(self, given: ReadOptions, home: int) -> ReadOptions:
        """If its own table never had to settle the date order or the decimal mark, another may have."""
        choices = (given, self.reading[home], *self.reading)
        day_first, decimal_comma = (
            next((choice for one in choices if (choice := getattr(one, field)) is not None), None)
            for field in ("day_first", "decimal_comma")
        )
        return replace(self.reading[home], day_first=day_first, decimal_comma=decimal_comma)


def sheet_of(source: Source) -> Sheet:
    content = source.content
    return read_sheet(content, source.name, source.options) if isinstance(content, Path) else content


def _ids(cells: pl.DataFrame, compared: set[str], names: Sequence[str | None]) -> pl.Series:
    """They only tell the answers apart, so without an id column the rows are numbered."""
    header = next(filter(None, (column_named(cells.columns, name) for name in (*names, "id") if name)), None)
    if header is None and len(compared) < cells.width:
        header = find_id_column({column.name: column.alias("") for column in cells if column.count()})
        header = None if header in compared else header
    return cells[header] if header else pl.int_range(1, len(cells) + 1, eager=True).cast(pl.String)
