"""Computes the measures that are asked for, in bounded batches, and keeps those taken on all candidates."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

import numpy as np

from engine.data.arrays import Bools, Floats, Ints, compacted
from engine.data.batches import CORES, in_parallel, once, slices
from engine.data.excerpt import Excerpt
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.stages import splittable
from engine.measures.catalogue import Measure
from engine.measures.comparison import Comparison
from engine.measures.lead import lead
from engine.measures.on_demand import OnDemand, Total, TotalLead

BATCH, _LEVELS_BATCH = 25_000, 100_000
"""Levels take little memory for each pair, and each call to Polars has its price."""
_SHORT, _LISTS = 30_000, 24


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
        return self.candidates[rivals], self._column(measure, self.candidates, self._kept).against(floor, rivals)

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
        return kept.get(measure) or kept.setdefault(measure, self._new_column(measure, pairs, kept))

    def _new_column(self, measure: Measure, pairs: Pairs, kept: dict[Measure, OnDemand]) -> OnDemand:
        def leads(least: float, which: Ints) -> Floats:
            return self.lead(measure, pairs[which], self._column(measure.base, pairs, kept)[which], least=least)

        if measure.lead:
            return TotalLead(leads, len(pairs)) if measure.table else OnDemand(partial(leads, np.inf), len(pairs))
        if measure.table:
            rows = {row: self._column(row.measure, pairs, kept) for row in measure.table}
            return Total(rows, pairs, self.records.columns)
        return OnDemand(lambda which: compare(self.records, [measure], pairs[which])[0], len(pairs))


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
