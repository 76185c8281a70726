"""Decides all candidates for one run, taking each measure only on the pairs that reach a question about it."""

from collections import defaultdict

import numpy as np

from engine.arrays import Bools, Floats
from engine.decisions import Decisions, first_rule, holds
from engine.measures.lead import lead
from engine.measures.registry import Measure
from engine.measures.scorer import Scorer, compare
from engine.rules.model import RuleSet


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
