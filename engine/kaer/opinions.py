"""Which candidates KAER scores when there are too many for all, and what its opinions say about the rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.arrays import Bools, Floats, Ints
from engine.data.pairs import Pairs
from engine.learning.guide import Guide
from engine.learning.second_look import likeliest_wrong
from engine.rules.document import RuleSet
from engine.rules.evaluator import first_rule, holds
from engine.rules.tree import Node, Path, Tree, leaves, nodes, walk

THRESHOLD = 0.5
"""KAER says “match” from this probability up."""
FIRST_SCORED = 2000
"""How many candidates are scored after training, besides the labelled ones. A CPU does these in under a minute."""
Values = Mapping[str, Floats]
"""The rule set's measures, by name, on some pairs."""


@dataclass(frozen=True, eq=False)
class Opinions:
    pairs: Pairs
    probabilities: Floats
    weights: Floats
    """How many candidates each pair stands for."""

    @property
    def match(self) -> Bools:
        return self.probabilities >= THRESHOLD

    def __getitem__(self, which: Bools) -> "Opinions":
        return Opinions(self.pairs[which], self.probabilities[which], self.weights[which])

    def on(self, pairs: Pairs) -> Floats:
        """The probability for each of these pairs, or NaN where there is none."""
        return np.append(self.probabilities, np.nan)[self.pairs.find(pairs)]


@dataclass(frozen=True)
class Agreement:
    scored: int
    disagreements: int
    share: float | None
    """The estimated share of all the candidates here on which KAER agrees. None with no verdict or nothing scored."""


def guide_on(guide: Guide, pairs: Pairs) -> Floats:
    """The guide's chance of a match for those of these pairs that are in its pool, and NaN for the others."""
    return Opinions(guide.pool.pairs, guide.on_pool(), guide.pool.weights).on(pairs)


def choose_pairs(
    rule_set: RuleSet, candidates: Pairs, values: Values, guide: Floats, labelled: Pairs, limit: int, seed: int = 0
) -> tuple[Pairs, Floats]:
    """All labelled pairs and about `limit` more, with weights: borderline ones, doubted ones, and some of each rule's.

    `guide` is the guide's chance of a match for each candidate, or NaN. The verdicts that it doubts most are those on
    which a second opinion tells.
    """
    count = len(candidates)
    known = labelled.find(candidates) >= 0
    certain = known | (count - known.sum() <= limit)
    questions = [(steps, node.question) for _, steps, node in walk(rule_set.tree) if isinstance(node, Node)]
    for steps, question in questions:
        measured = values[question.measure.name]
        here = holds(steps, values, count) & ~np.isnan(measured)
        # A yes-or-no question has no border to be near.
        for answer in () if question.measure.metric.unit == "yes_no" else (True, False):
            side = np.flatnonzero(here & (question.answers(measured) == answer))
            nearest = np.argsort(abs(measured[side] - question.threshold), kind="stable")
            certain[side[nearest[: limit // (4 * len(questions))]]] = True
    rule, random = first_rule(rule_set.rules, values, count), np.random.default_rng(seed)
    match, decided = rules_say(rule_set, rule)
    judged = np.flatnonzero(decided & ~known & ~np.isnan(guide))
    certain[judged[likeliest_wrong(guide[judged], match[judged])[: limit // 4]]] = True
    weights = certain.astype(np.float64)
    room = limit - int((certain & ~known).sum())
    # Smallest rule first, so that the room which it does not need goes to the larger ones.
    strata = sorted((np.flatnonzero(~certain & (rule == place)) for place in range(len(rule_set.rules))), key=len)
    for done, rows in enumerate(strata):
        drawn = random.choice(rows, min(len(rows), max(1, room // (len(strata) - done))), replace=False)
        weights[drawn] = len(rows) / max(1, len(drawn))
        room -= len(drawn)
    outside = labelled[candidates.find(labelled) < 0].unique()
    return candidates[weights > 0] + outside, np.concatenate([weights[weights > 0], np.zeros(len(outside))])


def rules_say(rule_set: RuleSet, rule: Ints) -> tuple[Bools, Bools]:
    """For pairs decided by these rules: which match, and which have a verdict at all rather than “review”."""
    verdicts = np.array([one.verdict for one in rule_set.rules])[rule]
    return verdicts == "match", verdicts != "review"


def agreement(opinions: Opinions, rule_set: RuleSet, rule: Ints) -> tuple[Agreement, dict[str, Agreement]]:
    """Overall, and by rule id. `rule` is the place of the rule that decides each of the opinions' pairs."""
    decided, against = rules_say(rule_set, rule)[1], disagreeing(opinions, rule_set, rule)

    def among(rows: Bools) -> Agreement:
        weights = opinions.weights * (rows & decided)
        share = float(weights @ ~against / weights.sum()) if weights.any() else None
        return Agreement(int(rows.sum()), int((rows & against).sum()), share)

    return among(np.ones(len(rule), bool)), {one.id: among(rule == place) for place, one in enumerate(rule_set.rules)}


def disagreeing(opinions: Opinions, rule_set: RuleSet, rule: Ints) -> Bools:
    """Which opinions contradict a verdict."""
    match, decided = rules_say(rule_set, rule)
    contradicted: Bools = decided & (match != opinions.match)
    return contradicted


def suggest_threshold(
    opinions: Opinions, rule_set: RuleSet, path: Path, values: Values, offered: Sequence[float]
) -> float | None:
    """The offered threshold that agrees best with KAER; on a tie, the nearest. None if no scored pair says."""
    node, count = nodes(rule_set.tree)[path], len(opinions.pairs)
    question = node.question
    sign, measured = question.measure.sign, values[question.measure.name]
    here = holds(next(steps for at, steps, _ in walk(rule_set.tree) if at == path), values, count) & ~np.isnan(measured)
    for rule in rule_set.expert_rules:
        here &= ~holds(rule.steps, values, count)

    def matched(branch: Tree) -> Ints:
        ways = [holds(steps, values, count) for steps, verdict in leaves(branch).values() if verdict == "match"]
        return np.asarray(np.sum(ways, axis=0), np.int64)

    # How much better the rules agree with KAER when a pair answers yes than when it answers no.
    gain = opinions.weights * here * (matched(node.yes) - matched(node.no)) * np.where(opinions.match, 1, -1)
    if question.measure.metric.unit == "yes_no" or not gain.any():
        return None
    cuts = np.array(sorted({question.threshold, *offered}, key=lambda cut: abs(cut - question.threshold)))
    order = np.argsort(sign * measured[gain != 0])
    below = np.searchsorted(sign * measured[gain != 0][order], sign * cuts.astype(np.float32))
    forgone = np.append(0, np.cumsum(gain[gain != 0][order]))[below]
    return float(cuts[forgone.round(6).argmin()])
