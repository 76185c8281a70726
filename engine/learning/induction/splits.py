"""Finds the question that best tells apart the examples that should say yes from those that should say no."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.data.arrays import Bools, Floats, Ints
from engine.data.batches import once
from engine.learning.induction.examples import Examples
from engine.measures.catalogue import Measure
from engine.measures.levels import Level
from engine.rules.tree import Question

_BINS = 128
"""Room for a measure's thresholds. The last bin holds missing values."""
_SHARES = np.arange(1, 101) / 100
_LEADS = np.concatenate([np.arange(-60, -30, 2), np.arange(-30, 30), np.arange(30, 82, 2)]) / 100
_DAYS = np.array([0, 1, 2, 3, 5, 7, 10, 14, 21, 30, 45, 60, 90, 180, 365], float)


def round_thresholds(measure: Measure, values: Floats) -> Floats:
    """The thresholds on offer to a person, from the least alike to the most."""
    present = values[~np.isnan(values)]
    if measure.metric.unit == "level":
        return np.arange(1.0, 5)
    if measure.metric.unit == "points":
        return np.unique(np.linspace(present.min(initial=0), present.max(initial=0), 100).round())
    if measure.lead:
        return _LEADS
    if measure.metric.unit == "yes_no":
        return np.ones(1)
    if measure.metric.unit == "share":
        return _SHARES[::-1] - 0.01 if measure.metric.distance else _SHARES
    if measure.metric.name == "days_apart":
        return _DAYS[::-1]
    quantiles = np.quantile(present, np.linspace(0, 1, 100), method="nearest") if len(present) else present
    return np.unique([float(f"{value:.2g}") for value in quantiles]).round(4)[:: measure.sign]


def sensible_thresholds(measure: Measure, values: Floats) -> Floats:
    """Those that a learned rule may have. “At least 1% alike” asks only for a value, and “100% alike” for the same."""
    stops = round_thresholds(measure, values)
    if measure.metric.unit != "share" or measure.lead:
        return stops
    percent: Floats = np.round(100 * stops)
    if measure.metric.distance:
        return stops.compress((percent <= 10) | ((percent <= 60) & (percent % 5 == 0)))
    step = 2 if measure.metric.name == "overall" else 5
    return stops.compress((percent >= 20) & (percent < 100) & (percent % step == 0))


@dataclass(frozen=True, eq=False)
class Splitter:
    examples: Examples

    @once
    def _thresholds(self) -> list[Floats]:
        return [sensible_thresholds(*pair) for pair in zip(self.examples.measures, self.examples.values, strict=True)]

    @once
    def _bins(self) -> Ints:
        """For each example and measure, how many thresholds it passes, offset so that one count serves all measures."""
        bins = np.empty(self.examples.values.shape, np.int32)
        for row, (measure, values) in enumerate(zip(self.examples.measures, self.examples.values, strict=True)):
            passed = (
                (measure.sign * self._thresholds[row]).astype(np.float32).searchsorted(measure.sign * values, "right")
            )
            bins[row] = np.where(np.isnan(values), _BINS - 1, passed) + row * _BINS
        return bins

    @once
    def _bins_by_example(self) -> Ints:
        return np.ascontiguousarray(self._bins.T)

    @once
    def _answers(self) -> dict[Question, Bools]:
        return {}

    @once
    def _rows(self) -> dict[Measure, int]:
        return {measure: row for row, measure in enumerate(self.examples.measures)}

    @once
    def _unused(self) -> Bools:
        return np.arange(_BINS - 2) >= np.array([len(one) for one in self._thresholds])[:, None]

    def answers(self, question: Question) -> Bools:
        if question not in self._answers:
            self._answers[question] = question.answers(self.examples.values[self._rows[question.measure]])
        return self._answers[question]

    def ranked(self, gains: Floats, costs: Floats) -> Iterator[Question]:
        """Each measure's best question, best first. An example that says yes earns its gain; a measure has its cost."""
        which, count = np.flatnonzero(gains != 0), len(self._rows)
        bins = self._bins_by_example[which].ravel()
        totals = np.bincount(bins, np.repeat(gains[which], count), count * _BINS).reshape(count, _BINS)
        earned = totals[:, -2:0:-1].cumsum(axis=1, dtype=float)[:, ::-1]
        earned[self._unused] = -np.inf
        lenient = totals[:, -1] > costs.mean() + 1e-9  # “Or it is missing” must earn its words.
        for row in np.argsort(costs - earned.max(axis=1) - lenient * totals[:, -1], kind="stable"):
            if len(self._thresholds[row]):
                yield Question(
                    self.examples.measures[row], self._best(row, earned[row], lenient[row]), bool(lenient[row])
                )

    def retuned(self, question: Question, gains: Floats, sway: Ints) -> Question:
        """The same measure at its best threshold. An example that says yes earns its gain times its sway."""
        row, which = self._rows[question.measure], np.flatnonzero(sway != 0)
        if len(self._thresholds[row]) < 2:
            return question
        totals = np.bincount(self._bins[row][which] - row * _BINS, gains[which] * sway[which], _BINS)
        earned = totals[-2:0:-1].cumsum()[::-1][: len(self._thresholds[row])]
        return replace(question, threshold=self._best(row, earned, question.missing))

    def _best(self, row: int, earned: Floats, lenient: bool) -> float:
        """Of equally good thresholds the middle one, which leaves room on both sides. Of levels, the plainest."""
        best = self._thresholds[row][np.flatnonzero(earned >= earned.max() - 1e-9)]
        if self.examples.measures[row].metric.unit == "level":
            return float(best[np.abs(best - int(Level.RESEMBLES if lenient else Level.SAME)).argmin()])
        return round(float(best[len(best) // 2]), 4) + 0.0
