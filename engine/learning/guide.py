"""The guide, a logistic model that is sensible from the first labels.

Its weights are held non-negative and pulled toward one common value, so with few labels it is close to the mean of all
measures, and it departs from that only as far as the labels show.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit
from threadpoolctl import ThreadpoolController

from engine.data.arrays import Floats
from engine.data.labels import Labels
from engine.learning.pool import Pool

SLIPS = 0.03
"""The share of labels expected to be wrong, which bounds what one mistake can do."""
_STEEPNESS, _STEEPNESS_PULL, _BIAS_PULL = 4.0, 0.3, 0.001

one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")
"""The guide's products are tiny. More BLAS threads only wait for each other: ten times slower on a busy machine."""


@dataclass(frozen=True, eq=False)
class Guide:
    pool: Pool
    weights: Floats
    bias: float
    loss: float
    """How badly it fits its labels, in nats, with what it costs to depart from the prior."""

    def probabilities(self, values: Floats) -> Floats:
        """The chance of a match, for pairs given as columns of the pool's measures."""
        return np.asarray(expit(self.weights @ self.pool.standardised(values) + self.bias))

    def log_odds(self) -> Floats:
        """For each pair of the pool."""
        with one_thread():
            return self.weights @ self.pool.scores + np.float32(self.bias)

    def on_pool(self) -> Floats:
        return np.asarray(expit(self.log_odds()))

    def best_cut(self) -> float:
        """The chance above which matching a pair raises the expected F1. It is half of the best F1."""
        chances = self.on_pool()
        order = np.argsort(-chances)
        weights = self.pool.weights[order]
        right = np.cumsum(weights * chances[order])
        return float((right / (np.cumsum(weights) + right[-1])).max()) if len(right) else 0.5


def fit_guide(pool: Pool, labels: Labels) -> Guide:
    x = pool.standardised(pool.values_of(labels.pairs)).astype(np.float64)
    sign = np.where(labels.match, 1.0, -1.0)
    emphasis = pool.emphasis
    # HIF's measures are near-copies of each other, so they are held harder, and leave the others' pull as it was.
    of_hif = np.array([measure.metric.needs_hif for measure in pool.measures])
    pull = (~of_hif).sum() ** 0.5 * np.where(of_hif, 6, 1)

    def loss(theta: Floats) -> tuple[float, Floats]:
        weights, steepness, bias = theta[:-2], theta[-2], theta[-1]
        right = expit(sign * (weights @ x + bias))
        seen = SLIPS + (1 - 2 * SLIPS) * right
        slope = -sign * (1 - 2 * SLIPS) * right * (1 - right) / seen
        gap, excess = weights - steepness * emphasis, steepness - _STEEPNESS
        penalty = pull * gap @ gap + _STEEPNESS_PULL * excess**2 + _BIAS_PULL * bias**2
        rest = [_STEEPNESS_PULL * excess - pull * gap @ emphasis, slope.sum() + _BIAS_PULL * bias]
        return penalty / 2 - np.log(seen).sum(), np.concatenate([x @ slope + pull * gap, rest])

    start = np.concatenate([emphasis, [1, -(emphasis @ x).sum() / max(len(labels), 1)]])
    lowest = np.append(np.zeros(len(x) + 1), -np.inf)
    with one_thread():
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(lowest, np.inf), options={"ftol": 1e-5})
    return Guide(pool, best.x[:-2].astype(np.float32), float(best.x[-1]), float(best.fun))
