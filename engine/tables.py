"""A table of records: its cells, its cleaned values and its ids."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import polars as pl

from engine.choices import Choice, quoted
from engine.errors import KatmatchError
from engine.headers import unique_names
from engine.ids import check_ids, chosen_id_column, find_id_column, is_bookkeeping
from engine.values import clean_columns
from engine.values.types import AttributeType, value_type


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    type: AttributeType
    fill_rate: float
    """The share of records that have a value, from 0 to 1."""
    distinct: int
    example: str


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices for one file. The defaults leave each to Katmatch."""

    id_column: str | None = None
    number_rows: bool = False
    sheet: str | None = None
    day_first: bool | None = None
    """For columns that do not show it themselves, like `decimal_comma`."""
    decimal_comma: bool | None = None
    encoding: str | None = None

    def choosing(self, choice: Choice) -> "ReadOptions":
        change: dict[str, Any] = {choice.field: choice.value}
        return replace(self, **change)


@dataclass(frozen=True, eq=False)
class Table:
    """Column names may be any text, so fetch columns with `frame[name]`: `pl.col` takes some names for patterns."""

    name: str
    """What messages call this table, usually its file name."""
    cells: pl.DataFrame
    """Every column as text, as the user wrote it. Empty cells are null."""
    values: pl.DataFrame
    """The columns that may be evidence, cleaned, as text: placeholders null, numbers plain, dates ISO."""
    ids: pl.Series
    """Unique text, exactly as written."""
    id_column: str | None
    """None when the rows are numbered from 1."""
    notes: tuple[str, ...] = ()
    """How the file was read, in sentences."""
    options: ReadOptions = ReadOptions()

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def lasting_options(self) -> ReadOptions:
        """How to read the next export. It may have another encoding, but must not lose its ids unnoticed."""
        return replace(self.options, id_column=self.id_column, encoding=None)

    @cached_property
    def profiles(self) -> tuple[ColumnProfile, ...]:
        """One for each column of `values`."""
        return tuple(_profile(column.name, column.alias("").drop_nulls(), len(self)) for column in self.values)


def make_table(
    name: str,
    cells: pl.DataFrame,
    options: ReadOptions = ReadOptions(),
    *,
    notes: tuple[str, ...] = (),
    typed: Collection[str] = (),
) -> Table:
    """`notes` come from the file's reader, and `typed` names the columns that the file stored as numbers."""
    if cells.is_empty():
        raise KatmatchError(f"{name} has column names but no records. Check that the export finished.")
    typed = {*typed, *(column.name for column in cells if column.dtype.is_numeric())}
    cells = pl.DataFrame([column.cast(pl.String) for column in cells])
    columns = {column.name: column.alias("") for column in cells if column.count()}

    id_column = None if options.number_rows else options.id_column
    if id_column is not None:
        id_column = chosen_id_column(name, id_column, cells)
    elif not options.number_rows:
        id_column = find_id_column(columns)
    if id_column is not None:
        check_ids(name, id_column, columns | {id_column: cells[id_column].alias("")})

    left_out = [h for h, c in columns.items() if h != id_column and len(columns) > 1 and is_bookkeeping(h, c)]
    evidence = {header: column for header, column in columns.items() if header not in (id_column, *left_out)}
    cleaned, decisions = clean_columns(name, evidence, options.day_first, options.decimal_comma, typed)
    values = pl.DataFrame({header: column for header, column in cleaned.items() if column.count()})
    if not values.width:
        raise KatmatchError(
            f"{name} has nothing to compare: its columns hold only ids, or no values. Check the export."
        )

    said = [*notes, f"The ids are in “{id_column}”." if id_column else "The rows are numbered from 1, as their ids."]
    if left_out:
        said.append(f"Not compared, being ids or row numbers: {quoted(left_out)}.")
    if empty := [header for header in cells.columns if header not in {id_column, *left_out, *values.columns}]:
        said.append(f"Skipped, having no values: {quoted(empty)}.")
    ids = cells[id_column] if id_column else _row_numbers(values)
    return Table(name, cells, values, ids, id_column, (*said, *decisions), options)


def _row_numbers(values: pl.DataFrame) -> pl.Series:
    name = unique_names([*values.columns, "row"])[-1]
    return pl.int_range(1, len(values) + 1, eager=True).cast(pl.String).alias(name)


def _profile(name: str, filled: pl.Series, rows: int) -> ColumnProfile:
    return ColumnProfile(name, value_type(filled, name), len(filled) / rows, filled.n_unique(), filled[0])
