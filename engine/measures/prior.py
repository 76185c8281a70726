"""A table of points from the tables alone: what each agreement is worth before any label."""

from collections.abc import Sequence

import numpy as np

from engine.data.arrays import Floats
from engine.data.records import Records
from engine.measures.catalogue import Measure, Row
from engine.measures.levels import Level
from engine.measures.scorer import compare

PER_NAT = 10
"""These points are tenths of a nat of log-odds. Learned ones are halves, since people add them up."""
_DIFFERENT, _SHARES, _RARE = -1.5, (0.05, 0.15, 0.1), 0.5
"""Resembles, close and same each add their share of the column's information. Columns overlap, so not all of it."""
_CUTS = {
    "days_apart": (60, 30, 14, 7, 3, 0),
    "relative_difference": (0.25, 0.1, 0.05, 0.02, 0.005, 0),
    "km_apart": (200, 50, 10, 2, 0.2),
    "same_start": (1, 3, 4, 6, 9, 13),
    "rare_letters": (0.15, 0.3, 0.45, 0.6, 0.75, 0.9),
}
_RANDOM_PAIRS = 3000


def prior_points(records: Records, measures: Sequence[Measure]) -> list[Row]:
    """A column that has a finer measure than its level is scored by that. Dates of birth keep to their level."""
    lifelong = {
        name for name, column in records.columns.items() if column.attribute.kind == "date" and column.spans_lifetimes
    }
    graded = [one for one in measures if one.metric.name in _CUTS and one.attribute not in lifelong]
    chance = dict(
        zip(
            graded, compare(records, graded, records.random_pairs(_RANDOM_PAIRS, np.random.default_rng(0))), strict=True
        )
    )
    rows = []
    for measure in measures:
        assert measure.attribute
        information = records.columns[measure.attribute].information
        finer = [one.metric.name for one in graded if one.attribute == measure.attribute]
        share = 1 / (1 + len(finer)) if "rare_letters" in finer else 1
        if measure in chance:
            rows.append(_graded(measure, chance[measure], information, share))
        elif measure.metric.unit == "level" and (not finer or share < 1):
            steps = [*(information * np.array(_SHARES)), _RARE]
            rows.append(_row(measure, tuple(map(float, Level))[1:], share * np.array([_DIFFERENT, *np.cumsum(steps)])))
        elif measure.metric.unit == "yes_no" and measure.attribute not in lifelong:
            rows.append(_row(measure, (1,), np.zeros(2)))
    return rows


def _graded(measure: Measure, by_chance: Floats, information: float, share: float) -> Row:
    cuts = _CUTS[measure.metric.name]
    reached = Row(measure, cuts, ()).reached(by_chance[~np.isnan(by_chance)])
    rarity = -np.log([(np.sum(reached > place) + 0.5) / (len(reached) + 1) for place in range(len(cuts))])
    return _row(measure, cuts, share * np.array([_DIFFERENT, *(sum(_SHARES) * rarity.clip(max=information))]))


def _row(measure: Measure, cuts: tuple[float, ...], nats: Floats) -> Row:
    return Row(measure, cuts, tuple(np.round(PER_NAT * nats).astype(int).tolist()))
