"""What the guided tree is fitted to: the guide's opinion of the pool, the labels, and thinned copies of both."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Floats, compacted
from engine.data.labels import Labels
from engine.learning.guide import Guide
from engine.measures.catalogue import Measure
from engine.rules.evaluator import holds
from engine.rules.tree import Tree, leaves

LABEL_WEIGHT = 2.0

THINNED_WEIGHT, THINNED_SHARE = 0.05, 0.4
"""How much the thinned copy counts, and the share of rivals left in it."""
ALL_KEPT = 6000
"""This many of the most alike examples are kept, and the doubtful ones. A few clear ones stand for the rest."""


class Expected(NamedTuple):
    """A score as the guide expects it."""

    precision: float
    recall: float
    f1: float


@dataclass(frozen=True, eq=False)
class Examples:
    measures: tuple[Measure, ...]
    values: Floats
    """One row per measure, one column per example."""
    chances: Floats
    """That each is a match."""
    weights: Floats
    doubts: float
    """How many errors the guide expects of itself."""

    def only(self, measures: Sequence[Measure]) -> "Examples":
        return replace(self, measures=tuple(measures), values=self.values[[self.measures.index(m) for m in measures]])

    def merged(self) -> "Examples":
        """Those with the same values as one. No tree can tell them apart, and levels have few patterns."""
        frame = pl.DataFrame(self.values.T, orient="row").with_row_index()
        first = frame.select(pl.col("index").first().over(frame.columns[1:])).to_series().to_numpy()
        kept, group = compacted(first, len(first))
        weights = np.bincount(group, self.weights).astype(float)
        chances = np.bincount(group, self.weights * self.chances) / weights
        return Examples(self.measures, self.values[:, kept], chances, weights, self.doubts)

    @property
    def by_name(self) -> dict[str, Floats]:
        return {measure.name: row for measure, row in zip(self.measures, self.values, strict=True)}

    def expected(self, tree: Tree) -> Expected:
        ways = (
            holds(steps, self.by_name, len(self.weights))
            for steps, verdict in leaves(tree).values()
            if verdict == "match"
        )
        return self.expected_of(np.logical_or.reduce([np.zeros(len(self.weights), bool), *ways]))

    def expected_of(self, matched: Bools) -> Expected:
        right = float(self.weights[matched] @ self.chances[matched])
        found, true = float(self.weights[matched].sum()), max(float(self.weights @ self.chances), 1e-9)
        return Expected(right / found if found else 1.0, right / true, 2 * right / (found + true))


def guided_examples(guide: Guide, labels: Labels, seed: int, further: Sequence[Measure] = ()) -> Examples:
    """`further` are measures that the pool lacks, and so the guide does not read."""
    pool, rng = guide.pool, np.random.default_rng(seed)
    unlabelled = labels.pairs.find(pool.pairs) < 0
    pairs = pool.pairs[unlabelled] + labels.pairs
    values = np.hstack([pool.values[:, unlabelled], pool.values_of(labels.pairs)])
    further = [measure for measure in further if measure not in pool.measures]
    measures = (*pool.measures, *further)
    values = np.vstack([values, *pool.scorer.on_pairs(further, pairs).values()])
    chances = np.concatenate([guide.sharpened().on_pool()[unlabelled], labels.match]).astype(np.float64)
    lightest = pool.weights.min() if len(pool.pairs) else 1
    weights = np.concatenate([pool.weights[unlabelled], np.full(len(labels), LABEL_WEIGHT * lightest)])
    if leads := [measure for measure in measures if measure.lead]:
        # “The best candidate wins” fails in tables where many records have no partner. So each pair comes again, with
        # its verdict but with the lead that it would have if most of its rivals were gone.
        bases = pool.scorer.on_pairs([one.base for one in leads if one.base not in measures], pairs)
        bases |= {measure.name: row for measure, row in zip(measures, values, strict=True)}
        present = rng.random(len(pool.scorer.records)) < THINNED_SHARE
        thinned = values.copy()
        for measure in leads:
            thinned[measures.index(measure)] = pool.scorer.lead(measure, pairs, bases[measure.base.name], present)
        values, chances = np.hstack([values, thinned]), np.tile(chances, 2)
        weights = np.concatenate([weights, weights * THINNED_WEIGHT])
    ranks = (-guide.probabilities(values[: len(pool.measures)])).argsort(kind="stable").argsort() + 1
    kept = np.maximum((ALL_KEPT / ranks) ** 1.5, 4 * chances * (1 - chances)).clip(max=1)
    if pool.features.table:  # One column's agreement can let in pairs that are unlike in all else.
        kept[:] = 1
    drawn = rng.random(len(kept)) < kept
    chances, weights = chances[drawn], (weights / kept)[drawn]
    return Examples(measures, values[:, drawn], chances, weights, float(weights @ np.minimum(chances, 1 - chances)))
