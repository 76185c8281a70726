"""One measure's values for a list of pairs. Each is taken when it is first asked for, and kept."""

from collections.abc import Callable, Mapping
from functools import lru_cache, partial

import numpy as np

from engine.data.arrays import Floats, Ints, as_places
from engine.data.batches import in_parallel
from engine.data.column import Column
from engine.data.pairs import Pairs
from engine.measures.catalogue import Row

_AT_ONCE = 2_000_000
"""The pairs for which a number is held for every row of a table of points."""
_THRESHOLDS = 3
"""A lead is kept for so many, since the rules may ask about it more than once."""


class OnDemand:
    def __init__(self, take: Callable[[Ints], Floats], count: int) -> None:
        self._take = take
        self._values, self._known = np.empty(count, np.float32), np.zeros(count, bool)
        self._complete = False

    def __getitem__(self, which: Ints) -> Floats:
        which = as_places(which)
        if not self._complete and len(new := which.compress(~self._known[which])):
            self.keep(new, self._take(new))
        return self._values[which]

    def against(self, threshold: float, which: Ints) -> Floats:
        """Values that may be right only in which side of the threshold they lie on, where that spares work."""
        return self[which]

    def keep(self, which: Ints | slice, values: Floats) -> None:
        self._values[which] = values
        self._known[which] = True
        self._complete = bool(self._known.all())

    @property
    def known(self) -> Ints:
        return np.flatnonzero(self._known)

    @property
    def untouched(self) -> bool:
        return not self._known.any()

    def everything(self) -> Floats:
        if not self._complete:
            self[np.flatnonzero(~self._known)]
        return self._values


class Total(OnDemand):
    """A total of points, from the values of each row of its table."""

    def __init__(self, rows: Mapping[Row, OnDemand], pairs: Pairs, columns: Mapping[str, Column]) -> None:
        super().__init__(lambda which: np.asarray(sum(row.earned(own[which]) for row, own in rows.items())), len(pairs))
        self._rows, self._pairs, self._columns = rows, pairs, columns
        self._ceilings = np.full(len(pairs), np.inf, np.float32)

    def against(self, threshold: float, which: Ints) -> Floats:
        """Exact from the threshold up. A total below it may be overstated, but stays below it."""
        if self._complete or np.isinf(threshold):
            return self[which]
        which = as_places(which)
        known = self._known[which]
        found = np.where(known, self._values[which], self._ceilings[which])
        unsure = np.flatnonzero(~known & (found >= threshold))
        for start in range(0, len(unsure), _AT_ONCE):
            places = which[some := unsure[start : start + _AT_ONCE]]
            found[some] = self._ceilings[places] = totals = self._down_to(threshold, places)
            self.keep(places.compress(totals >= threshold), totals.compress(totals >= threshold))
        return found

    def _down_to(self, floor: float, which: Ints) -> Floats:
        """Once a pair can no longer reach `floor`, its other columns are credited their most, unread."""
        most = partial(Row.most, columns=self._columns, pairs=self._pairs[which])
        hoped = dict(zip(self._rows, in_parallel(most, self._rows), strict=True))
        totals, rising = np.asarray(sum(hoped.values())), np.arange(len(which))
        # The columns in which a pair stands to lose the most come first.
        for row in sorted(hoped, key=lambda row: min(row.points) - float(hoped[row].mean())):
            rising = rising.compress(totals[rising] >= floor)
            totals[rising] += row.earned(self._rows[row][which[rising]]) - hoped[row][rising]
        return totals


class TotalLead(OnDemand):
    """A lead by points. `take` may understate one that reaches its threshold, down to that."""

    def __init__(self, take: Callable[[float, Ints], Floats], count: int) -> None:
        super().__init__(partial(take, np.inf), count)
        self._roughly = lru_cache(_THRESHOLDS)(lambda threshold: OnDemand(partial(take, threshold), count))

    def against(self, threshold: float, which: Ints) -> Floats:
        return (self if self._complete or np.isinf(threshold) else self._roughly(threshold))[which]
