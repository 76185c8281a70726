"""Each record's nearest neighbours, from a product of sparse matrices taken in bounded batches."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array, vstack

from engine.data.arrays import Floats, Ints
from engine.data.batches import CORES, in_parallel, slices
from engine.data.pairs import Pairs

_STEPS = 1_500_000
"""Multiplications in one batch."""
_ROWS, _GRADES = 2**14, 2**18 - 1
"""A batch's row, a score and a column are packed into one number, because plain numbers sort fastest."""
_KEPT_PER_RECORD = 60

T = TypeVar("T")


@dataclass(frozen=True)
class Reach:
    """Which neighbours a record keeps: the `fewest` nearest, and up to `most` of those that are close."""

    fewest: int
    most: int
    closeness: float
    least_score: float
    least_product: int = 0


@dataclass(frozen=True, eq=False)
class Side:
    vectors: csr_array
    """One row for each term, one column for each record."""
    positions: Ints
    scales: Floats
    """A score is the product of two records' vectors, times their scales."""

    def __getitem__(self, records: slice) -> "Side":
        return Side(self.vectors[:, records], self.positions[records], self.scales[records])


def nearest(askers: Side, among: Side, reach: Reach) -> Pairs:
    """Ties go to the lower position. An asker's terms count as 1 each, so the weights are those of `among`."""
    return Pairs.joined(_search(askers, among, reach, partial(_neighbours, askers=askers, among=among, reach=reach)))


def mutually_nearest(left: Side, right: Side, reach: Reach) -> Pairs:
    """`nearest` from both sides. Where few products reach the least, they are kept and serve the way back too."""
    room = _KEPT_PER_RECORD if reach.least_product else 0

    def forth(products: csr_array, rows: slice) -> tuple[Pairs, csr_array | None]:
        few = products.nnz <= room * max(products.shape[0], 1000)
        return _neighbours(products, rows, left, right, reach), products.copy() if few else None

    found, kept = zip(*_search(left, right, reach, forth), strict=True)
    if any(products is None for products in kept):
        return Pairs.joined([*found, nearest(right, left, reach)])
    back: csr_array = vstack(kept, format="csr").T.tocsr()
    returning = in_parallel(
        lambda rows: _neighbours(back[rows], rows, right, left, reach), slices(back.shape[0], _ROWS)
    )
    return Pairs.joined([*found, *returning])


def _search(askers: Side, among: Side, reach: Reach, use: Callable[[csr_array, slice], T]) -> list[T]:
    """Hands each batch of askers' products to `use`."""
    asking = askers.vectors.astype(bool, copy=False).T.tocsr()
    steps = np.cumsum(asking @ np.diff(among.vectors.indptr), dtype=np.int64)
    size = min(_STEPS, int(steps.max(initial=0)) // CORES + 1)
    cuts = np.union1d(np.flatnonzero(np.diff(steps // size)) + 1, [*range(0, len(steps), _ROWS), len(steps)])
    selves = np.searchsorted(among.positions, askers.positions)
    selves[np.append(among.positions, -1)[selves] != askers.positions] = -1

    def search(rows: slice) -> T:
        products = _product(asking[rows], among.vectors)
        if selves[rows].max() >= 0:
            products.data *= products.indices != np.repeat(selves[rows], np.diff(products.indptr))
        if reach.least_product:
            products.data *= products.data >= reach.least_product
        products.eliminate_zeros()
        return use(products, rows)

    return in_parallel(search, [slice(*bounds) for bounds in pairwise(cuts)])


def _neighbours(products: csr_array, rows: slice, askers: Side, among: Side, reach: Reach) -> Pairs:
    row, column = _kept(products, askers.scales[rows], among.scales, reach)
    return Pairs.of(askers.positions[rows][row], among.positions[column])


def _product(asking: csr_array, vectors: csr_array) -> csr_array:
    if vectors.nnz < _STEPS:
        return csr_array(asking @ vectors)
    # SciPy reads each row that it needs twice. Rows of a matrix too large for the cache are better fetched once.
    turns = np.arange(asking.nnz, dtype=np.int32)
    in_turn = csr_array((asking.data, turns, asking.indptr), shape=(asking.shape[0], asking.nnz))
    return csr_array(in_turn @ vectors[asking.indices])


def _kept(products: csr_array, row_scales: Floats, column_scales: Floats, reach: Reach) -> tuple[Ints, Ints]:
    scores = products.data.astype(np.float32) * column_scales[products.indices]
    at = np.flatnonzero(scores >= np.repeat(_bounds(scores, products.indptr, reach), np.diff(products.indptr)))
    row = np.repeat(np.arange(len(row_scales)), np.diff(at.searchsorted(products.indptr)))
    grades = ((1 - (scores[at] * row_scales[row]).clip(max=1)) * _GRADES).astype(np.int64)
    packed = np.sort(row << 49 | grades << 31 | products.indices[at])
    scores = 1 - (packed >> 31 & _GRADES) / _GRADES
    counts = np.bincount(row)
    best = np.repeat(np.cumsum(counts) - counts, counts)
    place = np.arange(len(row)) - best
    close = scores >= np.maximum(reach.closeness * scores[best], reach.least_score)
    keep = (place < reach.fewest) | (close & (place < reach.most))
    return row[keep], packed[keep] & 2**31 - 1


def _bounds(scores: Floats, indptr: Ints, reach: Reach) -> Floats:
    """For each row, a score below which nothing is kept, found without sorting.

    Cut into `fewest` stretches, a row has at least that many scores as high as the lowest of their peaks.
    """
    bounds, sizes = np.zeros(len(indptr) - 1, np.float32), np.diff(indptr).astype(np.int64)
    long = np.flatnonzero(sizes > 2 * reach.fewest)
    starts = indptr[long, None] + sizes[long, None] * np.arange(reach.fewest + 1) // reach.fewest
    peaks = np.maximum.reduceat(np.append(scores, np.float32(0)), starts.ravel()).reshape(starts.shape)[:, :-1]
    bounds[long] = 0.99 * np.minimum(peaks.min(axis=1), reach.closeness * peaks.max(axis=1))
    return bounds
