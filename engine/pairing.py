"""Pairs up the columns of two tables and gives each pair a type."""

import polars as pl

from engine.attributes import Attribute, AttributeType, attribute_values
from engine.tables import Table


def pair_columns(left: Table, right: Table | None) -> tuple[Attribute, ...]:
    """The attributes to compare records on. With one table, each useful column is one."""
    shared = [c for c in left.values.columns if c in (right or left).values.columns]
    return tuple(make_attribute(left, right, (c,), (c,)) for c in shared)


def make_attribute(
    left: Table, right: Table | None, left_columns: tuple[str, ...], right_columns: tuple[str, ...]
) -> Attribute:
    """The attribute that these columns form, named and typed."""
    values = pl.concat([attribute_values(left, left_columns), attribute_values(right or left, right_columns)])
    return Attribute(name=" + ".join(left_columns), left=left_columns, right=right_columns, type=_type(values))


def _type(values: pl.Series) -> AttributeType:
    values = values.drop_nulls()
    if values.str.contains(r"^\d{4}-\d\d-\d\d").sum() > 0.8 * len(values):
        return "date"
    if values.cast(pl.Float64, strict=False).count() > 0.9 * len(values):
        return "number"
    if values.n_unique() <= 2:
        return "boolean"
    words = values.str.count_matches(r"\S+").sum() / len(values)
    return "word" if words < 1.5 else "short_text" if words <= 5 else "medium_text" if words <= 10 else "long_text"
