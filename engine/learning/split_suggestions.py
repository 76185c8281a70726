"""Conditions that would split a rule's pairs well."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from engine.data.labels import Labels
from engine.learning.guide import fit_guide
from engine.learning.induction.examples import guided_examples
from engine.learning.induction.splits import Splitter
from engine.learning.pool import Pool
from engine.measures.catalogue import Measure
from engine.measures.offer import is_plain
from engine.rules.document import RuleSet
from engine.rules.evaluator import first_rule
from engine.rules.tree import Question


class Suggester:
    """For any rules on these measures."""

    def __init__(self, pool: Pool, labels: Labels, measures: Sequence[Measure]) -> None:
        self._examples = guided_examples(fit_guide(pool, labels), labels, 0, measures)
        asked = [measure for measure in pool.measures if is_plain(measure, pool.scorer.records)]
        self._splitter = Splitter(self._examples.only(asked))
        self._efforts = np.array([measure.metric.effort + bool(measure.lead) for measure in asked])

    def questions(self, rule_set: RuleSet, id: str, count: int = 5) -> list[Question]:
        """Among the pairs that one rule decides, those that best part likely matches from the rest, best first."""
        examples, place = self._examples, [rule.id for rule in rule_set.rules].index(id)
        weights = examples.weights * (first_rule(rule_set.rules, examples.by_name, len(examples.weights)) == place)
        if not weights.any():
            return []
        gains = weights * (examples.chances - np.average(examples.chances, weights=weights))
        return list(islice(self._splitter.ranked(gains, 0.01 * np.abs(gains).sum() * self._efforts), count))
