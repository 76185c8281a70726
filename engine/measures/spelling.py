"""Measures of how two values are spelled, character by character (HIF-KAT, Table 1)."""

from collections.abc import Callable

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Jaro, JaroWinkler, Levenshtein

from engine import text
from engine.arrays import Floats, Ints
from engine.batches import slices
from engine.measures.comparison import Comparison, ratio

LONGEST_ALIGNMENT = 100
MOST_WORDS = 30
"""Smith-Waterman and Monge-Elkan are quadratic in a value's length, so they read only this much of it."""


def _by(scorer: Callable[..., float]) -> Callable[[Comparison], Floats]:
    def compare(c: Comparison) -> Floats:
        return c.spread(process.cpdist(c.field.strings[c.x], c.field.strings[c.y], scorer=scorer, dtype=np.float32))

    return compare


edit_distance = _by(Levenshtein.distance)
edit_similarity = _by(Levenshtein.normalized_similarity)
jaro = _by(Jaro.similarity)
jaro_winkler = _by(JaroWinkler.similarity)


def exact(c: Comparison) -> Floats:
    return c.spread(c.x == c.y)


def monge_elkan(c: Comparison) -> Floats:
    """Each word's Jaro-Winkler similarity to its best partner, averaged. The mean of both directions."""
    parts = [_monge_elkan(c, c.x[batch], c.y[batch]) for batch in slices(len(c.x), 20_000)]
    return c.spread(np.concatenate(parts))


def _monge_elkan(c: Comparison, x: Ints, y: Ints) -> Floats:
    terms, words = c.field.terms, c.field.vocabulary.strings
    rows, columns = (np.minimum(c.field.words.sizes[side], MOST_WORDS) for side in (x, y))
    cells = rows * columns
    pair = np.repeat(np.arange(len(x)), cells)
    row, column = np.divmod(np.arange(len(pair)) - (np.cumsum(cells) - cells)[pair], columns[pair])
    one, other = terms.indices[terms.indptr[x][pair] + row], terms.indices[terms.indptr[y][pair] + column]
    scores = process.cpdist(words[one], words[other], scorer=JaroWinkler.similarity, dtype=np.float32)
    means = []
    for sizes, place in ((rows, row), (columns, column)):
        best = np.zeros(sizes.sum(), np.float32)
        np.maximum.at(best, (np.cumsum(sizes) - sizes)[pair] + place, scores)
        means.append(ratio(np.bincount(np.repeat(np.arange(len(x)), sizes), best, len(x)), sizes))
    return (means[0] + means[1]) / 2


def smith_waterman(c: Comparison) -> Floats:
    """The best local alignment (match 1, mismatch 0, gap -1), as a share of the shorter value."""
    texts = c.field.texts
    sides = [texts[side].str.head(LONGEST_ALIGNMENT) for side in (c.x, c.y)]
    lengths = [side.str.len_chars().to_numpy() for side in sides]
    order = np.argsort(np.maximum(*lengths), kind="stable")  # Like lengths together waste little padding.
    best = np.zeros(len(order))
    for batch in slices(len(order), 4096):
        which = order[batch]
        best[which] = _align(
            *(_grid(*text.code_points(side[which]), pad) for side, pad in zip(sides, (-1, -2), strict=True))
        )
    return c.spread(ratio(best, np.minimum(*lengths)))


def _grid(points: Ints, lengths: Ints, pad: int) -> Ints:
    """One column of characters per text."""
    grid = np.full((len(lengths), lengths.max(initial=1)), pad, np.int32)
    grid[np.arange(grid.shape[1]) < lengths[:, None]] = points
    return np.ascontiguousarray(grid.T)


def _align(one: Ints, other: Ints) -> Ints:
    """Fills every pair's table at once, an anti-diagonal at a time."""
    before, last, best = np.zeros((3, len(one) + 1, one.shape[1]), np.int8)
    for diagonal in range(len(one) + len(other) - 1):
        low, high = max(0, diagonal - len(other) + 1), min(len(one), diagonal + 1)
        same = one[low:high] == other[diagonal - high + 1 : diagonal - low + 1][::-1]
        gap = np.maximum(last[low:high], last[low + 1 : high + 1]) - 1
        before[low + 1 : high + 1] = np.maximum(before[low:high] + same, gap)
        before, last = last, before
        np.maximum(best, last, out=best)
    return np.asarray(best.max(axis=0))
