"""The guide's and KAER's opinions as one. KAER is usually the less accurate, but its mistakes are other ones."""

import numpy as np
from scipy.special import expit, logit

from engine.data.arrays import Floats

_SUREST = 1e-5
"""KAER's probabilities are stored to five decimals, so neither side may count as surer than that."""


def blend(guide: Floats, kaer: Floats) -> Floats:
    """The chance of a match, by the mean of the two chances' log-odds. Where one is NaN, the other stands."""
    both = np.array([guide, kaer], np.float64).clip(_SUREST, 1 - _SUREST)
    return np.asarray(expit(np.nanmean(logit(both), axis=0)))
