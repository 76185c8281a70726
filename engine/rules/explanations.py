"""Why a pair got its verdict: the questions on its way, and the smallest change that would reverse it."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.data.arrays import Floats
from engine.data.pairs import Pairs
from engine.measures.catalogue import DECIMALS, Measure
from engine.measures.scorer import Scorer
from engine.rules import wording
from engine.rules.document import Rule, RuleSet
from engine.rules.evaluator import first_rule, holds
from engine.rules.margins import scale
from engine.rules.tree import Question, leaves

_WHOLE = ("yes_no", "count", "level", "points")


@dataclass(frozen=True)
class Reading:
    """One question on a pair's way, with what was measured."""

    question: str
    value: str
    answer: bool


@dataclass(frozen=True)
class Explanation:
    rule: Rule
    readings: tuple[Reading, ...]
    reversal: str
    """The smallest change that would reverse the verdict, as a sentence."""


def explain(rule_set: RuleSet, scorer: Scorer, pair: Pairs) -> Explanation:
    values = scorer.on_pairs(rule_set.measures, pair)
    rule = rule_set.rules[first_rule(rule_set.rules, values, 1)[0]]
    ways = [rule.steps] if rule.source == "expert" else [steps for steps, _ in leaves(rule_set.tree).values()]
    readings = tuple(
        Reading(
            wording.question(question),
            wording.amount(question.measure, float(values[question.measure.name][0])),
            answer,
        )
        for question, answer in next(steps for steps in ways if holds(steps, values, 1)[0])
    )
    return Explanation(rule, readings, _reversal(rule_set, rule, values))


def _reversal(rule_set: RuleSet, rule: Rule, values: Mapping[str, Floats]) -> str:
    """Tries the fewest, then the smallest, moves of values across thresholds, and lets the evaluator judge them."""
    questions = dict.fromkeys(question for one in rule_set.rules for question, _ in one.steps)
    moves = sorted((_crossing(question, values) for question in questions), key=lambda move: move[2])[:24]
    for size in (1, 2, 3):
        plans = [plan for plan in combinations(moves, size) if len({move[0] for move in plan}) == size]
        trial = {name: np.repeat(row, len(plans)) for name, row in values.items()}
        for place, plan in enumerate(plans):
            for measure, value, _ in plan:
                trial[measure.name][place] = value
        outcomes = [rule_set.rules[place] for place in first_rule(rule_set.rules, trial, len(plans))]
        reversing = [
            (sum(move[2] for move in plan), place)
            for place, plan in enumerate(plans)
            if (outcomes[place].verdict == "match") != (rule.verdict == "match")
        ]
        if reversing:
            place = min(reversing)[1]
            changes = " and ".join(_supposing(m, value, float(values[m.name][0])) for m, value, _ in plans[place])
            other = outcomes[place]
            who = f"Rule {other.id} would say" if other.steps else "The verdict would be"
            return f"{who} {wording.VERDICTS[other.verdict]} if {changes}."
    return "No change of up to three measures would reverse this verdict."


def _supposing(measure: Measure, value: float, now: float) -> str:
    """A value that just misses a threshold reads “under 60%”, not “59.99%”."""
    wanted = wording.amount(measure, value)
    if measure.metric.unit not in _WHOLE and measure.sign * value < measure.sign * now:
        threshold = wording.amount(measure, value + measure.sign * 10.0**-DECIMALS)
        wanted = f"over {threshold}" if measure.metric.distance else f"under {threshold}"
    if measure.lead:
        return f"the best rival were {wording.gap(measure, value)} rather than {wording.gap(measure, now)}"
    if measure.metric.unit == "level":
        return f"{wording.subject(measure)} were rated “{wanted}” rather than “{wording.amount(measure, now)}”"
    return f"{wording.noun(measure)} were {wanted} rather than {wording.amount(measure, now)}"


def _crossing(question: Question, values: Mapping[str, Floats]) -> tuple[Measure, float, float]:
    """The nearest value that gets the other answer, and how far away it is."""
    measure, now = question.measure, values[question.measure.name]
    step = 1 if measure.metric.unit in _WHOLE else 10.0**-DECIMALS
    value = question.threshold - measure.sign * step * bool(question.answers(now)[0])
    if measure.metric.distance and value < 0:
        value = np.nan
    return measure, value, float(np.nan_to_num(abs(value - now[0]) / scale(question), nan=1))
