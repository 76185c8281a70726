"""Stage 4: the guide, a logistic model that is sensible from the first labels."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from engine.arrays import Floats
from engine.labels import Labels
from engine.pool import Pool

P = dict(pull=1.0, common=4.0, noise=0.02, cpull=0.05)


@dataclass(frozen=True, eq=False)
class Guide:
    pool: Pool
    weights: Floats
    bias: float

    def probabilities(self, values: Floats) -> Floats:
        return expit(self.weights @ self.pool.standardised(values) + self.bias)

    def on_pool(self) -> Floats:
        return expit(self.weights @ self.pool.scores + self.bias)


def fit_guide(pool: Pool, labels: Labels) -> Guide:
    x = pool.standardised(pool.values_of(labels.pairs)).astype(np.float64)
    sign = np.where(labels.match, 1.0, -1.0)
    count = len(x)
    base = pool.prior if hasattr(pool, "prior") else np.full(count, 1 / count)
    pull = P["pull"] * count**0.5
    e = P["noise"]

    def loss(theta: Floats) -> tuple[float, Floats]:
        weights, common, bias = theta[:-2], theta[-2], theta[-1]
        right = expit(sign * (weights @ x + bias))
        seen = e + (1 - 2 * e) * right
        slope = -sign * (1 - 2 * e) * right * (1 - right) / seen
        gap = weights - common * base
        value = -np.log(seen).sum() + pull * gap @ gap / 2 + P["cpull"] * (common - P["common"]) ** 2 / 2 + 0.001 * bias**2 / 2
        return value, np.concatenate([x @ slope + pull * gap, [-pull * gap @ base + P["cpull"] * (common - P["common"]), slope.sum() + 0.001 * bias]])

    start = np.concatenate([base, [1, 0]])
    start[-1] = -(base @ x).mean() if len(labels) else 0
    theta = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(0, None)] * (count + 1) + [(None, None)]).x
    return Guide(pool, theta[:-2].astype(np.float32), float(theta[-1]))
