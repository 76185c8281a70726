"""Which measures suit some records: those that the guide reads, and the plainer ones that a rule may ask about."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from engine.data.attribute import Attribute, Kind
from engine.data.headers import meaning
from engine.data.records import Records
from engine.measures.catalogue import Lead, Measure, points
from engine.measures.lead import is_batch
from engine.measures.metrics import METRICS, PHRASES, TEXT, Scope
from engine.measures.prior import prior_points

_OF_PEOPLE_AND_FIRMS: tuple[Kind, ...] = ("given_name", "surname", "full_name", "address", "phone", "email")
_CODED: tuple[Kind, ...] = ("identifier", "postcode", "phone", "place")
_APART: dict[Kind, str] = {"amount": "relative_difference", "place": "km_apart"}
_OBSCURE = ("exact", "edit_distance", "jaro_winkler", "monge_elkan", "jaccard_letters")
"""A level, or another measure, says the same more plainly."""
_WORDED: tuple[Kind, ...] = ("text", "organisation", "address", "full_name")
_OF_ANY_KIND = ("level", "not_earlier", "not_later", "found_either", "codes", "overall")
"""A year, a price or a code is not “60% alike in spelling”."""
_NEARLY = 0.75
"""A column with this share of the most telling one's information tells records apart about as well."""
_MOST_COLUMNS = 40


def table_one_measures(records: Records) -> list[Measure]:
    """The paper's measures alone. It has no dates, and treats them as words."""
    return [
        Measure(metric, attribute.name)
        for attribute in records.attributes
        for metric in METRICS.values()
        if ("word" if attribute.type == "date" else attribute.type) in metric.table_one
    ]


def is_prose(records: Records) -> bool:
    """Whether the records are told apart by titles and descriptions, not by names, addresses, amounts and dates."""
    columns = [column for column in records.columns.values() if column.filled >= 0.5 and column.information >= 3]
    kinds, most = {column.attribute.kind for column in columns}, max((one.information for one in columns), default=0)
    # A catalogue names a few suppliers, and a list of firms nearly one in each record.
    of_firms = any(one.attribute.kind == "organisation" and one.information >= _NEARLY * most for one in columns)
    telling = of_firms or kinds & set(_OF_PEOPLE_AND_FIRMS) or {"amount", "date"} <= kinds
    return any(column.attribute.is_prose for column in columns) and not telling


def pool_measures(records: Records) -> list[Measure]:
    """All that the guide reads."""
    meanings = [
        Measure(metric, attribute.name)
        for attribute in records.attributes
        for metric in METRICS.values()
        if metric.needs_hif and records.excerpt.embedder
    ]
    return (_for_prose(records) if is_prose(records) else _for_columns(records)) + meanings


def is_plain(measure: Measure, records: Records) -> bool:
    """Whether a learned rule may ask about it: a named column in a way that suits its kind, or a score and its lead."""
    metric = measure.metric
    if measure.attribute is None or measure.lead == "either" or metric.name in _OBSCURE or metric.one_sided:
        return False
    worded = records.columns[measure.attribute].attribute.kind in _WORDED
    return worded or metric.distance or metric.needs_hif or metric.name in _OF_ANY_KIND


def column_measures(records: Records, attribute: Attribute) -> list[Measure]:
    """What can be asked of a column of this kind, its level first."""
    names = ["level"]
    if attribute.kind == "date":
        names += ["days_apart", *["not_earlier", "not_later"] * records.linking]
    elif attribute.kind in _APART:
        names.append(_APART[attribute.kind])
    elif attribute.kind in ("text", "organisation") and attribute.type in PHRASES:
        names += ["rare_letters", *["same_start"] * (attribute.kind == "text")]
    return [Measure(METRICS[name], attribute.name) for name in names]


def _for_columns(records: Records) -> list[Measure]:
    """Each column on its own, and their sum by a table of points that needs no labels."""
    telling = {column.attribute.name for column in records.most_telling(_MOST_COLUMNS)}
    measures = [
        measure for one in records.attributes if one.name in telling for measure in column_measures(records, one)
    ]
    table = prior_points(records, measures)
    return [*measures, points(table), *[points(table, "both")] * records.linking]


def expert_measures(records: Records, pooled: Sequence[Measure]) -> list[Measure]:
    """All that an expert may ask about, the plainest first. `pooled` are those that the guide reads."""
    own = [measure for attribute in records.attributes for measure in column_measures(records, attribute)]
    others = sorted([*_by_type(records), *pooled], key=lambda one: one.metric.effort + bool(one.lead))
    return [one for one in dict.fromkeys([*own, *others]) if not one.table and one.metric.name != "exact"]


def _by_type(records: Records) -> list[Measure]:
    written = ((one.name, one.type) for one in records.attributes if one.kind != "place")
    scopes: list[tuple[str | None, Scope]] = [(None, "record"), *written]
    return [
        Measure(metric, attribute)
        for attribute, scope in scopes
        for metric in METRICS.values()
        if scope in metric.scopes and (records.linking or not metric.one_sided) and not metric.needs_hif
    ]


def _for_prose(records: Records) -> list[Measure]:
    sides, keys = _lead_sides(records), key_attributes(records)
    overall = [Measure(METRICS["overall"], name) for name in keys]
    bases = [Measure(METRICS["rare_letters"]), *overall]
    phrases = [one.name for one in records.attributes if one.name in keys and one.type in PHRASES]
    openings = [Measure(METRICS["opening"], name) for name in phrases]
    levels = [Measure(METRICS["level"], one.name) for one in records.attributes if one.type != "long_text"]
    return (
        levels + _by_type(records) + openings + overall + [replace(base, lead=side) for base in bases for side in sides]
    )


def _lead_sides(records: Records) -> tuple[Lead, ...]:
    if not records.linking:
        return "both", "either"
    left, right = records.layout.sizes
    return ("left",) if is_batch(left, right) else ("right",) if is_batch(right, left) else get_args(Lead)


def key_attributes(records: Records) -> list[str]:
    """Two text attributes at most: the records' name or title, and what best tells them apart."""
    fields = records.fields
    texts = [attribute for attribute in records.attributes if attribute.type in TEXT]
    texts = [attribute for attribute in texts if attribute.kind not in _CODED] or texts
    worth = {one.name: fields[one.name].information * fields[one.name].filled for one in texts}
    names = [name for name in worth if meaning(name) == "name" and fields[name].filled > 0.9]
    telling = [name for name in worth if worth[name] >= _NEARLY * max(worth.values())]
    return list(dict.fromkeys([*names[:1], *sorted(telling, key=worth.__getitem__, reverse=True)]))[:2]
