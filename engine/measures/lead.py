"""Lead: a pair's similarity minus that of the best rival candidate."""

import numpy as np

from engine.data.arrays import Floats
from engine.data.pairs import Pairs
from engine.measures.catalogue import Lead


def lead(pairs: Pairs, values: Floats, rivals: Pairs, rival_values: Floats) -> dict[Lead, Floats]:
    """`rivals` must hold every candidate of the pairs' records. A record with no rival has one of similarity 0."""
    size = 1 + max(int(pairs.b.max(initial=0)), int(rivals.b.max(initial=0)))
    owners, partners = np.concatenate([rivals.a, rivals.b]), np.concatenate([rivals.b, rivals.a])
    scores = np.tile(np.nan_to_num(rival_values), 2)
    best, second = np.zeros((2, size), np.float32)
    np.maximum.at(best, owners, scores)
    winner = np.full(size, -1, np.int32)
    top = scores == best[owners]
    winner[owners[top]] = partners[top]
    np.maximum.at(second, owners, np.where(partners == winner[owners], 0, scores))

    def over(own: np.ndarray, other: np.ndarray) -> Floats:
        margin = values.astype(np.float64) - np.where(winner[own] == other, second[own], best[own])
        return np.asarray(margin.round(4), np.float32)

    return sides(over(pairs.a, pairs.b), over(pairs.b, pairs.a))


def sides(left: Floats, right: Floats) -> dict[Lead, Floats]:
    return {"left": left, "right": right, "both": np.minimum(left, right), "either": np.maximum(left, right)}
