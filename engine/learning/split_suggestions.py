"""Conditions that would split a rule's pairs well."""

from itertools import islice

import numpy as np

from engine.data.labels import Labels
from engine.learning.guide import fit_guide
from engine.learning.induction.examples import guided_examples
from engine.learning.induction.splits import Splitter
from engine.learning.pool import Pool
from engine.rules.evaluator import holds
from engine.rules.tree import Question, Step


def suggest_questions(pool: Pool, labels: Labels, steps: tuple[Step, ...], count: int = 5) -> list[Question]:
    """Among the pairs that meet `steps`, the questions that best part likely matches from the rest, best first."""
    examples = guided_examples(fit_guide(pool, labels), labels, seed=0)
    known = [step for step in steps if step[0].measure in pool.measures]
    weights = examples.weights * holds(known, examples.by_name, len(examples.weights))
    if not weights.any():
        return []
    gains = weights * (examples.chances - np.average(examples.chances, weights=weights))
    efforts = np.array([measure.metric.effort + bool(measure.lead) for measure in pool.measures])
    return list(islice(Splitter(examples).ranked(gains, 0.01 * np.abs(gains).sum() * efforts), count))
