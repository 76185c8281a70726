"""The pool: a bounded sample of candidates with every measure taken, on which the guide and the tree learn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.data.arrays import Floats, Ints
from engine.data.batches import once
from engine.data.pairs import Pairs
from engine.measures.catalogue import METRICS, Measure, offered_measures
from engine.measures.scorer import Scorer

POOL_SIZE = 25_000


@dataclass(frozen=True, eq=False)
class Pool:
    scorer: Scorer
    measures: tuple[Measure, ...]
    pairs: Pairs
    """Sorted."""
    values: Floats
    """One row per measure, one column per pair."""
    weights: Floats
    """How many candidates each pair stands for."""
    _outside: dict[int, Floats] = field(default_factory=dict)

    def places(self, pairs: Pairs) -> Ints:
        """Where each pair stands in the pool, or -1."""
        at = self._keys.searchsorted(pairs.keys)
        return np.where(self._keys[at] == pairs.keys, at, -1)

    def values_of(self, pairs: Pairs) -> Floats:
        """The same rows for any pairs. Those outside the pool are measured once."""
        places = self.places(pairs)
        outside = places < 0
        values = np.empty((len(self.measures), len(pairs)), np.float32)
        values[:, ~outside] = self.values[:, places[~outside]]
        keys = pairs[outside].keys.tolist()
        if new := [key for key in keys if key not in self._outside]:
            self._outside.update(zip(new, _measure(self.scorer, self.measures, Pairs.from_keys(new)).T, strict=True))
        if keys:
            values[:, outside] = np.array([self._outside[key] for key in keys]).T
        return values

    def standardised(self, values: Floats) -> Floats:
        """Every measure on one scale, where more means more alike and missing is average."""
        mean, spread = self._scale
        scores = (self._likeness(values) - mean) / spread
        scores[np.isnan(scores)] = 0
        return scores

    @once
    def scores(self) -> Floats:
        return self.standardised(self.values)

    @once
    def emphasis(self) -> Floats:
        """Each measure's share of the say before any label."""
        shares = np.array([_say(measure) for measure in self.measures])
        return np.asarray(shares / shares.sum()) if shares.any() else np.full(len(shares), 1 / len(shares))

    @once
    def likeness(self) -> Floats:
        """How alike each pair looks before any label."""
        return self.emphasis.astype(np.float32) @ self.scores

    def likeness_of(self, pairs: Pairs) -> Floats:
        return self.emphasis.astype(np.float32) @ self.standardised(self.values_of(pairs))

    @once
    def _keys(self) -> Ints:
        return np.append(self.pairs.keys, np.iinfo(np.int64).max)

    @once
    def _scale(self) -> tuple[Floats, Floats]:
        rows = [row[~np.isnan(row)] for row in self._likeness(self.values)]
        scale = np.array([(row.mean(), max(row.std(), 0.05)) if len(row) else (0, 1) for row in rows], np.float32)
        return scale[:, :1], scale[:, 1:]

    @once
    def _reshaped(self) -> tuple[list[int], list[int], list[int]]:
        distances = [row for row, measure in enumerate(self.measures) if measure.metric.distance]
        unbounded = [row for row in distances if self.measures[row].metric.unit != "share"]
        return distances, unbounded, [row for row, measure in enumerate(self.measures) if measure.lead == "both"]

    def _likeness(self, values: Floats) -> Floats:
        distances, unbounded, mutual = self._reshaped
        likeness = values.copy()
        likeness[unbounded] = np.log1p(likeness[unbounded])
        likeness[distances] *= -1
        likeness[mutual] = np.tanh(likeness[mutual] / 0.1)  # Being each other's best matters more than by how much.
        return likeness


def _say(measure: Measure) -> float:
    """Measures that see more than one attribute get more, and so does one that has no near-copies among the rest."""
    if measure.metric.needs_hif:
        return 0  # They count only as far as labels show a need, so offering them does no harm.
    if measure.lead:
        return 6
    if measure.metric.name == "opening":
        return 10
    return 3 if measure.attribute is None or measure.metric.name == "overall" else 1


def build_pool(scorer: Scorer, seed: int = 0, measures: Sequence[Measure] | None = None) -> Pool:
    """Without `measures`, it has all that suit the records."""
    measures = offered_measures(scorer.records) if measures is None else measures
    pairs, weights = scorer.candidates, np.ones(len(scorer.candidates))
    if len(pairs) > POOL_SIZE:
        quick = Measure(METRICS["rare_words"], lead="either")
        likeness, lead = scorer.on_candidates([quick.base, quick]).values()
        # Matches are few, so a third of the room goes to alike pairs and a third to records' best candidates.
        parts = np.nan_to_num(likeness).astype(np.float64) ** 3, lead >= 0
        chance = 1 + sum(part / max(part.mean(), 1e-9) for part in parts) * np.ones(len(pairs))
        chance = (chance * POOL_SIZE / chance.sum()).clip(max=1)
        drawn = np.random.default_rng(seed).random(len(pairs)) < chance
        pairs, weights = pairs[drawn], 1 / chance[drawn]
    return Pool(scorer, tuple(measures), pairs, _measure(scorer, measures, pairs), weights)


def _measure(scorer: Scorer, measures: Sequence[Measure], pairs: Pairs) -> Floats:
    return np.array(list(scorer.on_pairs(measures, pairs).values()))
