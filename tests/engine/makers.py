"""Small tables, scorers and random trees for the engine's tests."""

from datetime import UTC, datetime
from functools import cache

import numpy as np
import polars as pl
from hypothesis import strategies as st

from benchmarks.sets import read_set
from engine.data.attribute import Attribute
from engine.io.label_files import read_pairs
from engine.learning.active_sampler import simulated_labels
from engine.measures.catalogue import parse_measure
from engine.pipeline import learn, prepare
from engine.rules.document import Approval, RuleSet, of_tree
from engine.rules.tree import Node, Question
from engine.schema.tables import make_table
from tests.conftest import SAMPLES


def table(**columns):
    return make_table("table.csv", pl.DataFrame(columns, dict.fromkeys(columns, pl.String)))


def attribute(name, type="short_text", **more):
    return Attribute(name=name, left=(name,), right=(name,), type=type, **more)


def level(name, at_least, answer=True, missing=False):
    return Question(parse_measure(f"level:{name}"), at_least, missing), answer


def rules_for(ready, tree="no_match", **fields):
    task = "link" if len(ready.records.tables) > 1 else "deduplicate"
    return RuleSet(task=task, **of_tree(tree), attributes=ready.records.attributes, candidates=ready.settings, **fields)


def id_pairs(records, pairs):
    return set(records.id_frame(pairs).iter_rows())


@cache
def prepared(name):
    return prepare(read_set(str(SAMPLES / name)))


@cache
def sample(name):
    """A shipped sample's pool, true matches, 80 labels and rules."""
    pool, truth = prepared(name).pool(), read_pairs(SAMPLES / name / "matches.csv", prepared(name).records)
    labels = simulated_labels(pool, truth, 80)
    return pool, truth, labels, learn(prepared(name), pool, labels)


MEASURES = [parse_measure(name) for name in ("rare_letters:a", "relative_difference:b", "rare_words.lead_both")]
CUTS = [0.0, 0.1, 0.3, 0.72]
verdicts = st.sampled_from(["match", "no_match", "review"])
questions = st.builds(Question, st.sampled_from(MEASURES), st.sampled_from(CUTS), st.booleans())
trees = st.recursive(verdicts, lambda below: st.builds(Node, questions, below, below), max_leaves=10)

_POINTS = np.array([*CUTS, -0.1, 0.05, 0.2, 0.5, 0.9, np.nan], np.float32)
GRID = {m.name: axis.ravel() for m, axis in zip(MEASURES, np.meshgrid(*[_POINTS] * 3), strict=True)}
"""Every combination of values at, between and beyond the thresholds, and missing."""


def rule_set_of(tree):
    return RuleSet(task="link", **of_tree(tree), attributes=(attribute("a"), attribute("b", "number")))


def signed(rule_set):
    approval = Approval(by="Expert", at=datetime(2027, 1, 1, tzinfo=UTC), digest=rule_set.digest)
    return rule_set.changed(status="approved", approvals=(approval,))
