"""An outcome as tables for people, with each record as the user wrote it."""

from itertools import chain

import numpy as np
import polars as pl

from engine.data.arrays import Ints
from engine.data.headers import find_column, named_apart
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.entities.master_list import MasterList
from engine.entities.matches import Matches
from engine.entities.outcome import Outcome
from engine.schema.attribute_values import joined


def cells(records: Records, table: int, positions: Ints) -> pl.DataFrame:
    """These records of one table as the user wrote them, ids first."""
    own = records.tables[table]
    columns = [column[records.rows[positions]] for column in own.cells if column.name != own.id_column]
    return named_apart([records.ids[positions].alias(own.id_column or "row"), *columns])


def lined_up(records: Records, positions: Ints) -> pl.DataFrame:
    """These records of any tables as written, without ids: a column for each attribute, then their other columns."""
    homes, parts = records.layout.table_of(positions), []
    for home, table in enumerate(records.tables):
        own = table.cells[records.rows[positions[homes == home]]]
        named = {
            one.name: [find_column(own.columns, name, table.name, "which the rules need") for name in one.columns[home]]
            for one in records.attributes
        }
        used, empty = {table.id_column, *chain(*named.values())}, pl.Series(dtype=pl.String).clear(len(own))
        compared = [joined([empty, *(own[name] for name in names)]).alias(one) for one, names in named.items()]
        parts.append(named_apart([*compared, *(column for column in own if column.name not in used)]))
    return pl.concat(parts, how="diagonal")[np.argsort(np.argsort(homes, kind="stable"))]


def written(records: Records, positions: Ints, side: int) -> pl.DataFrame:
    """The records on the left (0) or right (1) of some pairs, ids first. Those of three or more tables are lined up."""
    if len(records.tables) > 2:
        return named_apart([records.references[positions], *lined_up(records, positions)])
    return cells(records, side * records.linking, positions)


def pair_table(records: Records, pairs: Pairs, **first: pl.Series) -> pl.DataFrame:
    """`left_id,right_id`, the columns given, then both records' own, with those that are compared side by side."""
    frames = [written(records, at, side)[:, 1:] for side, at in enumerate(records.in_file_order(pairs))]
    compared = [((one.name,),) * 2 if one.further else one.columns for one in records.attributes]
    order = [
        (side, name)
        for one in (*compared, [frame.columns for frame in frames])
        for side in (0, 1)
        for name in one[side]
    ]
    own = [
        frames[side][name].alias(f"{('left', 'right')[side]}_{name}")
        for side, name in dict.fromkeys(order)
        if name in frames[side].columns
    ]
    return named_apart([*records.id_frame(pairs), *(column.alias(name) for name, column in first.items()), *own])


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


def cluster_table(result: MasterList) -> pl.DataFrame:
    """`table,id,cluster`, and then each record's own columns."""
    tables = result.records.tables
    own = pl.concat(
        [table.cells[:, [n != table.id_column for n in table.cells.columns]] for table in tables], how="diagonal"
    )
    return named_apart([*result.cluster_frame, *own])


def unmatched(result: Outcome, side: int) -> Ints:
    """In the order of the files. Only a link has two sides."""
    span = result.records.sides[side]
    found = np.flatnonzero(result.alone[span]) + span.start
    return np.take(found, np.argsort(result.records.file_places[found]))
