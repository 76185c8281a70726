"""One set with its true matches, and the calls that the commands make on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress

import polars as pl

from benchmarks.sets import DATA, read_set
from engine import pipeline
from engine.data.pairs import Pairs
from engine.data.table import Table
from engine.entities.outcome import Outcome
from engine.evaluation.scores import Score, score_clusters, score_pairs
from engine.io.label_files import read_columns, read_true_matches
from engine.learning.active_sampler import simulated_labels
from engine.learning.learner import LearnOptions
from engine.learning.pool import Pool
from engine.rules.document import RuleSet


@dataclass(frozen=True, eq=False)
class Job:
    name: str
    """Of a public set, or a folder."""

    @cached_property
    def prepared(self) -> pipeline.Prepared:
        return pipeline.prepare(read_set(self.name))

    @cached_property
    def truth(self) -> pl.DataFrame:
        return read_columns(DATA / self.name / "matches.csv", ("left_id", "right_id"))

    @cached_property
    def true_pairs(self) -> Pairs:
        return read_true_matches(DATA / self.name / "matches.csv", self.prepared.records)

    def learn(self, seed: int = 0, budget: int = 100, wrong: float = 0) -> RuleSet:
        pool = _pool(self.prepared, seed)
        labels = simulated_labels(pool, self.true_pairs, budget, seed, wrong)
        return pipeline.learn(self.prepared, pool, labels, LearnOptions(seed=seed))

    def f1(self, rule_set: RuleSet) -> float:
        return 100 * score(pipeline.resolve(rule_set, self.prepared), self.truth).f1

    def crowded(self, rule_set: RuleSet) -> int:
        """How many records share their cluster with another of a table that has no duplicates."""
        layout, clusters = self.prepared.records.layout, pipeline.resolve(rule_set, self.prepared).clusters
        return sum(
            int(pl.Series(clusters[span]).is_duplicated().sum()) for span in compress(layout.spans, layout.exclusive)
        )

    def score_on(self, rule_set: RuleSet, parts: Sequence[Table]) -> Score:
        """On some of the records of each table."""
        known = (pl.col(side).is_in(parts[at].ids.implode()) for side, at in (("left_id", 0), ("right_id", -1)))
        return score(pipeline.resolve(rule_set, pipeline.prepare_for(rule_set, parts)), self.truth.filter(*known))


_pool: Callable[[pipeline.Prepared, int], Pool] = lru_cache(maxsize=1)(pipeline.Prepared.pool)


def score(outcome: Outcome, truth: pl.DataFrame) -> Score:
    """Two tables are scored on their matches, and any other number on the pairs inside the clusters."""
    if outcome.records.linking:
        return score_pairs(outcome.matches.frame(outcome.records), truth, one_table=False)
    return score_clusters(outcome.cluster_frame, truth)
