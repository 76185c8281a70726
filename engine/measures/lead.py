"""Lead: a pair's score minus that of its best rival, the next candidate of one of its records."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.data.arrays import Bools, Floats, Ints
from engine.data.batches import slices
from engine.data.column import EMPTY
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.measures.catalogue import DECIMALS, Measure

_BATCH = 0.1
"""A table with under this share of the other's records is a batch: too few to supply the other's rivals."""
UNSEEN_RIVAL = 0.08
"""Those are taken to be as good as the batch record's own best rival, and by a text's likeness this much better."""
_AT_ONCE = 500_000
"""Pairs are taken so many at a time, since there may be dozens for each record."""


def is_batch(size: Ints, other: Ints) -> Bools:
    return size < _BATCH * other


def lead(measure: Measure, records: Records, pairs: Pairs, values: Floats, rivals: Pairs, scores: Floats) -> Floats:
    """`rivals` must hold every candidate of the pairs' records. A record with no rival has one that scores 0."""
    leaders = _Leaders.of(records, rivals, scores)
    return np.concatenate([_lead(measure, leaders, pairs[some], values[some]) for some in slices(len(pairs), _AT_ONCE)])


def _lead(measure: Measure, leaders: "_Leaders", pairs: Pairs, values: Floats) -> Floats:
    layout, doubt = leaders.records.layout, UNSEEN_RIVAL * (measure.metric.unit == "share")
    left, right = (values.astype(np.float64) - best for best, _ in leaders.against(pairs))
    ours, theirs = (layout.sizes[layout.table_of(end)] for end in (pairs.a, pairs.b))
    right = np.where(is_batch(ours, theirs), np.minimum(right, left - doubt), right)
    left = np.where(is_batch(theirs, ours), np.minimum(left, right - doubt), left)
    sides = {"left": left, "right": right, "both": np.minimum(left, right), "either": np.maximum(left, right)}
    return np.asarray(sides[str(measure.lead)].round(DECIMALS), np.float32)


def behind_best(pairs: Pairs, scores: Floats) -> tuple[Floats, Floats]:
    """By how much each pair falls short of the best of these pairs that its first record has, and its second."""
    best = np.full(int(pairs.b.max(initial=0)) + 1, -np.inf, scores.dtype)
    for end in (pairs.a, pairs.b):
        np.maximum.at(best, end, scores)
    return best[pairs.a] - scores, best[pairs.b] - scores


def best_rivals(records: Records, pairs: Pairs, rivals: Pairs, scores: Floats) -> list[tuple[Floats, Ints]]:
    """For each pair's first record, then for its second: its best rival's score, and that rival or -1.

    Rivals are of the same table as the pair's other record. A twin of that record is no rival, being the same thing.
    """
    return _Leaders.of(records, rivals, scores).against(pairs)


@dataclass(frozen=True, eq=False)
class _Leaders:
    """Each record's best candidate, and the best that is no twin of it. A number holds a score, and then a partner."""

    records: Records
    first: Ints
    second: Ints

    @classmethod
    def of(cls, records: Records, rivals: Pairs, scores: Floats) -> "_Leaders":
        layout = records.layout

        def entrants() -> Iterator[tuple[Ints, Ints]]:
            for some in slices(len(rivals), _AT_ONCE):
                # The bits of scores that are not negative sort as the scores do. Adding 0 rids them of -0.
                high = (np.nan_to_num(scores[some]).astype(np.float32) + 0).view(np.int32).astype(np.int64) << 32
                for record, partner in ((rivals.a[some], rivals.b[some]), (rivals.b[some], rivals.a[some])):
                    yield layout.facing(record, partner), high | partner

        first, second = np.full((2, len(layout) * len(layout.within)), -1)
        for owners, entries in entrants():
            np.maximum.at(first, owners, entries)
        for owners, entries in entrants():
            hopeful = (entries >> 32 > 0) & (entries > second[owners])
            owners, entries = owners[hopeful], entries[hopeful]
            beaten = ~_twins(records, entries.astype(np.int32), first[owners].astype(np.int32))
            np.maximum.at(second, owners[beaten], entries[beaten])
        return cls(records, first, second)

    def against(self, pairs: Pairs) -> list[tuple[Floats, Ints]]:
        found: list[tuple[Floats, Ints]] = []
        for record, other in ((pairs.a, pairs.b), (pairs.b, pairs.a)):
            own = self.records.layout.facing(record, other)
            best = np.where(
                _twins(self.records, other, self.first[own].astype(np.int32)), self.second[own], self.first[own]
            )
            found.append(((best >> 32).clip(0).astype(np.int32).view(np.float32), best.astype(np.int32)))
        return found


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
