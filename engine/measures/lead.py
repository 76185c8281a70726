"""Lead: a pair's score minus that of its best rival, the next candidate of one of its records."""

import numpy as np

from engine.data.arrays import Bools, Floats, Ints
from engine.data.column import EMPTY
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.measures.catalogue import DECIMALS, Lead

_BATCH = 0.1
"""A table with under this share of the other's records is a batch: too few to supply the other's rivals."""


def lead(side: Lead, records: Records, pairs: Pairs, values: Floats, rivals: Pairs, scores: Floats) -> Floats:
    """`rivals` must hold every candidate of the pairs' records. A record with no rival has one that scores 0."""
    left, right = (
        np.asarray((values.astype(np.float64) - best).round(DECIMALS), np.float32)
        for best, _ in best_rivals(records, pairs, rivals, scores)
    )
    if side == "both":
        return np.minimum(left, right)
    usual, both = {"left": left, "right": right, "either": np.maximum(left, right)}[side], np.minimum(left, right)
    ours, theirs = (records.layout.sizes[records.layout.table_of(end)] for end in (pairs.a, pairs.b))
    # A large table's records would always lead against a batch, so the batch's own must lead as well.
    usual = np.where(ours < _BATCH * theirs, both if side == "right" else left, usual)
    return np.where(theirs < _BATCH * ours, both if side == "left" else right, usual)


def best_rivals(records: Records, pairs: Pairs, rivals: Pairs, scores: Floats) -> list[tuple[Floats, Ints]]:
    """For each pair's first record, then for its second: its best rival's score, and that rival or -1.

    Rivals are of the same table as the pair's other record. A twin of that record is no rival, being the same thing.
    """
    layout, partners = records.layout, np.concatenate([rivals.b, rivals.a])
    owners, scores = layout.facing(np.concatenate([rivals.a, rivals.b]), partners), np.tile(np.nan_to_num(scores), 2)
    size = len(layout) * len(layout.within)
    best, winner = _best(size, owners, partners, scores)
    beaten = np.flatnonzero((scores > 0) & ~_twins(records, partners, winner[owners]))
    second, runner_up = _best(size, owners[beaten], partners[beaten], scores[beaten])
    found = []
    for record, other in ((pairs.a, pairs.b), (pairs.b, pairs.a)):
        wins = _twins(records, other, winner[own := layout.facing(record, other)])
        found.append((np.where(wins, second[own], best[own]), np.where(wins, runner_up[own], winner[own])))
    return found


def _best(size: int, owners: Ints, partners: Ints, scores: Floats) -> tuple[Floats, Ints]:
    best, winner = np.zeros(size, np.float32), np.full(size, -1, np.int32)
    np.maximum.at(best, owners, scores)
    top = scores == best[owners]
    np.maximum.at(winner, owners[top], partners[top])
    return best, winner


def _twins(records: Records, ones: Ints, others: Ints) -> Bools:
    """Whether two records have the same cleaned values, but for those that one of them lacks, and most in common."""
    twins: Bools = ones == others
    at = np.flatnonzero(~twins & (others >= 0))
    shared, lacking = np.zeros((2, len(at)))
    for column in records.columns.values():
        x, y = column.slots[ones[at]], column.slots[others[at]]
        alike = (x == y) | (x == EMPTY) | (y == EMPTY)
        shared, lacking = (
            shared + column.information * ((x == y) & (x != EMPTY)),
            lacking + column.information * (x != y),
        )
        at, shared, lacking = at[alike], shared[alike], lacking[alike]
    twins[at[shared >= lacking]] = True
    return twins
