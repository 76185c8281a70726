"""The pool: a bounded sample of candidates with every measure taken, on which the guide and the tree learn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.data.arrays import Floats, Ints
from engine.data.batches import once
from engine.data.pairs import Pairs
from engine.learning.features import Features, features_for
from engine.measures.catalogue import Measure
from engine.measures.lead import behind_best
from engine.measures.metrics import METRICS
from engine.measures.offer import pool_measures
from engine.measures.scorer import Scorer

POOL_SIZE, _MOST_SCORED = 25_000, 100_000
_BEHIND = 3
"""In choosing the pool, to trail its records' best candidate costs a pair three times as much as to look unlike."""
_FEW_EACH, _STRANGERS = 2, 50
"""Under two candidates a record may all be matches, so some random pairs join them: rules need both kinds."""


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

    def row(self, measure: Measure) -> Floats:
        """Any measure's values for the pool's pairs."""
        if measure in self.measures:
            return np.asarray(self.values[self.measures.index(measure)])
        if measure.table and not measure.lead:
            return np.asarray(sum(line.earned(self.row(line.measure)) for line in measure.table))
        return self.scorer.on_pairs([measure], self.pairs)[measure.name]

    @once
    def features(self) -> Features:
        return features_for(self.measures, self.values)

    @once
    def scores(self) -> Floats:
        """One row per feature, one column per pair."""
        return self.features.of(self.values)

    @once
    def likeness(self) -> Floats:
        """How alike each pair looks before any label."""
        return self.features.prior.astype(np.float32) @ self.scores

    def likeness_of(self, pairs: Pairs) -> Floats:
        return self.features.prior.astype(np.float32) @ self.features.of(self.values_of(pairs))

    @once
    def _keys(self) -> Ints:
        return np.append(self.pairs.keys, np.iinfo(np.int64).max)


def build_pool(scorer: Scorer, weights: Floats, seed: int = 0, measures: Sequence[Measure] | None = None) -> Pool:
    """`weights` say how many pairs each candidate stands for. Without `measures`, it has all that suit the records."""
    measures = pool_measures(scorer.records) if measures is None else measures
    rng = np.random.default_rng(seed)
    drawn: Ints = np.arange(len(weights))

    def draw(appeal: Floats, size: int) -> tuple[Ints, Floats]:
        chance = (appeal * size / appeal.sum()).clip(max=1)
        kept = rng.random(len(appeal)) < chance
        return drawn[kept], weights[kept] / chance[kept]

    if len(drawn) > _MOST_SCORED:
        drawn, weights = draw(weights, _MOST_SCORED)
    if len(drawn) > POOL_SIZE:
        rank = (-_promise(scorer, measures, drawn)).argsort(kind="stable").argsort()
        # Matches are few, so most of the room goes to the pairs that look most alike.
        matches = len(scorer.records) * len(drawn) / len(scorer.candidates)
        drawn, weights = draw(np.sqrt(weights) * (0.1 + 1 / (1 + (rank / matches) ** 2)), POOL_SIZE)
    pairs, records = scorer.candidates[drawn], scorer.records
    if 0 < len(pairs) < _FEW_EACH * len(records.distinct) and len(pairs) == len(scorer.candidates):
        strangers = records.of_originals(records.random_pairs(_STRANGERS, rng)).unique().without(pairs)
        order = (pairs + strangers).keys.argsort()
        pairs, weights = (pairs + strangers)[order], np.append(weights, np.ones(len(strangers)))[order]
    return Pool(scorer, tuple(measures), pairs, _measure(scorer, measures, pairs), weights.astype(np.float64))


def _promise(scorer: Scorer, measures: Sequence[Measure], drawn: Ints) -> Floats:
    """How alike these candidates look at a glance. A hard match looks unlike, but is still its records' best."""
    quick = next((one for one in measures if one.table), Measure(METRICS["rare_letters"]))
    values = np.nan_to_num(scorer.on_demand([quick])[quick.name][drawn])
    return np.asarray(values - _BEHIND * np.minimum(*behind_best(scorer.candidates[drawn], values)))


def _measure(scorer: Scorer, measures: Sequence[Measure], pairs: Pairs) -> Floats:
    return np.array(list(scorer.on_pairs(measures, pairs).values()))
