"""Measures: a metric on an attribute. Their names, and which are offered for some records."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args
from urllib.parse import parse_qsl, quote, urlencode

from engine.data.records import Records
from engine.measures.metrics import METRICS, PHRASES, TEXT, Metric, Scope

__all__ = [
    "HEAVIEST_ALLOWED",
    "METRICS",
    "Lead",
    "Measure",
    "Metric",
    "offered_measures",
    "parse_measure",
    "table_one_measures",
    "weighted",
]

Lead = Literal["left", "right", "both", "either"]
HEAVIEST_ALLOWED = 9


@dataclass(frozen=True)
class Measure:
    """A metric on an attribute or on the whole record, or a pair's lead by that metric over its best rival."""

    metric: Metric
    attribute: str | None = None
    lead: Lead | None = None
    weights: tuple[tuple[str, int], ...] = ()
    """Only for `weighted_agreement`: its attributes, heaviest first."""

    @property
    def name(self) -> str:
        """`METRIC[.lead_SIDE][:ATTRIBUTE]`, with any weights as `NAME=5&OTHER=2` in the attribute's place."""
        lead = f".lead_{self.lead}" if self.lead else ""
        subject = self.attribute or urlencode(self.weights, safe=" ", quote_via=quote)
        return self.metric.name + lead + (f":{subject}" if subject else "")

    @property
    def attributes(self) -> list[str]:
        """Those that it names."""
        return [self.attribute] if self.attribute else [name for name, _ in self.weights]

    @property
    def base(self) -> "Measure":
        return replace(self, lead=None)

    @property
    def sign(self) -> int:
        """Multiplied by this, more always means more alike."""
        return -1 if self.metric.distance else 1


def parse_measure(name: str) -> Measure:
    head, _, attribute = name.partition(":")
    metric_name, is_lead, side = head.partition(".lead_")
    metric = METRICS.get(metric_name)
    lead = next((one for one in get_args(Lead) if one == side), None)
    if metric is None or (is_lead and (lead is None or metric.distance)):
        raise ValueError(f"there is no measure called “{head}”")
    if metric is not METRICS["weighted_agreement"]:
        return Measure(metric, attribute or None, lead)
    weights = dict(parse_qsl(attribute, keep_blank_values=True))
    if not weights or not set(weights.values()) <= set(map(str, range(1, HEAVIEST_ALLOWED + 1))):
        raise ValueError(f"{head} needs weights from 1 to {HEAVIEST_ALLOWED}, as in “{head}:name=5&city=2”")
    return weighted({name: int(weight) for name, weight in weights.items()}, lead)


def weighted(weights: Mapping[str, int], lead: Lead | None = None) -> Measure:
    ordered = sorted(weights.items(), key=lambda item: (-item[1], item[0]))
    return Measure(METRICS["weighted_agreement"], lead=lead, weights=tuple(ordered))


def table_one_measures(records: Records) -> list[Measure]:
    """The paper's measures alone. It has no dates, and treats them as words."""
    return [
        Measure(metric, attribute.name)
        for attribute in records.attributes
        for metric in METRICS.values()
        if ("word" if attribute.type == "date" else attribute.type) in metric.table_one
    ]


def offered_measures(records: Records) -> list[Measure]:
    """The measures that suit these records."""
    scopes: list[tuple[str | None, Scope]] = [(None, "record"), *((one.name, one.type) for one in records.attributes)]
    plain = [
        Measure(metric, attribute)
        for attribute, scope in scopes
        for metric in METRICS.values()
        if scope in metric.scopes
        and (records.linking or not metric.one_sided)
        and (records.embedder or not metric.needs_hif)
    ]
    sides: tuple[Lead, ...] = get_args(Lead) if records.linking else ("both", "either")
    keys = key_attributes(records)
    overall = [Measure(METRICS["overall"], name) for name in keys]
    bases = [Measure(METRICS["rare_letters"]), *overall]
    phrases = [one.name for one in records.attributes if one.name in keys and one.type in PHRASES]
    openings = [Measure(METRICS["opening"], name) for name in phrases]
    return plain + openings + overall + [replace(base, lead=side) for base in bases for side in sides]


def key_attributes(records: Records) -> list[str]:
    """The two text attributes that best tell records apart."""
    fields = records.fields
    texts = [attribute.name for attribute in records.attributes if attribute.type in TEXT]
    worth = {name: fields[name].information * fields[name].filled for name in texts}
    return [
        name
        for name in sorted(texts, key=worth.__getitem__, reverse=True)[:2]
        if worth[name] >= 0.75 * max(worth.values())
    ]
