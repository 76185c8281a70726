"""Measures: a metric on an attribute. Their names, and which are offered for some records."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Literal, get_args
from urllib.parse import parse_qsl, quote, urlencode

import numpy as np

from engine.data.arrays import Floats, Ints
from engine.data.column import Column
from engine.data.pairs import Pairs
from engine.measures.comparison import Comparison
from engine.measures.levels import highest_levels
from engine.measures.metrics import METRICS, Metric

Lead = Literal["left", "right", "both", "either"]
HEAVIEST_ALLOWED, DECIMALS = 9, 4


@dataclass(frozen=True)
class Measure:
    """A metric on an attribute or on the whole record, or a pair's lead by that metric over its best rival."""

    metric: Metric
    attribute: str | None = None
    lead: Lead | None = None
    weights: tuple[tuple[str, int], ...] = ()
    """Only for `weighted_agreement`: its attributes, heaviest first."""
    table: tuple["Row", ...] = ()
    """Only for `points`."""

    @cached_property
    def name(self) -> str:
        """`METRIC[.lead_SIDE][:ATTRIBUTE]`. Weights, or a table of points, stand in the attribute's place."""
        lead = f".lead_{self.lead}" if self.lead else ""
        listed = self.weights or [(row.measure.name, row.text) for row in self.table]
        subject = self.attribute or urlencode(listed, safe=" :", quote_via=quote)
        return self.metric.name + lead + (f":{subject}" if subject else "")

    @property
    def attributes(self) -> list[str]:
        """Those that it names."""
        named = [self.attribute, *(name for name, _ in self.weights), *(row.measure.attribute for row in self.table)]
        return list(dict.fromkeys(filter(None, named)))

    def __hash__(self) -> int:
        return hash(self.name)

    def on(self, comparison: Comparison) -> Floats:
        """Its values, rounded so that a threshold means the same on every machine, and what is shown is exact."""
        taken = comparison.on(self.attribute).take(self.metric.compute, *self.weights, *self.table)
        return np.asarray(taken.clip(-1e30, 1e30).round(DECIMALS), np.float32)

    @property
    def base(self) -> "Measure":
        return replace(self, lead=None)

    @property
    def sign(self) -> int:
        """Multiplied by this, more always means more alike."""
        return -1 if self.metric.distance else 1


@dataclass(frozen=True)
class Row:
    """One line of a table of points. An empty value earns none."""

    measure: Measure
    cuts: tuple[float, ...]
    """From the least alike to the most."""
    points: tuple[int, ...]
    """For a value that reaches no cut, and then for each cut."""

    @property
    def text(self) -> str:
        """Such as `-4 2:1 3:5`."""
        return " ".join([str(self.points[0]), *(f"{c:g}:{p}" for c, p in zip(self.cuts, self.points[1:], strict=True))])

    def reached(self, values: Floats) -> Ints:
        """How many cuts each value reaches."""
        sign = self.measure.sign
        reached = np.zeros(len(values), np.int8)
        for cut in np.array(self.cuts, np.float32):
            reached += values >= cut if sign > 0 else values <= cut
        return reached

    def earned(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), np.float32(0), np.array(self.points, np.float32).take(self.reached(values)))

    def most(self, columns: Mapping[str, Column], pairs: Pairs) -> Floats:
        """No pair earns more. This takes far less time than finding what it does earn."""
        if self.measure.metric.unit != "level" or not self.measure.attribute:
            return np.full(len(pairs), max(*self.points, 0), np.float32)
        levels, places = highest_levels(columns[self.measure.attribute], pairs)
        return replace(self, points=tuple(accumulate(self.points, max))).earned(levels).take(places)

    def __call__(self, comparison: Comparison) -> Floats:
        return self.earned(self.measure.on(comparison))


def points(table: Iterable[Row], lead: Lead | None = None) -> Measure:
    return Measure(METRICS["points"], lead=lead, table=tuple(table))


def _parse_row(name: str, text: str) -> Row:
    measure = parse_measure(name)
    if measure.lead or not measure.attribute or not re.fullmatch(r"-?\d{1,3}( -?[\d.]{1,12}:-?\d{1,3}){1,20}", text):
        raise ValueError("points need a table such as “points:level:name=-4 2:1 3:5&level:city=-1 3:2”")
    first, *steps = (step.split(":") for step in text.split())
    cuts = tuple(float(cut) for cut, _ in steps)
    if any(measure.sign * low >= measure.sign * high for low, high in pairwise(cuts)):
        raise ValueError(f"the points for {name} must run from the least alike to the most")
    return Row(measure, cuts, (int(first[0]), *(int(earned) for _, earned in steps)))


@lru_cache(maxsize=4096)
def parse_measure(name: str) -> Measure:
    head, _, attribute = name.partition(":")
    metric_name, is_lead, side = head.partition(".lead_")
    metric = METRICS.get(metric_name)
    lead = next((one for one in get_args(Lead) if one == side), None)
    if metric is None or (is_lead and (lead is None or metric.distance)):
        raise ValueError(f"there is no measure called “{head}”")
    if metric is METRICS["points"]:
        return points((_parse_row(*row) for row in parse_qsl(attribute) or [("level", "")]), lead)
    if metric is not METRICS["weighted_agreement"]:
        return Measure(metric, attribute or None, lead)
    weights = dict(parse_qsl(attribute, keep_blank_values=True))
    if not weights or not set(weights.values()) <= set(map(str, range(1, HEAVIEST_ALLOWED + 1))):
        raise ValueError(f"{head} needs weights from 1 to {HEAVIEST_ALLOWED}, as in “{head}:name=5&city=2”")
    return weighted({name: int(weight) for name, weight in weights.items()}, lead)


def weighted(weights: Mapping[str, int], lead: Lead | None = None) -> Measure:
    ordered = sorted(weights.items(), key=lambda item: (-item[1], item[0]))
    return Measure(METRICS["weighted_agreement"], lead=lead, weights=tuple(ordered))
