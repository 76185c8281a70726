"""The arrays that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Strings = NDArray[np.object_]


def as_places(which: Ints | Bools | list[int]) -> Ints:
    """NumPy picks by 64-bit places several times as fast as by a mask or by shorter numbers."""
    chosen = np.asarray(which)
    return np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.intp, copy=False)


def compacted(numbers: Ints, limit: int) -> tuple[Ints, Ints]:
    """The distinct numbers, sorted, and each number's place among them. All are below `limit`."""
    if limit > 30 * len(numbers):
        distinct, places = np.unique(numbers, return_inverse=True)
        return distinct.astype(np.int64), places.astype(np.int32)
    seen = np.zeros(limit, bool)
    seen[numbers] = True
    return np.flatnonzero(seen), (np.cumsum(seen, dtype=np.int32) - 1).take(numbers)


def low_bits(packed: Ints, bits: np.uint64) -> Ints:
    """The positions that were packed below their hashes, so that one sort orders both."""
    return np.asarray(packed & ~(~np.uint64(0) << bits))


def first_places(hashes: Ints) -> Ints:
    """Where each hash first occurs. Sorting them with their places in the low bits is faster than a hash table."""
    bits = np.uint64(len(hashes).bit_length())
    packed = np.sort(hashes >> bits << bits | np.arange(len(hashes), dtype=np.uint64))
    order, starts = low_bits(packed, bits).view(np.int64), run_starts(packed >> bits)
    firsts = np.empty(len(hashes), np.int64)
    firsts[order] = np.repeat(order[starts], np.diff(starts, append=len(hashes)))
    mixed = np.flatnonzero(hashes[firsts] != hashes)  # The few that differ only in their low bits.
    _, first, places = np.unique(hashes[mixed], return_index=True, return_inverse=True)
    firsts[mixed] = mixed[first[places]]
    return firsts


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """For each start, `size` numbers from it on, all end to end."""
    return np.asarray(np.arange(sizes.sum()) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes))


def run_starts(values: Ints) -> Ints:
    """Where each run of equal values starts."""
    return np.flatnonzero(np.concatenate([[len(values) > 0], values[1:] != values[:-1]]))


def hash_places(known: Ints, sought: Ints) -> Ints:
    """Where each hash stands among the sorted `known` ones, or -1. Its first bits tell, without a search, for most."""
    bits = min(len(known).bit_length() + 3, len(sought).bit_length() + 1, 22)
    shift = np.uint64(64 - bits)
    sizes = np.bincount((known >> shift).view(np.int64), minlength=1 << bits)
    bucket = (sought >> shift).view(np.int64)
    places = (np.cumsum(sizes, dtype=np.int32) - 1)[bucket]
    crowded = np.flatnonzero((sizes > 1)[bucket])
    places[crowded] = known.searchsorted(sought[crowded], "right") - 1
    return np.where(np.append(known, np.uint64(0))[places] == sought, places, -1)
