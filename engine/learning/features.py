"""What the guide reads of a pool's measures, and what it believes of each before any label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.arrays import Floats
from engine.measures.catalogue import Measure, Row
from engine.measures.prior import PER_NAT

POINTS_PER_NAT = 2
_STEEPNESS = 4.0
"""For prose, the log-odds that one standard deviation of all measures together is expected to add."""
_STEP_PULL = 0.7
"""A step between levels is expected within about a nat of its prior."""
_LEAD = 1.0
"""What being the best candidate by a nat or more is worth at first."""


@dataclass(frozen=True, eq=False)
class Features:
    of: Callable[[Floats], Floats]
    """From one row per measure to one row per feature. More always means more alike, and an empty value gives 0."""
    prior: Floats
    """Each feature's weight before any label, in log-odds."""
    pull: Floats
    """How firmly each weight is held there."""
    table: tuple[Row, ...] = ()
    """If the first features are steps between levels, the table of points that they stand for."""


def features_for(measures: Sequence[Measure], values: Floats) -> Features:
    """`values` are those of the pool, which set the scales."""
    table = next((measure.table for measure in measures if measure.table), ())
    if not table:
        return _standardised(measures, values, list(range(len(measures))))
    rows = [measures.index(row.measure) for row in table]
    leads = [place for place, measure in enumerate(measures) if measure.lead]
    widths = np.array([PER_NAT if measures[place].table == table else POINTS_PER_NAT for place in leads])[:, None]
    meanings = _standardised(measures, values, [n for n, measure in enumerate(measures) if measure.metric.needs_hif])

    def steps(values: Floats) -> Floats:
        found = []
        for row, own in zip(table, values[rows], strict=True):
            reached = np.where(np.isnan(own), -1, row.reached(own))
            found += [-1.0 * (reached == 0), *(reached > np.arange(len(row.cuts))[:, None])]
        return np.vstack([*found, np.tanh(values[leads] / widths), meanings.of(values)], dtype=np.float32)

    prior = np.concatenate([[-row.points[0], *np.diff([0, *row.points[1:]])] for row in table]) / PER_NAT
    pull = np.full(len(prior) + len(leads), _STEP_PULL)
    return Features(
        steps, np.concatenate([prior, [_LEAD] * len(leads), 0 * meanings.prior]), np.append(pull, meanings.pull), table
    )


def _standardised(measures: Sequence[Measure], values: Floats, rows: list[int]) -> Features:
    """Every measure on one scale, with the same say for most."""
    chosen = [measures[row] for row in rows]
    unbounded = [n for n, one in enumerate(chosen) if one.metric.distance and one.metric.unit != "share"]
    mutual = [n for n, one in enumerate(chosen) if one.lead == "both"]
    signs = np.array([one.sign for one in chosen], np.float32)[:, None]

    def likeness(values: Floats) -> Floats:
        own = values[rows]
        own[unbounded] = np.log1p(own[unbounded])
        own[mutual] = np.tanh(own[mutual] / 0.1)  # Being each other's best matters more than by how much.
        return own * signs

    present = [row[~np.isnan(row)] for row in likeness(values)]
    scale = np.array(
        [(row.mean(), max(row.std(), 0.05)) if len(row) else (0, 1) for row in present], np.float32
    ).reshape(-1, 2)
    say = np.array([_say(measure) for measure in chosen], float)
    say = say if say.any() else say + 1
    # HIF's measures are near-copies of each other, so they are held harder, and leave the others' pull as it was.
    of_hif = np.array([measure.metric.needs_hif for measure in chosen], bool)
    pull = max(sum(not measure.metric.needs_hif for measure in measures), 1) ** 0.5 * np.where(of_hif, 6, 1)
    return Features(
        lambda values: np.nan_to_num((likeness(values) - scale[:, :1]) / scale[:, 1:]),
        _STEEPNESS * say / say.sum(),
        pull,
    )


def _say(measure: Measure) -> float:
    """Measures that see more than one attribute get more, and so does one that has no near-copies among the rest."""
    if measure.metric.needs_hif or measure.metric.unit == "level":
        return 0  # They count only as far as labels show a need, so offering them does no harm.
    if measure.lead:
        return 6
    if measure.metric.name == "opening":
        return 15
    return 3 if measure.attribute is None or measure.metric.name == "overall" else 1
