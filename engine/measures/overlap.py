"""Measures of the words and letter groups that two values share."""

import numpy as np
from scipy.sparse import csr_array

from engine.data.arrays import Floats
from engine.data.fields import Bag
from engine.measures.comparison import Comparison, ratio


def jaccard_words(c: Comparison) -> Floats:
    return _jaccard(c, c.field.words, c.shared_words)


def jaccard_letters(c: Comparison) -> Floats:
    return _jaccard(c, c.field.letters, c.shared_letters)


def cosine_words(c: Comparison) -> Floats:
    sizes = c.field.words.sizes
    return c.spread(ratio(np.diff(c.shared_words.indptr), np.sqrt(sizes[c.x] * sizes[c.y])))


def rare_words(c: Comparison) -> Floats:
    return _rare_cosine(c, c.field.words, c.shared_words)


def rare_letters(c: Comparison) -> Floats:
    return _rare_cosine(c, c.field.letters, c.shared_letters)


def shared_rarity(c: Comparison) -> Floats:
    """The rarity of the shared words, added up, in units of a word that only the two records have."""
    return c.spread(c.shared_words @ c.field.words.rarity / np.log(max(c.field.population, 4) / 2))


def _jaccard(c: Comparison, bag: Bag, shared: csr_array) -> Floats:
    common = np.diff(shared.indptr)
    return c.spread(ratio(common, bag.sizes[c.x] + bag.sizes[c.y] - common))


def _rare_cosine(c: Comparison, bag: Bag, shared: csr_array) -> Floats:
    return c.spread(ratio(shared @ bag.squares, bag.lengths[c.x] * bag.lengths[c.y]))
