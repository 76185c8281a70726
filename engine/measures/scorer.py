"""Computes the measures that are asked for, in bounded batches, and keeps those taken on all candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.data.arrays import Bools, Floats, Ints, compacted
from engine.data.batches import CORES, in_parallel, once, slices
from engine.data.excerpt import Excerpt
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.measures.catalogue import Measure
from engine.measures.comparison import Comparison
from engine.measures.lead import lead

BATCH = 25_000
DECIMALS = 4
"""Values are rounded, so that a threshold means the same on every machine and a pair's shown value is its real one."""


@dataclass(frozen=True, eq=False)
class Scorer:
    records: Records
    candidates: Pairs
    kept: dict[str, Floats] = field(default_factory=dict)
    """Values on all candidates, by measure name."""

    @once
    def lonely(self) -> Ints:
        """The records that have no candidate."""
        paired = np.zeros(len(self.records), bool)
        paired[self.candidates.a] = paired[self.candidates.b] = True
        return np.flatnonzero(~paired)

    @property
    def summary(self) -> str:
        return summary(len(self.records), len(self.candidates), len(self.lonely))

    def on_candidates(self, measures: Sequence[Measure]) -> dict[str, Floats]:
        """Each measure's value for every candidate, by name."""
        new = [one for one in dict.fromkeys(measure.base for measure in measures) if one.name not in self.kept]
        self.kept.update(zip((one.name for one in new), compare(self.records, new, self.candidates), strict=True))
        for measure in measures:
            if measure.lead and measure.name not in self.kept:
                base = self.kept[measure.base.name]
                self.kept[measure.name] = lead(self.candidates, base, self.candidates, base)[measure.lead]
        return {measure.name: self.kept[measure.name] for measure in measures}

    def on_pairs(self, measures: Sequence[Measure], pairs: Pairs) -> dict[str, Floats]:
        """The same for any pairs, candidates or not."""
        bases = list(dict.fromkeys(measure.base for measure in measures))
        values = dict(zip((one.name for one in bases), compare(self.records, bases, pairs), strict=True))
        values |= self.leads([measure for measure in measures if measure.lead], pairs, values)
        return {measure.name: values[measure.name] for measure in measures}

    def touching(self, pairs: Pairs) -> Bools:
        """The candidates that share a record with one of these pairs."""
        involved = np.zeros(len(self.records), bool)
        involved[pairs.a] = involved[pairs.b] = True
        return np.asarray(involved[self.candidates.a] | involved[self.candidates.b])

    def leads(
        self, measures: Sequence[Measure], pairs: Pairs, values: dict[str, Floats], present: Bools | None = None
    ) -> dict[str, Floats]:
        """Leads, given their base `values`. With `present`, as they would be if the tables held only those records."""
        bases = list(dict.fromkeys(measure.base for measure in measures))
        if not bases:
            return {}
        near = self.touching(pairs)
        if near.mean() > 0.3 if len(near) else True:
            self.on_candidates(bases)
        if present is not None:
            near &= present[self.candidates.a] & present[self.candidates.b]
        rivals = self.candidates[near]
        new = [one for one in bases if one.name not in self.kept]
        scores = dict(zip(new, compare(self.records, new, rivals), strict=True))
        by_side = {
            base: lead(pairs, values[base.name], rivals, scores[base] if base in scores else self.kept[base.name][near])
            for base in bases
        }
        return {measure.name: by_side[measure.base][measure.lead] for measure in measures if measure.lead}


def summary(records: int, candidates: int, lonely: int) -> str:
    if not candidates:
        return "There are no candidate pairs: no two records share a word or a group of letters."
    alone = f" Records that resemble no other, and so have none: {lonely:,}." if lonely else ""
    return f"{records:,} records give {candidates:,} candidate pairs.{alone}"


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
            measure = measures[row]
            taken = comparison.on(measure.attribute).take(measure.metric.compute, *measure.weights)
            values[row, batch] = taken.clip(-1e30, 1e30).round(DECIMALS)
        comparison.release()

    if measures:
        batches = slices(len(pairs), min(BATCH, max(len(pairs) // CORES + 1, 1000)))
        in_parallel(fill, range(len(batches)))
    return values
