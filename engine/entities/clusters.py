"""Groups of records that are one thing. Two groups merge only if enough of the pairs between them match."""

from typing import Protocol

import numpy as np
import polars as pl

from engine.data.arrays import Floats, Ints
from engine.data.pairs import NO_PAIRS, Pairs

REACH = 30
"""A record has a bounded number of candidates, so it is not expected to match more of a cluster than this."""


class Roster(Protocol):
    """All that clusters need of `Records`: none of their values."""

    @property
    def left_count(self) -> int: ...
    @property
    def linking(self) -> bool: ...
    @property
    def rows(self) -> Ints: ...
    @property
    def ids(self) -> pl.Series: ...
    def __len__(self) -> int: ...


def find_clusters(
    records: Roster,
    matches: Pairs,
    strengths: Floats,
    support: float,
    apart: Pairs = NO_PAIRS,
    together: Pairs = NO_PAIRS,
) -> Ints:
    """Each record's cluster, named by its first member. Nothing merges across `apart`; `together` merges first.

    In each round, every two clusters that are each other's best choice merge, so the strongest links come first.
    """
    cluster = np.arange(len(records))
    on_left = np.arange(len(records)) < records.left_count
    firm = together.find(matches) >= 0
    links, totals = matches, np.stack([np.ones(len(matches)), strengths, firm])
    while len(links):
        lefts, sizes = np.bincount(cluster, on_left, len(cluster)), np.bincount(cluster, minlength=len(cluster))
        a, b = links.a, links.b
        possible = sizes[a] * sizes[b]
        if records.linking:
            possible = lefts[a] * (sizes[b] - lefts[b]) + (sizes[a] - lefts[a]) * lefts[b]
        possible = np.minimum(possible, REACH * np.minimum(sizes[a], sizes[b]))
        barred = Pairs.of(cluster[apart.a], cluster[apart.b]).find(links) >= 0
        ready = np.flatnonzero(((totals[0] > support * possible) | (totals[2] > 0)) & ~barred)
        if not len(ready):
            break
        merging = _mutual_best(links[ready], (totals[1] / possible + totals[2] * 1e6)[ready], len(cluster))
        renamed = np.arange(len(cluster))
        renamed[merging.b] = merging.a
        cluster = renamed[cluster]
        links, totals = _pooled(Pairs.of(renamed[a], renamed[b]), totals)
    return cluster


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


def cluster_frame(records: Roster, cluster: Ints) -> pl.DataFrame:
    """`table,id,cluster` for every record, in the order of the files. Clusters are numbered from 1 as they appear."""
    on_right = np.arange(len(records)) >= records.left_count
    order = np.lexsort((records.rows, on_right))
    _, first, inverse = np.unique(cluster[order], return_index=True, return_inverse=True)
    table = pl.Series(["left", "right"])[on_right[order].astype(np.int8)]
    return pl.DataFrame({"table": table, "id": records.ids[order], "cluster": first.argsort().argsort()[inverse] + 1})
