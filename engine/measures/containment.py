"""Measures that seek one record's words, numbers and codes anywhere in the other, so misplaced values count."""

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Floats
from engine.measures.comparison import Comparison, ratio


def _shares(c: Comparison, weights: Floats) -> list[Floats]:
    return [ratio(found @ weights, own @ weights) for own, found in c.found_words]


def found_either(c: Comparison) -> Floats:
    return np.fmax(*_shares(c, c.field.words.rarity))


def found_both(c: Comparison) -> Floats:
    return np.fmin(*_shares(c, c.field.words.rarity))


def found_left(c: Comparison) -> Floats:
    return _shares(c, c.field.words.rarity)[0]


def found_right(c: Comparison) -> Floats:
    return _shares(c, c.field.words.rarity)[1]


def may_stand_whole(c: Comparison) -> Bools:
    """A quick test: False where each value is sure to have a word that the other record lacks."""
    (ours, theirs), (a, b) = c.sketches, c.on(None).sketches
    return np.asarray((ours & ~b == 0) | (theirs & ~a == 0))


def opening(c: Comparison) -> Floats:
    """A name mostly comes first, and editions, notes and stray values after it."""
    whole, shares = c.records.whole.words, []
    for own, other in ((c.pairs.a, c.pairs.b), (c.pairs.b, c.pairs.a)):
        first = c.field.openings[c.field.slots[own]]
        shares.append(ratio(first.multiply(whole.terms[other]) @ whole.rarity, first @ whole.rarity))
    return np.fmin(*shares)


def numbers_either(c: Comparison) -> Floats:
    return np.maximum(*_shares(c, c.field.digit_rarity))


def numbers_both(c: Comparison) -> Floats:
    return np.fmin(*_shares(c, c.field.digit_rarity))


def codes(c: Comparison) -> Floats:
    """1 if either record's rarest code stands anywhere in the other, however spaced. Missing if neither has one."""
    directions = []
    for own, other in ((c.pairs.a, c.pairs.b), (c.pairs.b, c.pairs.a)):
        code = c.field.rarest_codes[c.field.slots[own]]
        found = np.full(len(code), np.nan)
        coded = np.flatnonzero(code >= 0)
        if len(coded):
            wanted = c.field.vocabulary.words[code[coded]].str.replace_all(".", "", literal=True)
            found[coded] = c.records.whole.squashed[other[coded]].str.contains(pl.lit(wanted), literal=True).to_numpy()
        directions.append(found)
    return np.asarray(np.fmax(*directions))
