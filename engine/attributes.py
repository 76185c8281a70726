"""An attribute is one thing that records are compared on, and the columns that hold it in each table."""

from typing import Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from engine.errors import KatmatchError
from engine.tables import Table

AttributeType = Literal["boolean", "number", "date", "word", "short_text", "medium_text", "long_text"]
"""The six types of HIF-KAT's Table 1 (text of 1, 2-5, 6-10 and more words), and dates."""


class Attribute(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    left: tuple[str, ...] = Field(min_length=1, description="Columns of the left table, joined with spaces.")
    right: tuple[str, ...] = Field(min_length=1, description="The same for the right table.")
    type: AttributeType


def attribute_values(table: Table, columns: tuple[str, ...]) -> pl.Series:
    """One attribute's text for each record of a table; null where all its columns are."""
    for column in columns:
        if column not in table.values.columns:
            raise KatmatchError(f"{table.name} has no column “{column}”, which the rules need.")
    joined = pl.concat_str([table.values[column] for column in columns], separator=" ", ignore_nulls=True)
    return pl.select(joined.replace("", None)).to_series()
