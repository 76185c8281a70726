"""An outcome as tables for people, with each record as the user wrote it."""

import numpy as np
import polars as pl

from engine.data.arrays import Ints
from engine.data.headers import unique_names
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.entities.matches import Matches
from engine.entities.outcome import Outcome


def cells(records: Records, side: int, positions: Ints) -> pl.DataFrame:
    """These records as the user wrote them, ids first."""
    table = records.tables[-side]
    columns = [column[records.rows[positions]] for column in table.cells if column.name != table.id_column]
    return named_apart([records.ids[positions].alias(table.id_column or "row"), *columns])


def pair_table(records: Records, pairs: Pairs, **first: pl.Series) -> pl.DataFrame:
    """`left_id,right_id`, the columns given, then both records' own, with those that are compared side by side."""
    left, right = (cells(records, side, at) for side, at in enumerate(records.in_file_order(pairs)))
    order = [
        (side, name) for one in records.attributes for side, names in enumerate((one.left, one.right)) for name in names
    ]
    order += [(side, name) for side, frame in enumerate((left, right)) for name in frame.columns[1:]]
    own = [
        (left, right)[side][name].alias(f"{('left', 'right')[side]}_{name}")
        for side, name in dict.fromkeys(order)
        if name in (left, right)[side].columns
    ]
    return named_apart([*records.id_frame(pairs), *(column.alias(name) for name, column in first.items()), *own])


def named_apart(columns: list[pl.Series]) -> pl.DataFrame:
    """A frame of these columns, whose names may clash."""
    names = unique_names(column.name for column in columns)
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def match_table(records: Records, matches: Matches) -> pl.DataFrame:
    return pair_table(records, matches.pairs, rule=matches.rule)


def looked_up(result: Outcome) -> pl.DataFrame:
    """The left table in its own order, a row for each match of a record, and one for a record without."""
    records, matches, alone = result.records, result.matches, unmatched(result, 0)
    left = np.concatenate([matches.pairs.a, alone])
    theirs = (
        cells(records, 1, matches.pairs.b).rename(lambda name: f"matched {name}").hstack([matches.rule.alias("rule")])
    )
    theirs = pl.concat([theirs, theirs.clear(len(alone))])
    return named_apart([*cells(records, 0, left), *theirs])[np.argsort(records.rows[left], kind="stable")]


def cluster_table(result: Outcome) -> pl.DataFrame:
    """`table,id,cluster`, and then each record's own columns."""
    tables = result.records.tables
    own = pl.concat(
        [table.cells[:, [n != table.id_column for n in table.cells.columns]] for table in tables], how="diagonal"
    )
    return named_apart([*result.cluster_frame, *own])


def unmatched(result: Outcome, side: int) -> Ints:
    records = result.records
    found = np.flatnonzero(result.alone[records.spans[side]]) + records.spans[side].start
    return np.take(found, np.argsort(records.rows[found]))
