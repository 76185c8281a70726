"""Pairs of records, as positions in `Records`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from engine.data.arrays import Bools, Ints, as_places, run_starts


@dataclass(frozen=True, eq=False)
class Pairs:
    """`a` is the lower position, so with two tables it is the left record."""

    a: Ints
    b: Ints

    @classmethod
    def of(cls, one: ArrayLike, other: ArrayLike) -> Self:
        first, second = np.asarray(one, np.int32), np.asarray(other, np.int32)
        return cls(np.minimum(first, second), np.maximum(first, second))

    @classmethod
    def from_keys(cls, keys: ArrayLike) -> Self:
        wide = np.asarray(keys, np.int64)
        return cls((wide >> 32).astype(np.int32), (wide & 0xFFFFFFFF).astype(np.int32))

    @classmethod
    def joined(cls, parts: Sequence["Pairs"]) -> Self:
        none = np.zeros(0, np.int32)
        return cls(np.concatenate([none, *(one.a for one in parts)]), np.concatenate([none, *(one.b for one in parts)]))

    @property
    def keys(self) -> Ints:
        """One number per pair."""
        return self.a.astype(np.int64) << 32 | self.b

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, which: Ints | Bools | slice | list[int]) -> "Pairs":
        if isinstance(which, slice):
            return Pairs(self.a[which], self.b[which])
        places = as_places(which)
        return Pairs(self.a[places], self.b[places])

    def __add__(self, other: "Pairs") -> "Pairs":
        return Pairs.joined([self, other])

    def __contains__(self, pair: "Pairs") -> bool:
        """For one pair. Unlike `find`, it sorts nothing."""
        return bool((self.b[self.a == pair.a[0]] == pair.b[0]).any())

    def without(self, others: "Pairs") -> "Pairs":
        return self[others.find(self) < 0]

    def unique(self) -> "Pairs":
        """Each pair once, sorted."""
        keys = np.sort(self.keys)
        return Pairs.from_keys(keys[run_starts(keys)])

    def find(self, wanted: "Pairs") -> Ints:
        """Where each wanted pair stands among these, or -1."""
        if not len(self) or not len(wanted):
            return np.full(len(wanted), -1)
        keys, sought = self.keys, wanted.keys
        order = np.argsort(keys, kind="stable")
        at = order[np.searchsorted(keys[order], sought).clip(max=len(keys) - 1)]
        return np.where(keys[at] == sought, at, -1)

    def places(self, wanted: "Pairs") -> Ints:
        """The same, for pairs that are sorted."""
        keys, sought = self._keys_and_end, wanted.keys
        at = keys[:-1].searchsorted(sought)
        return np.where(keys[at] == sought, at, -1)

    @cached_property
    def _keys_and_end(self) -> Ints:
        return np.append(self.keys, -1)


NO_PAIRS = Pairs.of([], [])
