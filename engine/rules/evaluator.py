"""Each pair gets one verdict, and the rule that gave it. This is the only evaluator."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Floats, Ints
from engine.data.pairs import Pairs
from engine.measures.catalogue import Measure
from engine.measures.lead import lead
from engine.measures.scorer import Scorer, compare
from engine.rules.document import Rule, RuleSet
from engine.rules.tree import Step, Verdict


def holds(steps: Sequence[Step], values: Mapping[str, Floats], count: int) -> Bools:
    passing = np.ones(count, bool)
    for question, answer in steps:
        passing &= question.answers(values[question.measure.name]) == answer
    return passing


def first_rule(rules: Sequence[Rule], values: Mapping[str, Floats], count: int) -> Ints:
    """For each pair, the place of the first rule whose conditions all hold."""
    deciding = np.zeros(count, np.int16)
    for place in reversed(range(len(rules))):
        np.putmask(deciding, holds(rules[place].steps, values, count), place)
    return deciding


@dataclass(frozen=True, eq=False)
class Decisions:
    rule_set: RuleSet
    pairs: Pairs
    rule: Ints
    """For each pair, its rule's place in the rule set."""

    def where(self, verdict: Verdict) -> Bools:
        return np.array([rule.verdict == verdict for rule in self.rule_set.rules])[self.rule]

    @property
    def rule_ids(self) -> pl.Series:
        return pl.Series("rule", [rule.id for rule in self.rule_set.rules])[self.rule]

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.rule, minlength=len(self.rule_set.rules))
        return {rule.id: int(count) for rule, count in zip(self.rule_set.rules, counts, strict=True)}

    @property
    def shares(self) -> dict[str, float]:
        return {id: round(count / max(len(self.pairs), 1), 6) for id, count in self.counts.items()}


def decide(rule_set: RuleSet, scorer: Scorer, pairs: Pairs | None = None) -> Decisions:
    """The rules' verdicts on these pairs, or on all candidates. Only the measures that they name are computed."""
    values = scorer.on_candidates(rule_set.measures) if pairs is None else scorer.on_pairs(rule_set.measures, pairs)
    pairs = scorer.candidates if pairs is None else pairs
    return Decisions(rule_set, pairs, first_rule(rule_set.rules, values, len(pairs)))


def decide_sparingly(rule_set: RuleSet, scorer: Scorer) -> Decisions:
    """The same as `decide`, which keeps every value for the next edit of the rules."""
    pairs, count = scorer.candidates, len(scorer.candidates)
    values: dict[str, Floats] = defaultdict(lambda: np.full(count, np.nan, np.float32))
    known: dict[str, Bools] = defaultdict(lambda: np.zeros(count, bool))

    def take(measure: Measure, wanted: Bools) -> None:
        new = wanted & ~known[measure.name]
        if not new.any():
            return
        known[measure.name] |= new
        if measure.lead:
            near = scorer.touching(pairs[new])
            take(measure.base, near)
            base = values[measure.base.name]
            values[measure.name][new] = lead(pairs[new], base[new], pairs[near], base[near])[measure.lead]
        else:
            values[measure.name][new] = compare(scorer.records, [measure], pairs[new])[0]

    undecided = np.ones(count, bool)
    for rule in rule_set.rules:
        reaching = undecided.copy()
        for step in rule.steps:
            take(step[0].measure, reaching)
            reaching &= holds([step], values, count)
        undecided &= ~reaching
    return Decisions(rule_set, pairs, first_rule(rule_set.rules, values, count))
