"""Why a pair got its verdict, and what the rules do to all pairs: examples, idle rules, shifted shares."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.data.arrays import Floats, Ints
from engine.data.pairs import Pairs
from engine.measures.catalogue import DECIMALS, Measure, weighted
from engine.measures.scorer import Scorer
from engine.rules import wording
from engine.rules.document import Rule, RuleSet
from engine.rules.evaluator import Decisions, first_rule, holds
from engine.rules.tree import Question, Step


@dataclass(frozen=True)
class Reading:
    """One question on a pair's way, with what was measured."""

    question: str
    value: str
    threshold: str
    answer: bool


@dataclass(frozen=True)
class Explanation:
    rule: Rule
    readings: tuple[Reading, ...]
    reversal: str
    """The smallest change that would reverse the verdict, as a sentence."""
    earned: str
    """What each weighted column earned, if the rule asks about them."""


def explain(rule_set: RuleSet, scorer: Scorer, pair: Pairs) -> Explanation:
    values = scorer.on_pairs(rule_set.measures, pair)
    rule = rule_set.rules[first_rule(rule_set.rules, values, 1)[0]]
    readings = tuple(
        Reading(
            wording.question(question),
            wording.amount(question.measure, float(values[question.measure.name][0])),
            wording.amount(question.measure, question.threshold),
            answer,
        )
        for question, answer in rule.steps
    )
    asked = any(question.measure.weights for question, _ in rule.steps)
    return Explanation(rule, readings, _reversal(rule_set, rule, values), _earned(rule_set, scorer, pair) * asked)


def _earned(rule_set: RuleSet, scorer: Scorer, pair: Pairs) -> str:
    weights = rule_set.weights
    shares = scorer.on_pairs([weighted({name: 1}) for name in weights], pair).values()
    parts = []
    for (name, weight), (share,) in zip(weights.items(), shares, strict=True):
        parts.append(
            f"“{name}” {weight * np.nan_to_num(share, nan=0.5):.2g} of {weight}{' (empty)' * int(np.isnan(share))}"
        )
    return f"The weighted columns earn: {', '.join(parts)}."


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
            changes = " and ".join(
                f"{wording.noun(m)} were {_beyond(m, value, float(values[m.name][0]))} "
                f"rather than {wording.amount(m, float(values[m.name][0]))}"
                for m, value, _ in plans[place]
            )
            return f"Rule {outcomes[place].id} would say {wording.VERDICTS[outcomes[place].verdict]} if {changes}."
    return "No change of up to three measures would reverse this verdict."


def _beyond(measure: Measure, value: float, now: float) -> str:
    """A value that just misses a threshold reads “under 60%”, not “59.99%”."""
    if measure.metric.unit in ("yes_no", "count") or not measure.sign * value < measure.sign * now:
        return wording.amount(measure, value)
    threshold = wording.amount(measure, value + measure.sign * 10.0**-DECIMALS)
    return f"over {threshold}" if measure.metric.distance else f"under {threshold}"


def _crossing(question: Question, values: Mapping[str, Floats]) -> tuple[Measure, float, float]:
    """The nearest value that gets the other answer, and how far away it is."""
    measure, now = question.measure, values[question.measure.name]
    step = 1 if measure.metric.unit in ("yes_no", "count") else 10.0**-DECIMALS
    value = question.threshold - measure.sign * step * bool(question.answers(now)[0])
    if measure.metric.distance and value < 0:
        value = np.nan
    return measure, value, float(np.nan_to_num(abs(value - now[0]) / _scale(question), nan=1))


def _scale(question: Question) -> float:
    return 1.0 if question.measure.metric.unit in ("share", "yes_no") else 2 * max(abs(question.threshold), 2)


def margin(steps: tuple[Step, ...], values: Mapping[str, Floats], count: int) -> Floats:
    """By how much each pair meets its tightest condition. Negative: by how much it misses them, added up."""
    tightest, missed = np.ones(count, np.float32), np.zeros(count, np.float32)
    for question, answer in steps:
        own = values[question.measure.name]
        gap = np.abs(own - np.float32(question.threshold)) / np.float32(_scale(question))
        gap = (
            np.full(count, 0.25, np.float32)
            if question.measure.metric.unit == "yes_no"
            else np.nan_to_num(gap, nan=0.25)
        )
        met = question.answers(own) == answer
        tightest = np.minimum(tightest, np.where(met, gap, 0))
        missed += np.where(met, 0, gap + 1e-4)
    return tightest - missed


def examples(decisions: Decisions, scorer: Scorer, id: str, count: int = 5) -> tuple[Ints, Ints]:
    """Candidates that are typical of a rule, and those nearest to its thresholds."""
    place = [rule.id for rule in decisions.rule_set.rules].index(id)
    members = np.flatnonzero(decisions.rule == place)
    members = members[:: len(members) // 50_000 + 1]
    values = {name: row[members] for name, row in scorer.on_candidates(decisions.rule_set.measures).items()}
    ranked = members[margin(decisions.rule_set.rules[place].steps, values, len(members)).argsort(kind="stable")]
    middle = ranked[np.linspace(0.4 * len(ranked), 0.8 * len(ranked), min(count, len(ranked)), dtype=int)]
    return np.unique(middle), ranked[:count]


def idle_rules(decisions: Decisions, scorer: Scorer) -> dict[str, str]:
    """By rule id, why a rule decides no pair."""
    rules, values = decisions.rule_set.rules, scorer.on_candidates(decisions.rule_set.measures)
    idle = {}
    for rule, count in zip(rules, decisions.counts.values(), strict=True):
        if not count:
            takers = np.unique(decisions.rule[holds(rule.steps, values, len(decisions.pairs))])
            shadow = (
                f"It is shadowed: rule {', '.join(rules[place].id for place in takers)} decides all its pairs first."
            )
            idle[rule.id] = shadow if len(takers) else "It never fires in these tables, though it may in others."
    return idle
