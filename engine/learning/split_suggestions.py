"""Conditions that would split a rule's pairs well."""

from itertools import islice

import numpy as np

from engine.data.labels import Labels
from engine.learning.guide import fit_guide
from engine.learning.induction.examples import guided_examples
from engine.learning.induction.splits import Splitter
from engine.learning.pool import Pool
from engine.measures.offer import is_plain
from engine.rules.document import RuleSet
from engine.rules.evaluator import first_rule
from engine.rules.tree import Question


def suggest_questions(pool: Pool, labels: Labels, rule_set: RuleSet, id: str, count: int = 5) -> list[Question]:
    """Among the pairs that one rule decides, the questions that best part likely matches from the rest, best first."""
    examples = guided_examples(fit_guide(pool, labels), labels, 0, rule_set.measures)
    place = [rule.id for rule in rule_set.rules].index(id)
    weights = examples.weights * (first_rule(rule_set.rules, examples.by_name, len(examples.weights)) == place)
    if not weights.any():
        return []
    gains = weights * (examples.chances - np.average(examples.chances, weights=weights))
    asked = [measure for measure in pool.measures if is_plain(measure, pool.scorer.records)]
    efforts = np.array([measure.metric.effort + bool(measure.lead) for measure in asked])
    return list(islice(Splitter(examples.only(asked)).ranked(gains, 0.01 * np.abs(gains).sum() * efforts), count))
