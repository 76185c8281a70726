"""A summary of each column, for people to check."""

from dataclasses import dataclass

import polars as pl

from engine.data.attribute import AttributeType, Kind
from engine.data.table import Table
from engine.schema.kinds import guess_kind
from engine.schema.types import value_type


@dataclass(frozen=True)
class ColumnProfile:
    name: str
    type: AttributeType
    kind: Kind
    fill_rate: float
    """The share of records that have a value, from 0 to 1."""
    distinct: int
    example: str


def profiles(table: Table) -> tuple[ColumnProfile, ...]:
    """One for each column of the table's `values`."""
    return tuple(_profile(column.name, column.alias("").drop_nulls(), len(table)) for column in table.values)


def _profile(name: str, filled: pl.Series, rows: int) -> ColumnProfile:
    type = value_type(filled, name)
    return ColumnProfile(
        name, type, guess_kind(filled, (name,), type), len(filled) / rows, filled.n_unique(), filled[0]
    )
