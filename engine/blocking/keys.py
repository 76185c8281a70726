"""From a blocking key to its pairs: the records that share one of its tokens form a block, and meet each other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from engine.blocking.parts import Tokeniser
from engine.data.arrays import Bools, Ints, low_bits, ranges, run_starts
from engine.data.batches import once
from engine.data.column import Column
from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.data.search_settings import Key
from engine.data.stages import splittable

_SPLIT_NEIGHBOURS = 12
"""In a block that is too large, each record meets this many that follow it in the order of a further column."""


def most_partners(records: int) -> float:
    """How many others a record may meet in one block. A small table can afford them all."""
    return 100 + 2e6 / max(records, 1)


def entries(tokeniser: Tokeniser, key: Key, records: Ints, layout: Layout) -> Ints:
    """One number for each token of each record, with the token in its high bits and the position in its low bits."""
    places, hashes = tokeniser.of_key(key, records)
    bits = np.uint64(len(layout).bit_length())
    return np.asarray(hashes >> bits << bits | records[places].astype(np.uint64))


@splittable
def key_pairs(tokeniser: Tokeniser, key: Key, layout: Layout, further: Column) -> Pairs:
    """A block that is too large is split along the values of `further`."""
    return entry_pairs(entries(tokeniser, key, np.arange(len(layout)), layout), layout, further)


def entry_pairs(entries: Ints, layout: Layout, further: Column) -> Pairs:
    """The same from a key's entries, or from all the entries of some of its tokens."""

    def order(records: Ints) -> Ints:
        return further.texts[further.slots[records]].rank("dense").to_numpy()

    return Blocks.of(entries, layout).pairs(most_partners(len(layout)), order)


@dataclass(frozen=True, eq=False)
class Blocks:
    members: Ints
    """The records of each block in turn, in order. A block has at least two."""
    starts: Ints
    layout: Layout
    entries: int
    """How many tokens there were, shared or not."""

    @classmethod
    def of(cls, entries: Ints, layout: Layout) -> "Blocks":
        bits, entries = np.uint64(len(layout).bit_length()), np.sort(entries)
        entries = entries[run_starts(entries)]
        tokens = entries >> bits
        joined = np.concatenate([[False], tokens[1:] == tokens[:-1], [False]])[: len(tokens) + 1]
        shared = np.flatnonzero(joined[1:] | joined[:-1])
        members = low_bits(entries[shared], bits).astype(np.int32)
        return cls(members, run_starts(tokens[shared]), layout, len(entries))

    @once
    def sizes(self) -> Ints:
        return np.diff(self.starts, append=len(self.members))

    @once
    def _partners(self) -> tuple[Ints, Ints]:
        """For each member, where its partners among the later members start, and how many they are."""
        ends, following = np.repeat(self.starts + self.sizes, self.sizes), np.arange(1, len(self.members) + 1)
        tables = self.layout.table_of(self.members)
        runs = run_starts(ends * len(self.layout.within) + tables)
        past_own = np.repeat(np.append(runs[1:], len(ends)), np.diff(runs, append=len(ends))) if len(runs) else ends
        first = np.where(np.array(self.layout.within)[tables], following, past_own)
        return first, ends - first

    @once
    def counts(self) -> Ints:
        """How many pairs each block has."""
        return np.add.reduceat(self._partners[1], self.starts) if len(self.starts) else self.starts

    def too_large(self, most: float) -> Bools:
        """The blocks whose records have more than so many partners each."""
        return np.asarray(2 * self.counts > most * self.sizes)

    def pairs(self, most: float, order: Callable[[Ints], Ints]) -> Pairs:
        """All pairs of each block. One that is too large is split along `order`, which ranks some records."""
        large = np.repeat(self.too_large(most), self.sizes)
        whole = self._pairs_of(np.flatnonzero(~large))
        if not large.any():
            return whole
        members, block = self.members[large], np.repeat(self.starts, self.sizes)[large]
        ranked = members[np.lexsort((members, order(members), block))]
        near = Pairs.joined(
            [
                Pairs.of(ranked[:-step], ranked[step:])[block[:-step] == block[step:]]
                for step in range(1, _SPLIT_NEIGHBOURS + 1)
            ]
        )
        return whole + near[self.layout.allows(near)]

    def every_pair(self, at_once: int) -> Iterator[Pairs]:
        """However large the blocks, about so many at a time."""
        batch = np.cumsum(self._partners[1]) // at_once
        return map(self._pairs_of, np.split(np.arange(len(batch)), run_starts(batch)[1:]))

    def _pairs_of(self, places: Ints) -> Pairs:
        first, counts = (part[places] for part in self._partners)
        return Pairs(np.repeat(self.members[places], counts), self.members[ranges(first, counts)])
