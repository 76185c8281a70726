"""Lines up the tables' records by attribute."""

from collections.abc import Sequence

import polars as pl

from engine.data.attribute import Attribute
from engine.data.batches import in_parallel
from engine.data.records import Records
from engine.data.table import Table
from engine.schema.attribute_values import attribute_values


def line_up(tables: Sequence[Table], attributes: Sequence[Attribute]) -> Records:
    """The records of these tables, with each attribute's text."""

    def sorted_side(side: int) -> pl.DataFrame:
        return in_order(side_values(tables[side], side, attributes).with_row_index("row"))

    both = pl.concat(in_parallel(sorted_side, range(len(tables))), rechunk=True)
    return Records(tuple(tables), tuple(attributes), tuple(both.drop("row").iter_columns()), both["row"].to_numpy())


def in_order(records: pl.DataFrame) -> pl.DataFrame:
    """Sorted by the columns of `side_values`, and then by `row`."""
    return records.sort(*(name for name in records.columns if name.isdigit()), "row")


def side_values(table: Table, side: int, attributes: Sequence[Attribute]) -> pl.DataFrame:
    """The left (0) or right (1) table's text for each attribute, in columns named by the attribute's place."""
    columns = (attribute_values(table, (one.left, one.right)[side], one.type) for one in attributes)
    return pl.DataFrame({str(place): column for place, column in enumerate(columns)})
