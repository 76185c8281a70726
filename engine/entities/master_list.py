"""An outcome as one list of things: each cluster with its lasting id and its merged record."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.data.arrays import Ints
from engine.data.batches import in_parallel, once
from engine.data.headers import named_apart
from engine.data.records import Records
from engine.entities.cluster_ids import cluster_frame, record_prints, record_tables
from engine.entities.lineage import NO_DELIVERY, Delivery, Lineage
from engine.entities.outcome import Outcome
from engine.entities.survivorship import Merger
from engine.rules.document import Survivor


@dataclass(frozen=True, eq=False)
class MasterList:
    lineage: Lineage
    merger: Merger
    survivors: Sequence[Survivor]
    """The choices that were made. Other columns follow their kind."""

    @classmethod
    def of(cls, outcome: Outcome, previous: Delivery = NO_DELIVERY) -> "MasterList":
        records = outcome.records
        lineage = Lineage(record_tables(records), record_prints(records), outcome.clusters, previous)
        return cls(lineage, Merger(records), outcome.decisions.rule_set.survivors)

    @property
    def records(self) -> Records:
        return self.merger.records

    @property
    def cluster_frame(self) -> pl.DataFrame:
        return cluster_frame(self.records, self.lineage.ids)

    @once
    def clusters(self) -> Ints:
        """Each once, in the order in which the files first name them."""
        first = np.full(len(self.records), len(self.records), np.int32)
        np.minimum.at(first, self.lineage.cluster, self.records.file_places)
        named = np.flatnonzero(first < len(first))
        return named[np.argsort(first[named])]

    def sources(self, clusters: Ints) -> dict[str, Ints]:
        """By column, the record that gives each of these clusters its value, or -1."""
        survivors = self.merger.survivors(self.survivors)
        found = in_parallel(lambda one: self.merger.sources(one, self.lineage.cluster, clusters), survivors)
        return dict(zip(self.merger.columns, found, strict=True))

    def merged(self, clusters: Ints | None = None) -> pl.DataFrame:
        """One row for each cluster, or for each of these."""
        clusters = self.clusters if clusters is None else clusters
        values = (one for name, sources in self.sources(clusters).items() for one in self.merger.values(name, sources))
        return named_apart([self.lineage.ids[clusters], *values])
