"""Rounds a tree's thresholds as far as its decisions allow."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.data.arrays import Floats
from engine.rules.evaluator import holds
from engine.rules.tree import Node, Question, Step, Tree, simplified

_ROUNDINGS = (100, 10, 1, 0.1, 0.05, 0.01, 0.001, 0.0001)


def tidied(tree: Tree, values: Mapping[str, Floats]) -> Tree:
    """`values` are the pairs, by measure name, whose way through the tree must stay the same."""
    return simplified(_rounded(simplified(tree), values, ()))


def _rounded(tree: Tree, values: Mapping[str, Floats], steps: tuple[Step, ...]) -> Tree:
    if not isinstance(tree, Node):
        return tree
    own = values[tree.question.measure.name]
    question = _roundest(tree.question, own[holds(steps, values, len(own))])
    yes, no = (
        _rounded(branch, values, (*steps, (question, way))) for branch, way in ((tree.yes, True), (tree.no, False))
    )
    return Node(question, yes, no)


def _roundest(question: Question, values: Floats) -> Question:
    measure, answers = question.measure, question.answers(values)
    if measure.metric.unit == "yes_no" and 0 < question.threshold <= 1:
        return replace(question, threshold=1.0)
    if measure.metric.unit in ("count", "level", "points") and abs(question.threshold) < 1e6:
        return replace(question, threshold=measure.sign * float(np.ceil(measure.sign * question.threshold)) + 0.0)
    for step in _ROUNDINGS[3 if measure.metric.unit == "share" else 0 :]:
        for rounding in (np.round, np.ceil, np.floor):
            trial = replace(question, threshold=round(float(rounding(question.threshold / step)) * step, 4) + 0.0)
            if np.array_equal(trial.answers(values), answers):
                return trial
    return question
