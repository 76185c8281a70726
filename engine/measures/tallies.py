"""Measures that go through the attributes and count those that agree or differ."""

import numpy as np

from engine.arrays import Floats
from engine.measures.comparison import Comparison, ratio
from engine.measures.spelling import edit_similarity

NEARLY_SAME = 0.75
CLEARLY_DIFFERENT = 0.5


def _spellings(c: Comparison) -> Floats:
    return np.array([edit_similarity(Comparison(c.records, name, c.pairs)) for name in c.records.fields])


def agreeing(c: Comparison) -> Floats:
    spellings = _spellings(c)
    return np.where(np.isnan(spellings).all(axis=0), np.nan, (spellings >= NEARLY_SAME).sum(axis=0))


def differing(c: Comparison) -> Floats:
    spellings = _spellings(c)
    return np.where(np.isnan(spellings).all(axis=0), np.nan, (spellings < CLEARLY_DIFFERENT).sum(axis=0))


def mean_spelling(c: Comparison) -> Floats:
    """Attributes weigh by how much an agreement on them says: a birth date more than a gender."""
    spellings = _spellings(c)
    weights = np.array([field.information for field in c.records.fields.values()])
    return ratio(weights @ np.nan_to_num(spellings), weights @ ~np.isnan(spellings))
