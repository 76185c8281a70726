"""Weighs the columns for the measure `weighted_agreement`, by how much each tells matches from the rest.

Rules of three conditions cannot ask about eight columns one by one. Whole-number weights can be read and changed.
"""

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from engine.data.arrays import Floats
from engine.learning.guide import Guide, one_thread
from engine.measures.catalogue import Measure, weighted
from engine.measures.scorer import compare

FEWEST_COLUMNS, MOST_COLUMNS, HEAVIEST = 3, 8, 5
_SHORT = ("boolean", "number", "date", "word", "short_text")


def weighted_measures(guide: Guide, allowed: tuple[str, ...] | None) -> list[Measure]:
    """The measure and its lead, or nothing where too few short columns count. `allowed` limits the attributes."""
    pool, records = guide.pool, guide.pool.scorer.records
    names = [one.name for one in records.attributes if one.type in _SHORT and (allowed is None or one.name in allowed)]
    if len(names) < FEWEST_COLUMNS or not len(pool.pairs):
        return []
    agreements = np.nan_to_num(compare(records, [weighted({name: 1}) for name in names], pool.pairs) - 0.5)
    chances, shares = guide.on_pool(), pool.weights / pool.weights.sum()
    kept = np.argsort(-_fit(agreements, chances, shares), kind="stable")[:MOST_COLUMNS]
    slopes = _fit(agreements[kept], chances, shares)
    rounded = np.round(HEAVIEST * slopes / max(slopes.max(), 1e-9)).astype(int).tolist()
    weights = {names[place]: weight for place, weight in zip(kept, rounded, strict=True) if weight}
    return [weighted(weights), weighted(weights, "both")] if len(weights) >= FEWEST_COLUMNS else []


def _fit(agreements: Floats, chances: Floats, shares: Floats) -> Floats:
    """The slopes, none negative, of a logistic model of the guide's probabilities."""
    x = np.vstack([agreements, np.ones(len(chances))])

    def loss(theta: Floats) -> tuple[float, Floats]:
        odds = theta @ x
        return float(shares @ (np.logaddexp(0, odds) - chances * odds)), x @ (shares * (expit(odds) - chances))

    bounds = Bounds(np.append(np.zeros(len(agreements)), -np.inf), np.inf)
    with one_thread():
        return np.asarray(minimize(loss, np.zeros(len(x)), jac=True, method="L-BFGS-B", bounds=bounds).x[:-1])
