"""Groups of records that are one thing. Two groups merge only if enough of the pairs between them match."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.data.arrays import Bools, Floats, Ints, ranges
from engine.data.layout import Layout
from engine.data.pairs import NO_PAIRS, Pairs
from engine.data.tokens import scattered

REACH = 30
"""A record has a bounded number of candidates, so it is not expected to match more of a cluster than this."""
_SOME = 0.15
"""No score merges two clusters unless this share of the pairs between them match."""
_TRIED = 12
"""How many pairs between two large clusters are put before the rules, if the candidates are too few to tell."""


@dataclass(frozen=True, eq=False)
class Constraints:
    support: float = 0.25
    apart: Pairs = NO_PAIRS
    """Nothing merges across these."""
    together: Pairs = NO_PAIRS
    """These merge whatever their support."""
    forbids: Callable[[Pairs], Bools] | None = None
    """Which of any pairs must stay apart as well."""
    matches: Callable[[Pairs], Bools] | None = None
    """Which of any pairs the rules would match."""
    least_score: float | None = None
    """Clusters with less support still merge if the pairs between them score this much on average."""


def components(pairs: Pairs, size: int) -> Ints:
    """For each record, the first of those that a chain of pairs connects it with."""
    first = np.arange(size, dtype=np.int32)
    while len(pairs := pairs[pairs.a != pairs.b]):
        np.minimum.at(first, pairs.b, pairs.a)
        while not np.array_equal(first, further := first[first]):
            first = further
        pairs = Pairs.of(first[pairs.a], first[pairs.b])
    return first


def find_clusters(layout: Layout, matches: Pairs, strength: Callable[[Pairs], Floats], rules: Constraints) -> Ints:
    """Each record's cluster, named by its first member. `matches` holds each pair once."""
    cluster = components(matches, len(layout))
    linked = np.flatnonzero(np.bincount(cluster)[cluster] > 1)
    counts = _counts(layout, linked, cluster[linked], len(layout))
    comparable = _comparable(layout, matches)
    possible = (_between(counts, counts, comparable) - counts @ np.array(layout.within)) // 2
    # Most groups need no weighing, since all their pairs match.
    doubtful = np.bincount(cluster[matches.a], minlength=len(layout)) < possible
    doubtful |= _crowded(counts, layout)
    doubtful[cluster[rules.apart.a][cluster[rules.apart.a] == cluster[rules.apart.b]]] = True
    members, links = np.flatnonzero(doubtful[cluster]), matches[doubtful[cluster[matches.a]]]
    if len(links):
        # A labelled link that merged first would dilute its records' support, so it does only if it must.
        urgent, labelled = NO_PAIRS, links[rules.together.find(links) >= 0]
        for _ in range(3):
            cluster[members] = members[_Merging(layout, members, strength, rules).run(links, comparable, urgent)]
            if not len(parted := labelled[cluster[labelled.a] != cluster[labelled.b]].without(urgent)):
                break
            urgent += parted if not len(urgent) else labelled.without(urgent)
    return cluster


def _counts(layout: Layout, records: Ints, clusters: Ints, size: int) -> Ints:
    """For each cluster, how many records it has of each table."""
    tables = len(layout.within)
    return np.bincount(clusters.astype(np.int64) * tables + layout.table_of(records), minlength=size * tables).reshape(
        -1, tables
    )


def _comparable(layout: Layout, matches: Pairs) -> Ints:
    """For each two tables, 1 if their records can match. Two that have no match at all may share no telling column."""
    comparable = np.zeros((len(layout.within),) * 2, np.int64)
    comparable[layout.table_of(matches.a), layout.table_of(matches.b)] = 1
    np.fill_diagonal(comparable, layout.within)
    return comparable | comparable.T


def _between(ours: Ints, theirs: Ints, comparable: Ints) -> Ints:
    """How many pairs could match between clusters that have these counts."""
    return np.asarray((ours @ comparable * theirs).sum(axis=1))


def _crowded(counts: Ints, layout: Layout) -> Bools:
    """Which clusters would hold two records of a table that has no duplicates."""
    return np.asarray((counts[:, layout.exclusive] > 1).any(axis=1))


