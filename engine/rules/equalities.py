"""The conditions of a rule that can be answered by a join."""

import numpy as np

from engine.data.attribute import Attribute
from engine.data.search_settings import Key, Part
from engine.measures.levels import Level
from engine.rules.document import Rule
from engine.rules.tree import Question

_EQUAL_AT = {"level": Level.SAME, "exact": 1, "edit_similarity": 1, "edit_distance": 0}
_SPELLED = ("phone", "email", "identifier", "postcode", "surname", "category")
"""Kinds whose close values are nearly all one typo apart."""


def join_key(rule: Rule, attributes: tuple[Attribute, ...], typos: bool = False) -> Key:
    """A key that every pair which meets the rule shares. It may have no part.

    With `typos`, “is close” counts as at most one typo, so the key is narrower but may miss some.
    """
    kinds = {attribute.name: attribute.kind for attribute in attributes}
    questions = (one for one, answer in rule.steps if answer and not one.missing and not one.measure.lead)
    return tuple(filter(None, (_part(one, kinds.get(one.measure.attribute or ""), typos) for one in questions)))


def _part(question: Question, kind: str | None, typos: bool) -> Part | None:
    measure, threshold = question.measure, question.threshold
    name = measure.attribute
    if name and measure.sign * threshold >= _EQUAL_AT.get(measure.metric.name, np.inf):
        return Part(name, "same")
    if name and typos and (measure.metric.name, threshold) == ("level", Level.CLOSE) and kind in _SPELLED:
        return Part(name, "typo")
    if name and (measure.metric.name, kind) == ("days_apart", "date"):
        return Part(name, "window", max(threshold, 1))
    if name and (measure.metric.name, kind) == ("relative_difference", "amount") and threshold < 0.9:
        return Part(name, "window", 0.001 - float(np.log1p(-threshold)))
    return None
