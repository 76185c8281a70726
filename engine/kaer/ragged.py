"""Lists of unequal length, laid end to end in one array, so that no loop in Python visits each token."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized
from itertools import count

import numpy as np

from engine.data.arrays import Ints


def bounds(sizes: Ints) -> Ints:
    """Where each list starts, and then where the last one ends."""
    return np.append(0, np.cumsum(sizes))


def ranges(starts: Ints, sizes: Ints) -> Ints:
    """The `size` numbers from each `start` on, end to end."""
    laid = bounds(sizes)
    return np.arange(laid[-1]) + np.repeat(starts - laid[:-1], sizes)


def lengths(lists: Sequence[Sized]) -> Ints:
    return np.fromiter(map(len, lists), np.int64, len(lists))


def numbered(texts: Iterable[str]) -> tuple[list[str], Ints]:
    """The distinct texts, of which the first is always the empty one, and each text's place among them."""
    places = defaultdict(count(1).__next__, {"": 0})
    numbers = np.fromiter(map(places.__getitem__, texts), np.int64)
    return list(places), numbers