class _Merging:
    """In each round, every two clusters that are each other's best choice merge, so the strongest links come first."""

    def __init__(self, layout: Layout, members: Ints, strength: Callable[[Pairs], Floats], rules: Constraints) -> None:
        self._layout, self._members, self._strength, self._rules = layout, members, strength, rules
        self._cluster = np.arange(len(members))
        self._apart = self._inward(rules.apart[np.isin(rules.apart.a, members) & np.isin(rules.apart.b, members)])

    def run(self, matches: Pairs, comparable: Ints, urgent: Pairs) -> Ints:
        """Each member's cluster, as a place among the members. Labelled matches merge last, or first if `urgent`."""
        first, last = (pairs.find(matches) >= 0 for pairs in (urgent, self._rules.together))
        # For each link: its matches, their strength, the urgent ones, what asking has shown (1 yes, -1 no), its labels.
        links, totals = (
            self._inward(matches),
            np.stack([np.ones(len(matches)), self._strength(matches), first, 0 * first, last]),
        )
        while len(links):
            counts = _counts(self._layout, self._members, self._cluster, len(self._members))
            ours, theirs = counts[links.a], counts[links.b]
            possible = _between(ours, theirs, comparable)
            expected = np.minimum(possible, REACH * np.minimum(ours.sum(axis=1), theirs.sum(axis=1))).clip(1)
            free = Pairs.of(self._cluster[self._apart.a], self._cluster[self._apart.b]).find(links) < 0
            free &= ~_crowded(ours + theirs, self._layout)
            ready = free & ((totals[0] > self._rules.support * expected) | (totals[2] > 0) | (totals[3] > 0))
            unasked = free & (totals[3] == 0)
            if not (ready | unasked).any() and not (ready := free & (totals[4] > 0)).any():
                break
            if not ready.any():
                totals[3, unasked] = np.where(
                    self._vouched(
                        links[unasked], possible[unasked] > 4 * REACH, totals[0, unasked] > _SOME * expected[unasked]
                    ),
                    1,
                    -1,
                )
                continue
            merging = _mutual_best(links[ready], (totals[1] / expected + totals[2] * 1e6)[ready], len(self._members))
            merging = self._permitted(merging)
            renamed, changed = np.arange(len(self._members)), np.zeros(len(self._members), bool)
            renamed[merging.b], changed[merging.a], changed[merging.b] = merging.a, True, True
            self._cluster, moved = renamed[self._cluster], changed[links.a] | changed[links.b]
            pooled, sums = _pooled(Pairs.of(renamed[links.a], renamed[links.b])[moved], totals[:, moved])
            sums[3] = 0
            links, totals = links[~moved] + pooled, np.hstack([totals[:, ~moved], sums])
        return self._cluster

    def _vouched(self, links: Pairs, large: Bools, some: Bools) -> Bools:
        """Asks about some of the pairs between two clusters that lack support, candidates or not.

        Those with `some` merge on a high score. `large` ones, whose pairs cannot all be candidates, merge if the rules
        match enough of those asked.
        """
        rules, ready = self._rules, np.zeros(len(links), bool)

        def mean(which: Bools, of: Callable[[Pairs], Floats | Bools]) -> Floats:
            link, pairs = self._across(links[which], _TRIED)
            asked = np.bincount(link, minlength=which.sum())
            return np.asarray(np.bincount(link, of(pairs), which.sum()) / asked.clip(1))

        if rules.least_score is not None and some.any():
            ready[some] = mean(some, self._strength) >= rules.least_score
        if rules.matches and (large := large & ~ready).any():
            ready[large] = mean(large, rules.matches) > rules.support
        return ready

    def _permitted(self, merging: Pairs) -> Pairs:
        """Less the merges that would put a forbidden pair in one cluster, unless a label matches that pair."""
        if self._rules.forbids is None:
            return merging
        link, pairs = self._across(merging)
        barred = np.unique(link[self._rules.forbids(pairs) & (self._rules.together.find(pairs) < 0)])
        self._apart += merging[barred]
        return merging[np.delete(np.arange(len(merging)), barred)]

    def _across(self, links: Pairs, most: int = 2**62) -> tuple[Ints, Pairs]:
        """The pairs of records between each two clusters, or some of them, after the place of their link."""
        order, sizes = np.argsort(self._cluster, kind="stable"), np.bincount(self._cluster)
        starts, all_pairs = np.cumsum(sizes) - sizes, sizes[links.a] * sizes[links.b]
        counts = all_pairs.clip(max=most)
        link, turn = np.repeat(np.arange(len(links)), counts), ranges(0 * counts, counts)
        luck = (scattered(turn.astype(np.uint64) + np.uint64(1)) >> np.uint64(1)).astype(np.int64)
        turn = np.where((counts < all_pairs)[link], luck % all_pairs[link], turn)
        ours, theirs = np.divmod(turn, sizes[links.b][link])
        pairs = Pairs.of(
            self._members[order[starts[links.a][link] + ours]], self._members[order[starts[links.b][link] + theirs]]
        )
        allowed = self._layout.allows(pairs)
        return link[allowed], pairs[allowed]

    def _inward(self, pairs: Pairs) -> Pairs:
        return Pairs.of(self._members.searchsorted(pairs.a), self._members.searchsorted(pairs.b))


def _mutual_best(links: Pairs, scores: Floats, size: int) -> Pairs:
    scramble = links.keys * 0x9E3779B97F4A7C1 >> 20  # Breaks ties all over, so that many merges share a round.
    ends, link = np.concatenate([links.a, links.b]), np.tile(np.arange(len(links)), 2)
    for merit in (scores, scramble.astype(np.float64), np.arange(len(links), dtype=np.float64)):
        best, own = np.full(size, -np.inf), merit[link]
        np.maximum.at(best, ends, own)
        top = own == best[ends]
        ends, link = ends[top], link[top]
    return links[np.bincount(link, minlength=len(links)) == 2]


def _pooled(links: Pairs, totals: Floats) -> tuple[Pairs, Floats]:
    between = links.a != links.b
    keys, inverse = np.unique(links[between].keys, return_inverse=True)
    return Pairs.from_keys(keys), np.stack([np.bincount(inverse, row[between], len(keys)) for row in totals])
