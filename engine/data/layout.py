"""Where each table's records stand, and which of them may form a pair."""

from dataclasses import dataclass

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
    def possible(self) -> int:
        """How many pairs there are."""
        sizes = self.sizes
        return int((len(self) ** 2 - sizes @ sizes + (sizes * (sizes - 1)) @ np.array(self.within)) // 2)

    def table_of(self, positions: Ints) -> Ints:
        return np.searchsorted(self.bounds[1:-1], positions, "right").astype(np.int8)

    def allows(self, pairs: Pairs) -> Bools:
        ours, theirs = self.table_of(pairs.a), self.table_of(pairs.b)
        return np.asarray((ours != theirs) | (np.array(self.within)[ours] & (pairs.a != pairs.b)))

    def only(self, positions: Ints) -> "Layout":
        """That of these records alone. They must be in order."""
        return Layout(tuple(np.searchsorted(positions, self.bounds).tolist()), self.within)
