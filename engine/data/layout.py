"""Where each table's records stand, and which of them may form a pair."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.data.arrays import Bools, Ints
from engine.data.pairs import Pairs


@dataclass(frozen=True)
class Layout:
    bounds: tuple[int, ...]
    """Where each table starts, and where the last one ends."""
    within: tuple[bool, ...]
    """For each table, whether its own records may match each other."""

    def __len__(self) -> int:
        return self.bounds[-1]

    @property
    def sizes(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def spans(self) -> tuple[slice, ...]:
        return tuple(slice(*ends) for ends in pairwise(self.bounds))

    @property
    def exclusive(self) -> Bools:
        """The tables of which a cluster holds at most one record. Two linked tables have their limit on partners."""
        return np.array([len(self.within) > 2 and not within for within in self.within])

    @property
    def possible(self) -> int:
        """How many pairs there are."""
        sizes = self.sizes
        return int((len(self) ** 2 - sizes @ sizes + (sizes * (sizes - 1)) @ np.array(self.within)) // 2)

    def table_of(self, positions: Ints) -> Ints:
        tables = np.zeros(np.shape(positions), np.int8)
        for start in self.bounds[1:-1]:
            tables += positions >= start
        return tables

    def allows(self, pairs: Pairs) -> Bools:
        ours, theirs = self.table_of(pairs.a), self.table_of(pairs.b)
        within = all(self.within) or np.take(self.within, ours)
        return np.asarray((ours != theirs) | (within & (pairs.a != pairs.b)))

    def facing(self, records: Ints, partners: Ints) -> Ints:
        """A number for each record and its partner's table. Only partners in the same table compete for a record."""
        tables = len(self.within)
        return records if tables < 3 else records * tables + self.table_of(partners)

    def only(self, positions: Ints) -> "Layout":
        """That of these records alone. They must be in order."""
        return Layout(tuple(np.searchsorted(positions, self.bounds).tolist()), self.within)
