"""For each stage that is marked as splittable: how its input is cut into parts, and how their results are joined."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.cleaning.values import cleaned
from engine.data.arrays import Floats, compacted
from engine.data.attribute import Kind
from engine.data.batches import slices
from engine.data.excerpt import Excerpt
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.stages import StandIns
from engine.distributed.parcels import parcel
from engine.distributed.workers import Workers
from engine.measures.catalogue import Measure, parse_measure
from engine.measures.scorer import compare, compare_within


@dataclass(frozen=True)
class InParts:
    workers: Workers
    part_rows: int

    @property
    def stand_ins(self) -> StandIns:
        return {cleaned: self.cleaned, compare: self.compare}

    def cleaned(self, texts: pl.Series, kind: Kind) -> pl.Series:
        parts = ((texts[rows], kind) for rows in slices(len(texts), self.part_rows))
        return pl.concat(self.workers.each(cleaned, parts), rechunk=True)

    def compare(self, records: Records, measures: Sequence[Measure], pairs: Pairs) -> Floats:
        def part(some: Pairs) -> tuple[Excerpt, list[str], Pairs]:
            involved, places = compacted(np.concatenate([some.a, some.b]), len(records))
            return (
                parcel(records.excerpt, involved, measures),
                [one.name for one in measures],
                Pairs(*np.split(places, 2)),
            )

        if not measures or not len(pairs):
            return np.empty((len(measures), len(pairs)), np.float32)
        parts = (part(pairs[rows]) for rows in slices(len(pairs), self.part_rows // 2))
        return np.hstack(list(self.workers.each(_compare, parts)))


def _compare(excerpt: Excerpt, names: list[str], pairs: Pairs) -> Floats:
    return compare_within(excerpt, [parse_measure(name) for name in names], pairs)
