"""Measures that sum up others."""

import numpy as np

from engine.arrays import Floats
from engine.measures import found, overlap
from engine.measures.comparison import Comparison, ratio
from engine.measures.spelling import edit_similarity

NEARLY_SAME = 0.75
CLEARLY_DIFFERENT = 0.5


def _spellings(c: Comparison) -> Floats:
    return np.array([c.on(name).take(edit_similarity) for name in c.records.fields])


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


def overall(c: Comparison) -> Floats:
    """The mean of several views of this attribute and of the whole record. Their errors differ, so it beats each."""
    whole = c.on(None)
    views = [whole.take(overlap.rare_letters), whole.take(overlap.jaccard_words), c.take(overlap.rare_letters)]
    views += [
        c.take(found.found_either),
        c.take(overlap.jaccard_letters),
        c.take(found.numbers_either),
        c.take(found.codes),
    ]
    weights = np.array([1, 1, 1, 1, 0.5, 0.5, 0.5])
    return ratio(weights @ np.nan_to_num(views), weights @ ~np.isnan(views))
