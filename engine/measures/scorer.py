"""Computes the measures that are asked for, in bounded batches, and keeps those taken on all candidates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from engine.data.arrays import Bools, Floats, Ints, as_places, compacted
from engine.data.batches import CORES, in_parallel, once, slices
from engine.data.excerpt import Excerpt
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.stages import splittable
from engine.measures.catalogue import Measure, Row
from engine.measures.comparison import Comparison
from engine.measures.lead import lead

BATCH, _LEVELS_BATCH = 25_000, 100_000
"""Levels take little memory for each pair, and each call to Polars has its price."""
_SHORT, _LISTS = 30_000, 24

Take = Callable[[Ints], Floats]


class OnDemand:
    """One measure's values for a list of pairs. Each is taken when it is first asked for, and kept."""

    def __init__(self, take: Take, count: int, roughly: Callable[[float], Take] | None = None) -> None:
        self._take, self._roughly, self._rough = take, roughly, dict[float, OnDemand]()
        self._values, self._known = np.empty(count, np.float32), np.zeros(count, bool)
        self._complete = False

    def __getitem__(self, which: Ints) -> Floats:
        which = as_places(which)
        if not self._complete and len(new := which.compress(~self._known[which])):
            self.keep(new, self._take(new))
        return self._values[which]

    def against(self, threshold: float) -> "OnDemand":
        """Values that may be right only in which side of the threshold they lie on, where that spares work."""
        if self._complete or self._roughly is None or np.isinf(threshold):
            return self
        rough = self._rough.get(threshold) or OnDemand(self._roughly(threshold), len(self._values))
        self._rough = dict([*self._rough.items()][-2:]) | {threshold: rough}
        return rough

    def down_to(self, floor: float) -> "OnDemand":
        """For a total of points, which is exact from its threshold up. So one taken for a lower floor will do."""
        return self.against(max((one for one in self._rough if one <= floor), default=floor))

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


@dataclass(frozen=True, eq=False)
class Scorer:
    """Measures any pairs of these records. The candidates are the rivals in a lead, and their values are kept."""

    records: Records
    candidates: Pairs
    _kept: dict[Measure, OnDemand] = field(default_factory=dict)

    def on_demand(self, measures: Sequence[Measure], pairs: Pairs | None = None) -> dict[str, OnDemand]:
        """Each measure's values for these pairs, or for the candidates, by name."""
        pairs, kept = (self.candidates, self._kept) if pairs is None else self._recent(pairs)
        return {measure.name: self._column(measure, pairs, kept) for measure in measures}

    def on_candidates(self, measures: Sequence[Measure]) -> dict[str, Floats]:
        return self._at_once(measures, self.candidates, self._kept)

    def on_pairs(self, measures: Sequence[Measure], pairs: Pairs) -> dict[str, Floats]:
        return self._at_once(measures, *self._recent(pairs))

    def _recent(self, pairs: Pairs) -> tuple[Pairs, dict[Measure, OnDemand]]:
        """What is known of a short list of pairs. A page asks about the same ones after every edit."""
        pairs = self.records.of_originals(pairs)
        return pairs, self._short_lists(pairs.keys.tobytes()) if len(pairs) <= _SHORT else {}

    @once
    def _short_lists(self) -> Callable[[bytes], dict[Measure, OnDemand]]:
        return lru_cache(maxsize=_LISTS)(lambda _: {})

    def recalled(self, measure: Measure, pairs: Pairs) -> Floats:
        """One measure's values for many pairs, of which most are candidates and have been measured."""
        places = self.candidates.places(self.records.of_originals(pairs))
        values = np.empty(len(pairs), np.float32)
        values[places >= 0] = self._column(measure, self.candidates, self._kept)[places[places >= 0]]
        if (places < 0).any():
            values[places < 0] = self.on_pairs([measure], pairs[places < 0])[measure.name]
        return values

    def lead(
        self, measure: Measure, pairs: Pairs, values: Floats, present: Bools | None = None, least: float = np.inf
    ) -> Floats:
        """From the pairs' `values` by its base. With `present`, as if the tables held only those records.

        A lead of `least` or more may be understated, down to that.
        """
        floor = float(np.nanmin(values, initial=np.inf)) - least if least < np.inf else -np.inf
        return lead(measure, self.records, pairs, values, *self.rivals(measure.base, pairs, present, floor))

    def rivals(
        self, measure: Measure, pairs: Pairs, present: Bools | None = None, floor: float = -np.inf
    ) -> tuple[Pairs, Floats]:
        """The candidates of these pairs' records, and their values. Those below `floor` may be overstated up to it."""
        involved = np.zeros(len(self.records), bool)
        involved[pairs.a] = involved[pairs.b] = True
        near = involved.take(self.candidates.a) | involved.take(self.candidates.b)
        if present is not None:
            near &= present[self.candidates.a] & present[self.candidates.b]
        rivals = np.flatnonzero(near)
        rivals = rivals[self.records.originals[self.candidates.b[rivals]] != self.candidates.a[rivals]]
        return self.candidates[rivals], self._column(measure, self.candidates, self._kept).down_to(floor)[rivals]

    def with_more(self, candidates: Pairs) -> "Scorer":
        """For these candidates, among which are all of its own. What it has measured is kept, but for leads."""
        scorer, places = Scorer(self.records, candidates), candidates.places(self.candidates)
        for measure, column in list(self._kept.items()):
            if not measure.lead:
                scorer._column(measure, candidates, scorer._kept).keep(places[column.known], column[column.known])
        return scorer

    def _at_once(self, measures: Sequence[Measure], pairs: Pairs, kept: dict[Measure, OnDemand]) -> dict[str, Floats]:
        """Measures that are taken together share their work."""
        parts = (part for one in measures for part in [row.measure for row in one.table] or [one.base])
        bases = [one for one in dict.fromkeys(parts) if self._column(one, pairs, kept).untouched]
        for base, values in zip(bases, compare(self.records, bases, pairs), strict=True):
            kept[base].keep(slice(None), values)
        return {measure.name: self._column(measure, pairs, kept).everything() for measure in measures}

    def _column(self, measure: Measure, pairs: Pairs, kept: dict[Measure, OnDemand]) -> OnDemand:
        def take(threshold: float, which: Ints) -> Floats:
            if measure.lead:
                own = self._column(measure.base, pairs, kept)[which]
                return self.lead(measure, pairs[which], own, least=threshold if threshold > -np.inf else np.inf)
            if measure.table:
                rows = {row: self._column(row.measure, pairs, kept) for row in measure.table}
                return _total(
                    rows, which, threshold, partial(Row.most, columns=self.records.columns, pairs=pairs[which])
                )
            return np.asarray(compare(self.records, [measure], pairs[which])[0])

        roughly = (lambda threshold: partial(take, threshold)) if measure.table else None
        return kept.get(measure) or kept.setdefault(measure, OnDemand(partial(take, -np.inf), len(pairs), roughly))


