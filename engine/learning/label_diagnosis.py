"""What the labels are doing: whether more still change decisions, and which look like mistakes."""

import numpy as np

from engine.data.arrays import Ints
from engine.data.labels import Labels
from engine.learning.guide import fit_guide
from engine.learning.pool import Pool

STEP = 10
SETTLED = 0.02
"""Labelling has done its work when `STEP` more labels change fewer verdicts than this share of the matches."""


def change(pool: Pool, labels: Labels) -> float:
    """The guide's verdicts that the last `STEP` labels changed, as a share of its matches."""
    before, after = (fit_guide(pool, part).log_odds() > 0 for part in (labels[:-STEP], labels))
    return float(pool.weights[before != after].sum() / max(pool.weights[before | after].sum(), 1))


def suspects(pool: Pool, labels: Labels, folds: int = 10) -> Ints:
    """The labels that a guide fitted without them finds very unlikely, the least likely first."""
    if len(labels) < 2 * STEP:
        return np.zeros(0, int)
    chances, fold = np.empty(len(labels)), np.arange(len(labels)) % folds
    for held in range(folds):
        own = fold == held
        chances[own] = fit_guide(pool, labels[~own]).probabilities(pool.values_of(labels.pairs[own]))
    belief = np.where(labels.match, chances, 1 - chances)
    return np.argsort(belief)[: np.sum(belief < 0.15)]
