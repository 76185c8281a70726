"""All that follows from the rules' decisions and people's labels. Each part is worked out when first wanted."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.data.arrays import Floats, Ints
from engine.data.batches import once
from engine.data.labels import NO_LABELS, Labels
from engine.data.records import Records
from engine.entities.clusters import cluster_frame, find_clusters
from engine.entities.matches import Matches, final_matches, strength
from engine.measures.scorer import Scorer
from engine.rules.evaluator import Decisions


@dataclass(frozen=True, eq=False)
class Outcome:
    decisions: Decisions
    scorer: Scorer
    labels: Labels = NO_LABELS

    @property
    def records(self) -> Records:
        return self.scorer.records

    @once
    def matches(self) -> Matches:
        return final_matches(self.decisions, self.scorer, self.labels)

    @once
    def review(self) -> Matches:
        """The pairs that the rules leave to a person, and that nobody has labelled."""
        sent = np.flatnonzero(self.decisions.where("review"))
        waiting = sent[self.labels.pairs.find(self.decisions.pairs[sent]) < 0]
        return Matches(self.decisions.pairs[waiting], self.decisions.rule_ids[waiting])

    @once
    def strengths(self) -> Floats:
        return strength(self.scorer, self.matches.pairs)

    @once
    def clusters(self) -> Ints:
        apart, together = self.labels.pairs[~self.labels.match], self.labels.pairs[self.labels.match]
        return find_clusters(
            self.scorer.records,
            self.matches.pairs,
            self.strengths,
            self.decisions.rule_set.clusters.support,
            apart,
            together,
        )

    @once
    def cluster_frame(self) -> pl.DataFrame:
        return cluster_frame(self.scorer.records, self.clusters)
