"""Refuses labels that cannot mean what they say, and names the likely cause."""

import numpy as np
import polars as pl

from engine.data.arrays import Floats
from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.errors import KatmatchError
from engine.learning.guide import fit_guide
from engine.learning.pool import Pool

_MOST_READ, _RANDOM_PAIRS = 300, 200
_BY_CHANCE = 0.9
"""The usual labelled match must be more alike than this share of random pairs. True ones beat nearly all."""
_EXTREMES, _CLEARLY = 4, 3
"""How many labels at each end are read, and by how many nats the opposite answers must fit better."""


def require_sense(records: Records, pool: Pool, labels: Labels) -> None:
    labels.require_both_kinds()
    rng = np.random.default_rng(0)

    def likeness(pairs: Pairs) -> Floats:
        return pool.likeness_of(pairs[rng.permutation(len(pairs))[:_MOST_READ]])

    matches = labels.pairs[labels.match]
    inverted = _seem_inverted(pool, labels[rng.permutation(len(labels))[: 2 * _MOST_READ]])
    if not inverted and np.mean(pool.places(matches) >= 0) > 0.5:
        return
    chance = np.quantile(likeness(records.random_pairs(_RANDOM_PAIRS, rng)), _BY_CHANCE)
    if not inverted and np.median(likeness(matches)) > chance:
        return
    causes = {
        cause: float(np.median(likeness(pairs)))
        for cause, pairs in _misreadings(records, matches).items()
        if len(pairs)
    }
    causes["The answers seem inverted: a match is 1, yes or true."] = float(
        np.median(likeness(labels.pairs[~labels.match]))
    )
    cause = max(causes, key=causes.__getitem__)
    if causes[cause] <= chance:
        cause = "Check that the ids are those of these tables, and that left_id and right_id are not swapped."
    raise KatmatchError(f"The pairs labelled as matches are no more alike than the other pairs. {cause}")


def _seem_inverted(pool: Pool, labels: Labels) -> bool:
    """Hard pairs are all about equally alike, so the most and the least alike must tell too, or the fit be plain."""
    ranked = labels.match[np.argsort(pool.likeness_of(labels.pairs))]
    ends = max(1, min(_EXTREMES, len(labels) // 4))
    upside_down = ranked[0] and ranked[:ends].sum() > ranked[-ends:].sum()
    better = fit_guide(pool, labels).loss - fit_guide(pool, Labels(labels.pairs, ~labels.match)).loss
    return better > (min(_CLEARLY, len(labels) / 8) if upside_down else 2 * _CLEARLY)


def _misreadings(records: Records, pairs: Pairs) -> dict[str, Pairs]:
    """The pairs that were meant, under each usual mistake."""

    def named(left: pl.Series, right: pl.Series) -> Pairs:
        a, b = records.positions(0, left), records.positions(1, right)
        return Pairs.of(a, b)[(a >= 0) & (b >= 0)]

    left, right = records.id_frame(pairs)
    rows = [ids.cast(pl.Int64, strict=False) for ids in (left, right)]
    by_index = (
        table.ids.gather(row, null_on_oob=True)
        for table, row in zip((records.tables[0], records.tables[-1]), rows, strict=True)
    )
    return {
        "It seems that left_id and right_id are swapped.": named(right, left),
        "The ids seem to be a frame's index, which counts from 0. Use the id column, or row numbers from 1.": named(
            *by_index
        ),
    }
