"""Measures of how two values are spelled, character by character (HIF-KAT, Table 1)."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Jaro, JaroWinkler, Levenshtein, Prefix

from engine.data import tokens
from engine.data.arrays import Floats, Ints, Strings
from engine.data.batches import slices
from engine.data.fields import Field
from engine.measures.comparison import Comparison, ratio

NEARLY_SAME, CLEARLY_DIFFERENT = 0.75, 0.5
LONGEST_ALIGNMENT = 100
MOST_WORDS = 30
"""Smith-Waterman and Monge-Elkan are quadratic in a value's length, so they read only this much of it."""
_IN_CACHE = 3000
"""So many pairs of strings stay in the processor's cache from being fetched until they are compared."""
_BLOCK = 12
"""RapidFuzz compares all words of a few pairs with each other much faster than only those that are needed."""


def _by(scorer: Callable[..., float], cutoff: float | None = None) -> Callable[[Comparison], Floats]:
    def compare(c: Comparison) -> Floats:
        scores, unequal = np.full(len(c.x), scorer("a", "a"), np.float32), np.flatnonzero(c.x != c.y)
        for batch in slices(len(unequal), _IN_CACHE):
            at = unequal[batch]
            one, other = (c.field.strings[side[at]].tolist() for side in (c.x, c.y))
            scores[at] = process.cpdist(one, other, scorer=scorer, score_cutoff=cutoff, dtype=np.float32)
        return c.spread(scores)

    return compare


edit_distance = _by(Levenshtein.distance)
edit_similarity = _by(Levenshtein.normalized_similarity)
close_spelling = _by(Levenshtein.normalized_similarity, CLEARLY_DIFFERENT)
"""The same, but 0 for clearly different values, which RapidFuzz then need not align."""
jaro = _by(Jaro.similarity)
jaro_winkler = _by(JaroWinkler.similarity)


def same_start(c: Comparison) -> Floats:
    """Banks and old systems cut text short, or add a reference to it."""
    one, other = (c.field.strings[side].tolist() for side in (c.x, c.y))
    return c.spread(process.cpdist(one, other, scorer=Prefix.similarity, dtype=np.float32))


def exact(c: Comparison) -> Floats:
    return c.spread(c.x == c.y)


def monge_elkan(c: Comparison) -> Floats:
    """Each word's Jaro-Winkler similarity to its best partner, averaged. The mean of both directions."""
    order, scores = np.argsort(c.x, kind="stable"), np.zeros(len(c.x))  # Pairs that share a value share a block.
    for batch in slices(len(order), 4000):
        scores[order[batch]] = _monge_elkan(c, c.x[order[batch]], c.y[order[batch]])
    return c.spread(scores)


def _monge_elkan(c: Comparison, x: Ints, y: Ints) -> Floats:
    (rows, row_places, row_words), (columns, column_places, column_words) = (_in_blocks(c.field, s) for s in (x, y))
    tables = [
        process.cdist(ours, theirs, scorer=JaroWinkler.similarity, dtype=np.float32).ravel()
        for ours, theirs in zip(row_words, column_words, strict=True)
    ]
    starts, widths = np.cumsum([0, *map(len, tables)]), np.array([len(words) for words in column_words], int)
    pair = np.repeat(np.arange(len(x)), rows)
    cells = columns[pair]
    row = np.repeat(np.arange(len(pair)), cells)
    column = np.arange(len(row)) + np.repeat(np.cumsum(columns)[pair] - np.cumsum(cells), cells)
    row_starts = starts[pair // _BLOCK] + row_places * widths[pair // _BLOCK]
    scores = np.concatenate([np.zeros(0, np.float32), *tables])[row_starts[row] + column_places[column]]
    means = []
    for sizes, word in ((rows, row), (columns, column)):
        best = np.zeros(sizes.sum(), np.float32)
        np.maximum.at(best, word, scores)
        means.append(ratio(np.bincount(np.repeat(np.arange(len(x)), sizes), best, len(x)), sizes))
    return (means[0] + means[1]) / 2


def _in_blocks(field: Field, values: Ints) -> tuple[Ints, Ints, list[Strings]]:
    """How many words each value has, each word's place among its block's distinct words, and those words."""
    sizes = np.minimum(field.words.sizes[values], MOST_WORDS)
    at = np.arange(sizes.sum()) + np.repeat(field.terms.indptr[values] - np.cumsum(sizes) + sizes, sizes)
    block = np.repeat(np.arange(len(values)) // _BLOCK, sizes)
    distinct, places = np.unique(block << 32 | field.terms.indices[at], return_inverse=True)
    bounds = distinct.searchsorted(np.arange(-(-len(values) // _BLOCK) + 1) << 32)
    words = field.vocabulary.words[distinct & 0xFFFFFFFF].to_numpy()
    return sizes, places - bounds[block], [words[start:stop] for start, stop in pairwise(bounds.tolist())]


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
            *(_grid(*tokens.code_points(side[which]), pad) for side, pad in zip(sides, (-1, -2), strict=True))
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
