"""The pairs on which the result is likeliest to be wrong, where a person's answer corrects the most."""

import numpy as np

from engine.data.arrays import Bools, Floats, Ints
from engine.data.pairs import Pairs
from engine.learning.pool import Pool


def likeliest_wrong(chances: Floats, matched: Bools) -> Ints:
    """The pairs' places, by how likely their verdict is to be wrong, given each one's chance of a match."""
    return np.argsort(np.where(matched, chances - 1, -chances), kind="stable")


def second_look(pool: Pool, chances: Floats, matches: Pairs, passed: Pairs) -> Pairs:
    """The pool's pairs in that order, without those `passed`. `chances` are the pool's, as a guide gives them."""
    return pool.pairs[likeliest_wrong(chances, matches.find(pool.pairs) >= 0)].without(passed)
