"""An attribute's text in one table."""

import polars as pl

from engine.data.attribute import AttributeType
from engine.data.headers import find_column
from engine.data.table import Table
from engine.io.values.columns import clean_columns
from engine.io.values.dates import as_dates


def attribute_values(table: Table, columns: tuple[str, ...], type: AttributeType | None = None) -> pl.Series:
    """One attribute's text for each record of a table; null where all its columns are, or if it has none.

    Given the attribute's type, it also converts what only the other table explains: 45322 as a date, 1 as true.
    """
    if not columns:
        return pl.Series("value", dtype=pl.String).clear(len(table))
    values = joined([_column(table, column) for column in columns])
    if type == "date":
        values = as_dates(values, columns[0], table.options)
    elif type == "boolean":
        values = values.replace({"1": "true", "0": "false"})
    return values.alias("value")


def joined(columns: list[pl.Series]) -> pl.Series:
    parts = [column.alias(str(n)) for n, column in enumerate(columns)]
    if len(parts) == 1:
        return parts[0]
    return pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True).replace("", None)).to_series()


def _column(table: Table, wanted: str) -> pl.Series:
    header = find_column(table.cells.columns, wanted, table.name, "which the rules need")
    if header in table.values.columns:
        return table.values[header]
    # The rules name a column that this file leaves empty, or in which it happens to look like an id.
    return clean_columns(table.name, {header: table.cells[header]}, table.options).columns[header]
