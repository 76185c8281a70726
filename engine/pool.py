"""The pool: a bounded sample of candidates with every measure taken, on which the guide and the tree learn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.arrays import Floats
from engine.batches import once
from engine.measures.registry import METRICS, Measure
from engine.measures.scorer import Scorer
from engine.pairs import Pairs

POOL_SIZE = 25_000


@dataclass(frozen=True, eq=False)
class Pool:
    scorer: Scorer
    measures: tuple[Measure, ...]
    pairs: Pairs
    values: Floats
    """One row per measure, one column per pair."""
    weights: Floats
    """How many candidates each pair stands for."""
    _outside: dict[int, Floats] = field(default_factory=dict)

    def values_of(self, pairs: Pairs) -> Floats:
        """The same rows for any pairs. Those outside the pool are measured once."""
        places = self._sorted_keys.searchsorted(pairs.keys)
        outside = np.append(self._sorted_keys, -1)[places] != pairs.keys
        values = np.empty((len(self.measures), len(pairs)), np.float32)
        values[:, ~outside] = self.values[:, places[~outside]]
        keys = pairs[outside].keys.tolist()
        if new := [key for key in keys if key not in self._outside]:
            self._outside.update(zip(new, _measure(self.scorer, self.measures, Pairs.from_keys(new)).T, strict=True))
        if keys:
            values[:, outside] = np.array([self._outside[key] for key in keys]).T
        return values

    @once
    def _sorted_keys(self) -> Floats:
        return self.pairs.keys

    @once
    def _scale(self) -> tuple[Floats, Floats]:
        likeness = np.ma.masked_invalid(self._likeness(self.values))
        return likeness.mean(axis=1).filled(0)[:, None], likeness.std(axis=1).filled(1)[:, None]

    def _likeness(self, values: Floats) -> Floats:
        rows = [
            measure.sign * (np.log1p(row) if measure.metric.unit in ("count", "amount") and measure.sign < 0 else row)
            for measure, row in zip(self.measures, values, strict=True)
        ]
        return np.array(rows)

    def standardised(self, values: Floats) -> Floats:
        """Every measure on one scale, where more means more alike."""
        mean, spread = self._scale
        scores = ((self._likeness(values) - mean) / np.maximum(spread, 0.05)).astype(np.float32)
        return np.nan_to_num(scores)

    @once
    def scores(self) -> Floats:
        return self.standardised(self.values)


def build_pool(scorer: Scorer, measures: Sequence[Measure], seed: int = 0) -> Pool:
    pairs, weights = scorer.candidates, np.ones(len(scorer.candidates))
    if len(pairs) > POOL_SIZE:
        quick = Measure(METRICS["rare_words"])
        likeness = np.nan_to_num(scorer.on_candidates([quick])[quick.name]).astype(np.float64)
        chance = 1 + likeness**3 / max((likeness**3).mean(), 1e-9)  # Matches are few, so alike pairs get half the room.
        chance = (chance * POOL_SIZE / chance.sum()).clip(max=1)
        drawn = np.random.default_rng(seed).random(len(pairs)) < chance
        pairs, weights = pairs[drawn], 1 / chance[drawn]
    return Pool(scorer, tuple(measures), pairs, _measure(scorer, measures, pairs), weights)


def _measure(scorer: Scorer, measures: Sequence[Measure], pairs: Pairs) -> Floats:
    return np.array(list(scorer.on_pairs(measures, pairs).values()))
