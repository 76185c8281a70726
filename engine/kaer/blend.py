"""The guide's and KAER's opinions as one. KAER is usually the less accurate, but its mistakes are other ones.

The blend starts as the mean of their log-odds. Where KAER adds nothing, that finds fewer of the rules' mistakes than
the guide alone, so the answers that KAER has not learned from then decide how much say it keeps.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit, logit

from engine.data.arrays import Bools, Floats
from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.kaer.opinions import Opinions
from engine.learning.guide import Guide

_SUREST = 1e-5
"""KAER's probabilities are stored to five decimals, so neither side may count as surer than that."""
_MEAN, _PULL = np.array([0.5, 0.5, 0.0]), np.array([4.0, 4.0, 1.0])
"""The weights of the guide, KAER and a bias before any answer, and how firmly they are held: to about ±0.5 and ±1."""


@dataclass(frozen=True, eq=False)
class Blend:
    kaer: Opinions
    weights: Floats

    def chances(self, pairs: Pairs, guide: Floats) -> Floats:
        """The chance of a match, given the guide's for the same pairs. That stands where KAER has not scored one."""
        kaer = self.kaer.on(pairs)
        return np.where(np.isnan(kaer), guide, expit(self.weights @ _log_odds(guide, kaer)))


def fit_blend(guide: Guide, kaer: Opinions, answers: Labels) -> Blend:
    """KAER must have learned from none of the `answers`."""
    answers = answers[kaer.pairs.find(answers.pairs) >= 0]
    by_guide = guide.probabilities(guide.pool.values_of(answers.pairs))
    return Blend(kaer, _weights(_log_odds(by_guide, kaer.on(answers.pairs)), answers.match))


def _log_odds(guide: Floats, kaer: Floats) -> Floats:
    """A row for each weight."""
    both = np.array([guide, kaer], np.float64).clip(_SUREST, 1 - _SUREST)
    return np.vstack([logit(both), np.ones(len(guide))])


def _weights(log_odds: Floats, match: Bools) -> Floats:
    """A logistic regression, in which neither opinion may count against itself."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        total, gap = weights @ log_odds, weights - _MEAN
        misfit = np.logaddexp(0, total).sum() - total @ match
        return misfit + _PULL @ gap**2 / 2, log_odds @ (expit(total) - match) + _PULL * gap

    return minimize(loss, _MEAN, jac=True, method="L-BFGS-B", bounds=Bounds([0, 0, -np.inf], np.inf)).x
