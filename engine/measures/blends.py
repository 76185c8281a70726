"""Measures that sum up others."""

from collections.abc import Callable

import numpy as np

from engine.data.arrays import Floats
from engine.measures import containment, overlap
from engine.measures.comparison import Comparison, ratio
from engine.measures.spelling import CLEARLY_DIFFERENT, NEARLY_SAME, close_spelling, edit_similarity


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


def points(c: Comparison, *rows: Callable[[Comparison], Floats]) -> Floats:
    return np.asarray(sum(row(c) for row in rows), np.float32)


def weighted_agreement(c: Comparison, *weights: tuple[str, int]) -> Floats:
    """A column that is empty on either side counts half: it speaks neither for the pair nor against it."""
    agreements = np.array([c.on(name).take(_agreement) for name, _ in weights])
    mean = np.average(np.nan_to_num(agreements, nan=0.5), axis=0, weights=[weight for _, weight in weights])
    return np.where(np.isnan(agreements).all(axis=0), np.nan, mean)


def _agreement(c: Comparison) -> Floats:
    """1 if a value stands anywhere in the other record. Else by spelling, down to 0 for a clearly different one."""
    by_spelling = (c.take(close_spelling) - CLEARLY_DIFFERENT) / (1 - CLEARLY_DIFFERENT)
    agreement = by_spelling.clip(min=0)
    unsure = np.flatnonzero((agreement < 1) & containment.may_stand_whole(c))
    closer = Comparison(c.records, c.attribute, c.pairs[unsure])
    agreement[unsure[containment.found_either(closer) > 0.9999]] = 1
    closer.release()
    return agreement


OVERALL: tuple[tuple[Callable[[Comparison], Floats], bool, float], ...] = (
    (overlap.rare_letters, True, 1),
    (overlap.jaccard_words, True, 1),
    (overlap.rare_letters, False, 1),
    (containment.found_either, False, 1),
    (overlap.jaccard_letters, False, 0.5),
    (containment.numbers_either, False, 0.5),
    (containment.codes, False, 0.5),
)
"""Each part of `overall`, whether it is taken on the whole record, and its weight."""


def overall(c: Comparison) -> Floats:
    """The mean of several views of this attribute and of the whole record. Their errors differ, so it beats each."""
    views = [(c.on(None) if whole else c).take(view) for view, whole, _ in OVERALL]
    weights = np.array([weight for _, _, weight in OVERALL])
    return ratio(weights @ np.nan_to_num(views), weights @ ~np.isnan(views))
