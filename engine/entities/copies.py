"""Identical records are searched and decided once. Here their verdicts are handed on to each of them."""

import numpy as np

from engine.data.arrays import Ints, ranges
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.rules.evaluator import Decisions

MOST_LISTED = 500
"""Every pair is listed for up to this many identical records. Beyond that, enough are to connect them."""
_MOST_WEIGHED = 10


def with_copies(decisions: Decisions, records: Records) -> Decisions:
    """The same verdicts for each pair of records that these pairs stand for."""
    if len(records.distinct) == len(records):
        return decisions
    a, b = decisions.pairs.a, records.originals[decisions.pairs.b]
    sizes = np.bincount(records.originals)
    ours, theirs, within = sizes[a], sizes[b], a == b
    thinned = np.maximum(ours, theirs) > MOST_LISTED
    counts = np.where(thinned, np.maximum(ours, theirs), ours * theirs)
    pair, turn = np.repeat(np.arange(len(a)), counts), ranges(0 * counts, counts)
    first = np.where(thinned[pair], turn % ours[pair] * ~within[pair], turn // theirs[pair])
    pairs = Pairs((a[pair] + first).astype(np.int32), (b[pair] + turn % theirs[pair]).astype(np.int32))
    return Decisions(decisions.rule_set, pairs, decisions.rule[pair])[np.flatnonzero(pairs.a < pairs.b)]


def copy_weights(records: Records, pairs: Pairs) -> Ints:
    """How many pairs of records each stands for when rules are learned. One huge group must not be all that counts."""
    sizes: Ints = np.bincount(records.originals).clip(max=_MOST_WEIGHED)
    ours, theirs = sizes[pairs.a], sizes[records.originals[pairs.b]]
    return np.asarray(np.where(records.originals[pairs.b] == pairs.a, ours * (ours - 1) // 2, ours * theirs))


def thinning_note(matches: Pairs, records: Records) -> str:
    """Empty unless some pairs of identical records are left out."""
    sizes = np.bincount(records.originals)
    ours, theirs = sizes[matches.a], sizes[records.originals[matches.b]]
    largest = np.maximum(ours, theirs)[np.minimum(ours, theirs) > 1].max(initial=0)
    if largest <= MOST_LISTED:
        return ""
    return (
        f"{largest:,} records are identical. For groups of over {MOST_LISTED}, the matches list only enough pairs to "
        "connect the records. The clusters are whole."
    )


def stand_ins(records: Records, separate: Pairs) -> Ints:
    """For each record, the first of its copies, which takes its place in a cluster. `separate` pairs keep theirs."""
    alone = np.zeros(len(records), bool)
    alone[separate.a] = alone[separate.b] = True
    positions, first = np.arange(len(records), dtype=np.int32), np.full(len(records), len(records), np.int32)
    np.minimum.at(first, records.originals[~alone], positions[~alone])
    return np.where(alone, positions, first[records.originals])
