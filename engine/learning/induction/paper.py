"""The paper's inducers (HIF-KAT, section 3.3), fitted to the labels alone and converted to our tree."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.data.arrays import Bools, Floats
from engine.measures.catalogue import Measure
from engine.rules.tree import Node, Question, Tree


def likeness(measures: Sequence[Measure], values: Floats) -> Floats:
    """The libraries' input: one row per pair, with distances negated so that their upper branch is our yes."""
    return (values * np.array([[measure.sign] for measure in measures], np.float32)).T


def fit_id3(x: Floats, match: Bools, depth: int | None, seed: int) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(criterion="entropy", max_depth=depth, random_state=seed).fit(x, match)


def from_id3(model: Any, measures: Sequence[Measure], at: int = 0) -> Tree:
    tree = model.tree_
    if tree.children_left[at] < 0:
        return "match" if model.classes_[tree.value[at].argmax()] else "no_match"
    # scikit-learn sends `value <= threshold` left, comparing a float32 with a float64.
    threshold = min(float(tree.threshold[at]), 1e29)  # Infinity, where it splits present from missing.
    nearest = np.float32(threshold)
    least_yes = nearest if float(nearest) > threshold else np.nextafter(nearest, np.float32(np.inf))
    question = _question(measures[tree.feature[at]], least_yes, not tree.missing_go_to_left[at])
    return Node(question, *(from_id3(model, measures, side[at]) for side in (tree.children_right, tree.children_left)))


def fit_xgboost(x: Floats, match: Bools, depth: int | None, seed: int) -> Any:
    import xgboost

    # With a base score of one half, the sign of the single tree's leaf is its verdict.
    settings = {"objective": "binary:logistic", "tree_method": "exact", "base_score": 0.5, "nthread": 1}
    return xgboost.train(settings | {"max_depth": depth or 64, "seed": seed}, xgboost.DMatrix(x, label=match), 1)


def from_xgboost(booster: Any, measures: Sequence[Measure]) -> Tree:
    tree = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"][0]

    def convert(at: int) -> Tree:
        number = np.float32(tree["split_conditions"][at])  # A leaf's score, or a threshold: `value < it` goes left.
        if tree["left_children"][at] < 0:
            return "match" if number > 0 else "no_match"
        question = _question(measures[tree["split_indices"][at]], number, not tree["default_left"][at])
        return Node(question, convert(tree["right_children"][at]), convert(tree["left_children"][at]))

    return convert(0)


def _question(measure: Measure, least_yes: np.float32, missing: bool) -> Question:
    return Question(measure, measure.sign * float(least_yes) + 0.0, missing)
