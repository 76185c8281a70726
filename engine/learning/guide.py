"""The guide, a logistic model that is sensible from the first labels.

Its weights are held non-negative and pulled toward one common value, so with few labels it is close to the mean of all
measures, and it departs from that only as far as the labels show.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from engine.data.arrays import Floats
from engine.data.labels import Labels
from engine.learning.features import POINTS_PER_NAT
from engine.learning.pool import Pool
from engine.measures.catalogue import Row

SLIPS = 0.03
"""The share of labels expected to be wrong, which bounds what one mistake can do."""
_STEEPNESS_PULL, _BIAS_PULL = 4.8, 0.001
"""How firmly the prior's overall strength is held at 1, and the bias at 0."""
_SHARPER = 1.5
_BESIDE_LEAD = 0.4
"""A lead goes by the prior's points, and takes the credit of columns that only break ties. They keep this share."""


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_thread() -> AbstractContextManager[object]:
    """The guide's products are tiny. More BLAS threads only wait for each other: ten times slower on a busy machine."""
    limited: AbstractContextManager[object] = _thread_pools().limit(limits=1, user_api="blas")
    return limited


def expit(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


@dataclass(frozen=True, eq=False)
class Guide:
    pool: Pool
    weights: Floats
    bias: float
    loss: float
    """How badly it fits its labels, in nats, with what it costs to depart from the prior."""

    def probabilities(self, values: Floats) -> Floats:
        """The chance of a match, for pairs given as columns of the pool's measures."""
        return expit(self.weights @ self.pool.features.of(values) + self.bias)

    def log_odds(self) -> Floats:
        """For each pair of the pool."""
        with one_thread():
            return self.weights @ self.pool.scores + np.float32(self.bias)

    def on_pool(self) -> Floats:
        return expit(self.log_odds())

    def sharpened(self) -> "Guide":
        """With the same verdicts, and surer of them. Held to its prior, the guide doubts more than it errs."""
        return replace(self, weights=self.weights * _SHARPER, bias=self.bias * _SHARPER)

    def points(self) -> list[Row]:
        """Its steps as whole points, less those that earn nothing or that no pair has."""
        rows, start, weights = [], 0, self.weights
        if any(measure.lead for measure in self.pool.measures):
            weights = np.maximum(weights, _BESIDE_LEAD * self.pool.features.prior)
        for row in self.pool.features.table:
            steps, start = weights[start : start + len(row.points)], start + len(row.points)
            values = self.pool.values[self.pool.measures.index(row.measure)]
            met = np.union1d(0, row.reached(values[~np.isnan(values)]))
            earned = np.round(POINTS_PER_NAT * np.append(-steps[0], np.cumsum(steps[1:]))[met]).astype(int)
            if len(rises := np.flatnonzero(np.diff(earned)) + 1):
                cuts = tuple(row.cuts[step - 1] for step in met[rises])
                rows.append(Row(row.measure, cuts, (int(earned[0]), *earned[rises].tolist())))
        return rows

    def best_cut(self) -> float:
        """The chance above which matching a pair raises the expected F1. It is half of the best F1."""
        chances = self.on_pool()
        order = np.argsort(-chances)
        weights = self.pool.weights[order]
        right = np.cumsum(weights * chances[order])
        return float((right / (np.cumsum(weights) + right[-1])).max()) if len(right) else 0.5


def fit_guide(pool: Pool, labels: Labels) -> Guide:
    from scipy.optimize import Bounds, minimize  # A run that only applies rules is spared its import.

    x = pool.features.of(pool.values_of(labels.pairs)).astype(np.float64)
    sign, emphasis, pull = np.where(labels.match, 1.0, -1.0), pool.features.prior, pool.features.pull

    def loss(theta: Floats) -> tuple[float, Floats]:
        weights, steepness, bias = theta[:-2], theta[-2], theta[-1]
        right = expit(sign * (weights @ x + bias))
        seen = SLIPS + (1 - 2 * SLIPS) * right
        slope = -sign * (1 - 2 * SLIPS) * right * (1 - right) / seen
        gap, excess = weights - steepness * emphasis, steepness - 1
        penalty = pull * gap @ gap + _STEEPNESS_PULL * excess**2 + _BIAS_PULL * bias**2
        rest = [_STEEPNESS_PULL * excess - pull * gap @ emphasis, slope.sum() + _BIAS_PULL * bias]
        return penalty / 2 - np.log(seen).sum(), np.concatenate([x @ slope + pull * gap, rest])

    start = np.concatenate([emphasis, [1, -(emphasis @ x).sum() / max(len(labels), 1)]]) / 4
    lowest = np.append(np.zeros(len(x) + 1), -np.inf)
    with one_thread():
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(lowest, np.inf), options={"ftol": 1e-5})
    return Guide(pool, best.x[:-2].astype(np.float32), float(best.x[-1]), float(best.fun))
