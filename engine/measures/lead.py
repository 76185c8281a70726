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
    sizes = records.layout.sizes
    if side == "both":
        return np.minimum(left, right)
    if records.linking and sizes.min() < _BATCH * sizes.max():
        # The large table's records would always lead, so the batch's own must lead as well.
        own, other = (left, right) if sizes.argmin() == 0 else (right, left)
        return np.minimum(own, other) if side == ("right", "left")[sizes.argmin()] else own
    return {"left": left, "right": right, "either": np.maximum(left, right)}[side]


def best_rivals(records: Records, pairs: Pairs, rivals: Pairs, scores: Floats) -> list[tuple[Floats, Ints]]:
    """For each pair's first record, then for its second: its best rival's score, and that rival or -1.

    A twin of the pair's other record is no rival, being the same thing.
    """
    owners, partners = np.concatenate([rivals.a, rivals.b]), np.concatenate([rivals.b, rivals.a])
    scores = np.tile(np.nan_to_num(scores), 2)
    best, winner = _best(len(records), owners, partners, scores)
    beaten = np.flatnonzero((scores > 0) & ~_twins(records, partners, winner[owners]))
    second, runner_up = _best(len(records), owners[beaten], partners[beaten], scores[beaten])
    found = []
    for own, other in ((pairs.a, pairs.b), (pairs.b, pairs.a)):
        wins = _twins(records, other, winner[own])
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
