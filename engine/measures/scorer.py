"""Computes the measures that are asked for, in bounded batches, and keeps those taken on all candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.data.arrays import Bools, Floats, Ints, compacted
from engine.data.batches import CORES, in_parallel, slices
from engine.data.excerpt import Excerpt
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.stages import splittable
from engine.measures.catalogue import Measure
from engine.measures.comparison import Comparison
from engine.measures.lead import lead

BATCH, _LEVELS_BATCH = 25_000, 100_000
"""Levels take little memory for each pair, and each call to Polars has its price."""


class OnDemand:
    """One measure's values for a list of pairs. Each is taken when it is first asked for, and kept."""

    def __init__(self, take: Callable[[Ints], Floats], count: int) -> None:
        self._take = take
        self._values, self._known = np.empty(count, np.float32), np.zeros(count, bool)
        self._complete = False

    def __getitem__(self, which: Ints) -> Floats:
        if not self._complete and len(new := which[~self._known[which]]):
            self.keep(new, self._take(new))
        return self._values[which]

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
        pairs, kept = (self.candidates, self._kept) if pairs is None else (self.records.of_originals(pairs), {})
        return {measure.name: self._column(measure, pairs, kept) for measure in measures}

    def on_candidates(self, measures: Sequence[Measure]) -> dict[str, Floats]:
        return self._at_once(measures, self.candidates, self._kept)

    def on_pairs(self, measures: Sequence[Measure], pairs: Pairs) -> dict[str, Floats]:
        return self._at_once(measures, self.records.of_originals(pairs), {})

    def lead(self, measure: Measure, pairs: Pairs, values: Floats, present: Bools | None = None) -> Floats:
        """From the pairs' `values` by its base. With `present`, as if the tables held only those records."""
        assert measure.lead
        return lead(measure.lead, self.records, pairs, values, *self.rivals(measure.base, pairs, present))

    def rivals(self, measure: Measure, pairs: Pairs, present: Bools | None = None) -> tuple[Pairs, Floats]:
        """The candidates of these pairs' records, and their values."""
        involved = np.zeros(len(self.records), bool)
        involved[pairs.a] = involved[pairs.b] = True
        near = involved[self.candidates.a] | involved[self.candidates.b]
        if present is not None:
            near &= present[self.candidates.a] & present[self.candidates.b]
        rivals = np.flatnonzero(near & (self.records.originals[self.candidates.b] != self.candidates.a))
        return self.candidates[rivals], self._column(measure, self.candidates, self._kept)[rivals]

    def with_more(self, candidates: Pairs) -> "Scorer":
        """For these candidates, among which are all of its own. What it has measured is kept, but for leads."""
        scorer, places = Scorer(self.records, candidates), candidates.places(self.candidates)
        for measure, column in list(self._kept.items()):
            if not measure.lead:
                scorer._column(measure, candidates, scorer._kept).keep(places[column.known], column[column.known])
        return scorer

    def _at_once(self, measures: Sequence[Measure], pairs: Pairs, kept: dict[Measure, OnDemand]) -> dict[str, Floats]:
        """Measures that are taken together share their work."""
        bases = [one for one in dict.fromkeys(m.base for m in measures) if self._column(one, pairs, kept).untouched]
        for base, values in zip(bases, compare(self.records, bases, pairs), strict=True):
            kept[base].keep(slice(None), values)
        return {measure.name: self._column(measure, pairs, kept).everything() for measure in measures}

    def _column(self, measure: Measure, pairs: Pairs, kept: dict[Measure, OnDemand]) -> OnDemand:
        def take(which: Ints) -> Floats:
            if measure.lead:
                return self.lead(measure, pairs[which], self._column(measure.base, pairs, kept)[which])
            return np.asarray(compare(self.records, [measure], pairs[which])[0])

        return kept.get(measure) or kept.setdefault(measure, OnDemand(take, len(pairs)))


@splittable
def compare(records: Records, measures: Sequence[Measure], pairs: Pairs) -> Floats:
    """One row of values per measure, none of them a lead."""
    excerpt = records.excerpt
    if measures and len(records) > 50_000 and len(pairs) < len(records):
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
        most = _LEVELS_BATCH if all(one.metric.unit in ("level", "points") for one in measures) else BATCH
        batches = slices(len(pairs), min(most, max(len(pairs) // CORES + 1, 1000)))
        in_parallel(fill, range(len(batches)))
    return values
