"""From a file's cells to a table: its ids, and the columns that may be evidence."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from engine.data.headers import unique_names
from engine.data.table import ReadOptions, Table
from engine.errors import KatmatchError, quoted
from engine.io.cells import read_sheet
from engine.io.values.codes import zero_padded
from engine.io.values.columns import clean_columns
from engine.schema.ids import check_ids, chosen_id_column, find_id_column, is_bookkeeping


def make_table(
    name: str,
    cells: pl.DataFrame,
    options: ReadOptions = ReadOptions(),
    *,
    notes: tuple[str, ...] = (),
    typed: Collection[str] = (),
    digits: Mapping[str, int] | None = None,
) -> Table:
    """`notes`, `typed` and `digits` come from the file's reader, as in `Sheet`."""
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
    for header, width in (digits or {}).items():
        if header != id_column and header in columns:  # Other files know an id by its number, however it is shown.
            columns[header] = zero_padded(columns[header], width)
            cells = cells.with_columns(columns[header].alias(header))

    left_out = [h for h, c in columns.items() if h != id_column and len(columns) > 1 and is_bookkeeping(h, c)]
    evidence = {header: column for header, column in columns.items() if header not in (id_column, *left_out)}
    cleaned = clean_columns(name, evidence, options, typed)
    values = pl.DataFrame({header: column for header, column in cleaned.columns.items() if column.count()})
    if not values.width:
        raise KatmatchError(
            f"{name} has nothing to compare: its columns hold only ids, or no values. Check the export."
            + "".join(f" {warning}" for warning in cleaned.warnings)
        )

    said = [*notes, f"The ids are in “{id_column}”." if id_column else "The rows are numbered from 1, as their ids."]
    if left_out:
        said.append(f"Not compared, being ids or row numbers: {quoted(left_out)}.")
    if empty := [header for header in cells.columns if header not in {id_column, *left_out, *values.columns}]:
        said.append(f"Skipped, having no values: {quoted(empty)}.")
    ids = cells[id_column] if id_column else _row_numbers(values)
    return Table(name, cells, values, ids, id_column, (*said, *cleaned.notes), cleaned.options, cleaned.warnings)


def _row_numbers(values: pl.DataFrame) -> pl.Series:
    name = unique_names([*values.columns, "row"])[-1]
    return pl.int_range(1, len(values) + 1, eager=True).cast(pl.String).alias(name)


def read_table(
    path: Path, options: ReadOptions = ReadOptions(), name: str | None = None, *, accept_damage: bool = False
) -> Table:
    """Raises `ChoiceNeeded` where the file can be read in more than one way."""
    name = name or path.name
    sheet = read_sheet(path, name, options, accept_damage)
    table = make_table(name, sheet.cells, options, notes=sheet.notes, typed=sheet.typed, digits=sheet.digits)
    return replace(table, warnings=sheet.warnings + table.warnings, damage=sheet.damage, encoding=sheet.encoding)
