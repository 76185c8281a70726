"""The three measures of HIF embeddings (HIF-KAT, section 3.2).

HIF infers an empty attribute from the rest of its record, so these are missing only where a whole record is empty.
"""

from collections.abc import Callable

import numpy as np

from engine.data.arrays import Floats
from engine.data.batches import slices
from engine.errors import KatmatchError
from engine.measures.comparison import Comparison, ratio

_BATCH = 4096


def hif_cosine(c: Comparison) -> Floats:
    return _compare(c, _cosine)


def hif_distance(c: Comparison) -> Floats:
    return _compare(c, lambda x, y: np.sqrt(_dot(x - y, x - y)))


def hif_pearson(c: Comparison) -> Floats:
    return _compare(c, lambda x, y: _cosine(x - x.mean(axis=1, keepdims=True), y - y.mean(axis=1, keepdims=True)))


def _cosine(x: Floats, y: Floats) -> Floats:
    return ratio(_dot(x, y), np.sqrt(_dot(x, x) * _dot(y, y)))


def _dot(x: Floats, y: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", x, y)
    return products


def _compare(c: Comparison, measure: Callable[[Floats, Floats], Floats]) -> Floats:
    """A whole record's embedding is those of its attributes, end to end."""
    embed = c.records.embedder
    if embed is None:
        raise KatmatchError("These rules use HIF, but its model is not loaded. Keep its file beside the rules.")
    names = list(c.records.fields)
    chosen = slice(None) if c.attribute is None else names.index(c.attribute)
    scores = np.empty(len(c.pairs))
    for batch in slices(len(c.pairs), _BATCH) if len(c.pairs) else []:
        pairs = c.pairs[batch]
        positions, places = np.unique(np.concatenate([pairs.a, pairs.b]), return_inverse=True)
        vectors = embed(positions)[:, chosen].reshape(len(positions), -1).astype(np.float64)
        scores[batch] = measure(vectors[places[: len(pairs)]], vectors[places[len(pairs) :]])
    return scores
