"""How near pairs come to another verdict: a rule's typical pairs, its borderline ones, and the near misses."""

from collections.abc import Mapping

import numpy as np

from engine.data.arrays import Floats, Ints
from engine.measures.scorer import Scorer
from engine.rules.document import RuleSet
from engine.rules.evaluator import Decisions, holds
from engine.rules.tree import Question, Step

_MOST_RANKED, _SCORE_SAY = 50_000, 1


def scale(question: Question) -> float:
    """The distance from its threshold that counts as wholly on the other side."""
    unit = question.measure.metric.unit
    return {"share": 1, "yes_no": 1, "level": 6, "points": 40}.get(unit) or 2 * max(abs(question.threshold), 2)


def margin(steps: tuple[Step, ...], values: Mapping[str, Floats], count: int) -> Floats:
    """By how much each pair meets its tightest condition. Negative: by how much it misses them, added up."""
    tightest, missed = np.ones(count, np.float32), np.zeros(count, np.float32)
    for question, answer in steps:
        own = values[question.measure.name]
        gap = np.nan_to_num(np.abs(own - np.float32(question.threshold)) / np.float32(scale(question)), nan=0.25)
        if question.measure.metric.unit == "yes_no":
            gap[:] = 0.25
        met = question.answers(own) == answer
        tightest = np.minimum(tightest, np.where(met, gap, 0))
        missed += np.where(met, 0, gap + 1e-4)
    return tightest - missed


def nearness(rule_set: RuleSet, values: Mapping[str, Floats], count: int) -> Floats:
    """Each pair's best margin by a rule that matches or sends to review. Levels tie often, so the score counts too."""
    best = np.full(count, -9, np.float32)
    for rule in rule_set.rules:
        if rule.verdict != "no_match":
            best = np.maximum(best, margin(rule.steps, values, count))
    score = np.nan_to_num(values[rule_set.score])
    return np.asarray(best + _SCORE_SAY * score / max(float(score.max(initial=0)), 1))


def examples(decisions: Decisions, scorer: Scorer, id: str, count: int = 5) -> tuple[Ints, Ints]:
    """Candidates that are typical of a rule, and those nearest to its thresholds. For “otherwise”, the near misses."""
    rule_set = decisions.rule_set
    place = [rule.id for rule in rule_set.rules].index(id)
    members, steps = np.flatnonzero(decisions.rule == place), rule_set.rules[place].steps
    members = members[:: len(members) // _MOST_RANKED + 1]
    measures = [question.measure for question, _ in steps] or [*rule_set.measures, rule_set.scored_by]
    values = {name: column[members] for name, column in scorer.on_demand(measures).items()}
    distance = margin(steps, values, len(members)) if steps else -nearness(rule_set, values, len(members))
    ranked = members[distance.argsort(kind="stable")]
    middle = ranked[np.linspace(0.4 * len(ranked), 0.8 * len(ranked), min(count, len(ranked)), dtype=int)]
    return np.unique(middle), ranked[:count]


def idle_rules(decisions: Decisions, scorer: Scorer) -> dict[str, str]:
    """By rule id, why a rule with conditions decides no pair."""
    rules, idle = decisions.rule_set.rules, {}
    for rule, count in zip(rules, decisions.counts.values(), strict=True):
        if rule.steps and not count:
            values = scorer.on_candidates([question.measure for question, _ in rule.steps])
            takers = np.unique(decisions.rule[holds(rule.steps, values, len(decisions.pairs))])
            names = ", ".join(rules[place].id for place in takers)
            shadow = f"It is shadowed: rule {names} decides all its pairs first."
            idle[rule.id] = shadow if len(takers) else "It never fires in these tables, though it may in others."
    return idle
