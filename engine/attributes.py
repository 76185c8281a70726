"""An attribute is one thing that records are compared on, and the columns that hold it in each table."""

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from engine.headers import find_column
from engine.tables import Table
from engine.values import clean_columns
from engine.values.dates import as_dates
from engine.values.types import AttributeType

__all__ = ["Attribute", "AttributeType", "attribute_values"]


class Attribute(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    left: tuple[str, ...] = Field(min_length=1, description="Columns of the left table, joined with spaces.")
    right: tuple[str, ...] = Field(min_length=1, description="The same for the right table.")
    type: AttributeType


def attribute_values(table: Table, columns: tuple[str, ...], type: AttributeType | None = None) -> pl.Series:
    """One attribute's text for each record of a table; null where all its columns are.

    Given the attribute's type, it also converts what only the other table explains: 45322 as a date, 1 as true.
    """
    parts = [_column(table, column).alias(str(n)) for n, column in enumerate(columns)]
    values = parts[0]
    if len(parts) > 1:
        values = pl.select(pl.concat_str(parts, separator=" ", ignore_nulls=True).replace("", None)).to_series()
    if type == "date":
        values = as_dates(values, columns[0])
    elif type == "boolean":
        values = values.replace({"1": "true", "0": "false"})
    return values.alias("value")


def _column(table: Table, wanted: str) -> pl.Series:
    header = find_column(table.cells.columns, wanted, table.name, "which the rules need")
    if header in table.values.columns:
        return table.values[header]
    # The rules name a column that this file leaves empty, or in which it happens to look like an id.
    return clean_columns(table.name, {header: table.cells[header]})[0][header]
