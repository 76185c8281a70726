"""Each pair gets one verdict, and the rule that gave it. This is the only evaluator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Floats, Ints
from engine.data.batches import once
from engine.data.pairs import Pairs
from engine.measures.on_demand import OnDemand
from engine.measures.scorer import Scorer
from engine.rules.document import Rule, RuleSet
from engine.rules.tree import Step, Verdict

Measured = Floats | OnDemand
"""A measure's values for some pairs: an array, or something that takes only those that are asked for."""


def holds(steps: Sequence[Step], values: Mapping[str, Floats], count: int) -> Bools:
    passing = np.ones(count, bool)
    for question, answer in steps:
        passing &= question.answers(values[question.measure.name]) == answer
    return passing


def first_rule(rules: Sequence[Rule], values: Mapping[str, Measured], count: int) -> Ints:
    """For each pair, the place of the first rule that it meets. A measure is read only for the pairs that reach it."""
    deciding = np.full(count, -1, np.int16)
    reaching: dict[tuple[Step, ...], Ints] = {(): np.arange(count, dtype=np.int32)}

    def meeting(steps: tuple[Step, ...]) -> Ints:
        """The undecided pairs that meet these steps. Rules often begin alike."""
        if steps not in reaching:
            pairs, (question, answer) = meeting(steps[:-1]), steps[-1]
            column = values[question.measure.name]
            own = column.against(question.threshold, pairs) if isinstance(column, OnDemand) else column[pairs]
            reaching[steps] = pairs[question.answers(own) == answer]
        return reaching[steps][deciding[reaching[steps]] < 0]

    for place, rule in enumerate(rules):
        deciding[meeting(tuple(sorted(rule.steps, key=lambda step: bool(step[0].measure.lead))))] = place
    return deciding


@dataclass(frozen=True, eq=False)
class Decisions:
    rule_set: RuleSet
    pairs: Pairs
    rule: Ints
    """For each pair, its rule's place in the rule set."""

    def __getitem__(self, which: Ints) -> "Decisions":
        return Decisions(self.rule_set, self.pairs[which], self.rule[which])

    def where(self, verdict: Verdict) -> Bools:
        return np.array([rule.verdict == verdict for rule in self.rule_set.rules])[self.rule]

    @once
    def matches(self) -> Pairs:
        return self.pairs[self.where("match")]

    @property
    def rule_ids(self) -> pl.Series:
        return pl.Series("rule", [rule.id for rule in self.rule_set.rules])[self.rule]

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.rule, minlength=len(self.rule_set.rules))
        return {rule.id: int(count) for rule, count in zip(self.rule_set.rules, counts, strict=True)}


def decide(rule_set: RuleSet, scorer: Scorer, pairs: Pairs | None = None) -> Decisions:
    """The rules' verdicts on these pairs, or on all candidates."""
    values = scorer.on_demand(rule_set.measures, pairs)
    pairs = scorer.candidates if pairs is None else pairs
    return Decisions(rule_set, pairs, first_rule(rule_set.rules, values, len(pairs)))