def _total(rows: Mapping[Row, OnDemand], which: Ints, floor: float, most: Callable[[Row], Floats]) -> Floats:
    """The points. Once a pair can no longer reach `floor`, its other columns are credited their `most`, unread."""
    if floor == -np.inf:
        return np.asarray(sum(row.earned(values[which]) for row, values in rows.items()))
    hoped = dict(zip(rows, in_parallel(lambda row: most(row).astype(np.int32), rows), strict=True))
    totals, rising = np.asarray(sum(hoped.values()), np.float32), np.arange(len(which))
    # The columns in which a pair stands to lose the most come first.
    for row in sorted(rows, key=lambda row: min(row.points) - float(hoped[row][:10_000].mean())):
        rising = rising.compress(totals[rising] >= floor)
        totals[rising] += row.earned(rows[row][which[rising]]) - hoped[row][rising]
    return totals


@splittable
def compare(records: Records, measures: Sequence[Measure], pairs: Pairs) -> Floats:
    """One row of values per measure, none of them a lead."""
    excerpt = records.excerpt
    few = len(records) / (50 if all(one.metric.unit == "level" for one in measures) else 1)
    if measures and len(records) > 50_000 and len(pairs) < few:
        involved, places = compacted(np.concatenate([pairs.a, pairs.b]), len(records))
        if len(involved) < len(records) / 2:
            excerpt, pairs = excerpt.only(involved), Pairs(*np.split(places, 2))
    return compare_within(excerpt, measures, pairs)


def compare_within(excerpt: Excerpt, measures: Sequence[Measure], pairs: Pairs) -> Floats:
    values = np.empty((len(measures), len(pairs)), np.float32)

    def fill(turn: int) -> None:
        batch = batches[turn]
        comparison = Comparison(excerpt, None, pairs[batch])
        # Each thread starts at another measure, or all would wait for one of them to prepare the same field.
        for row in np.roll(range(len(measures)), turn * len(measures) // CORES):
            values[row, batch] = measures[row].on(comparison)
        comparison.release()

    if measures:
        most = _LEVELS_BATCH if all(one.metric.unit == "level" for one in measures) else BATCH
        batches = slices(len(pairs), min(most, max(len(pairs) // CORES + 1, 1000)))
        in_parallel(fill, range(len(batches)))
    return values
