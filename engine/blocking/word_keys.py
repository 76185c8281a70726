"""The keys by which records find each other: their rare words, and pairs among their rarest.

A key that too many records share is dropped, which keeps the work linear. Keys and weights are whole numbers that
depend only on the text, so a table gives the same ones however it is cut into parts.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from engine.data import tokens
from engine.data.arrays import Floats, Ints, low_bits
from engine.data.batches import in_parallel, once, slices
from engine.data.fields import Field


def stems(whole: Field) -> tuple[csr_array, Ints]:
    """Which stems each record has, and their sorted fingerprints.

    A stem is a word, or the end of a code or a long number: `KV-L965B` then meets `KV L965B`, and a phone number
    meets itself without its area code.
    """
    word = pl.first()
    ends = pl.when(word.str.contains(r"\D")).then(word.str.tail(5)).otherwise(word.str.tail(7))
    stem = whole.vocabulary.words.to_frame().select(pl.when(word.str.contains(r"\d")).then(ends).otherwise(word))
    found, wording = stem.to_series(), whole.wording
    prints, columns = np.unique(
        np.concatenate(in_parallel(lambda rows: tokens.fingerprints(found[rows]), slices(len(found), 50_000))),
        return_inverse=True,
    )

    def held(rows: slice) -> csr_array:
        words = wording[rows]
        return tokens.membership(np.diff(words.indptr), columns[words.indices], len(prints))

    return vstack(in_parallel(held, slices(wording.shape[0], 50_000)), format="csr"), prints


def side_counts(terms: csr_array, lefts: int) -> Ints:
    """For the first `lefts` records and for the others, how many have each term."""
    sides = np.split(terms.indices, [terms.indptr[lefts]])
    return np.array([np.bincount(side, minlength=terms.shape[1]) for side in sides])


@dataclass(frozen=True, eq=False)
class Keying:
    """Makes entries: one number each, with a key in its high bits and a record's position in its low bits."""

    population: int
    rare_words: int
    largest_key: int

    @once
    def _bits(self) -> np.uint64:
        return np.uint64(self.population.bit_length())

    def entries(self, terms: csr_array, first: int, ranking: "Ranking") -> Ints:
        """Those of the records with these stems, which stand from position `first` on. Sorted."""
        ranks = ranking.ranks[terms.indices]
        ranked = csr_array((ranks >= 0, ranks.clip(min=0), terms.indptr.copy()), shape=terms.shape)
        ranked.eliminate_zeros()
        ranked.sort_indices()
        sizes, starts = np.diff(ranked.indptr), ranked.indptr[:-1]
        owners = np.arange(first, first + len(sizes), dtype=np.uint64)
        prints, high = ranking.prints[ranked.indices], ~np.uint64(0) << self._bits
        rare = ranked.indices < ranking.counts.searchsorted(self.largest_key, "right")
        entries = [prints[rare] & high | np.repeat(owners, sizes)[rare]]
        for second in range(1, self.rare_words):
            rows = sizes > second
            sizes, starts, owners = sizes[rows], starts[rows], owners[rows]
            partner = prints[starts + second] * tokens.ODD
            entries += [(partner + prints[starts + place]) & high | owners for place in range(second)]
        return np.sort(np.concatenate(entries))

    def postings(self, entries: Ints) -> csr_array:
        """A row for each useful key, with its weight at the records that have it."""
        entries = np.sort(entries)
        keys = entries >> self._bits
        shared = np.diff(np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [len(keys) > 0]])))
        useful = (shared > 1) & (shared <= self.largest_key)
        owners = low_bits(entries[np.repeat(useful, shared)], self._bits).astype(np.int32)
        return self.matrix(shared[useful], owners, self.population)

    def matrix(self, shared: Ints, columns: Ints, width: int) -> csr_array:
        """The same, from how many records share each key and from their columns end to end."""
        bounds = np.concatenate([[0], np.cumsum(shared, dtype=np.int64)]).astype(np.int32)
        return csr_array((np.repeat(self.weight(shared), shared), columns, bounds), shape=(len(shared), width))

    def weight(self, shared: Ints | int) -> Ints:
        """What a key of so many records adds to the product of two of them: its squared rarity, at least 1."""
        return np.asarray(1 + 16 * np.log(self.population / shared) ** 2, np.int32)


@dataclass(frozen=True, eq=False)
class Ranking:
    """The stems that can bring two records together, rarest first."""

    ranks: Ints
    """For each stem, its place in `prints` and `counts`, or -1."""
    prints: Ints
    counts: Ints

    @classmethod
    def of(cls, prints: Ints, by_side: Ints, linking: bool) -> "Ranking":
        counts = by_side.sum(axis=0)
        useful = np.flatnonzero(by_side.all(axis=0) if linking else counts > 1)
        order = useful[np.argsort(counts[useful], kind="stable")]
        ranks = np.full(len(prints), -1, np.int32)
        ranks[order] = np.arange(len(order))
        return cls(ranks, prints[order], counts[order])


def scales(postings: csr_array) -> Floats:
    """For each record, one over the length of its vector of keys."""
    squares = np.ones(postings.shape[0], np.int32) @ postings
    return np.asarray(1 / np.sqrt(squares.clip(min=1)), np.float32)


def shard_starts(count: int) -> Ints:
    """Where to cut sorted entries or fingerprints into this many even shards, never through a key."""
    return np.arange(1, count, dtype=np.uint64) * np.uint64(2**24 // count) << np.uint64(40)
