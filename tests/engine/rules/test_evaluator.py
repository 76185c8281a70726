"""Short cuts for large tables give the numbers of the long way."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.arrays import compacted
from engine.data.pairs import Pairs
from engine.measures.catalogue import Row, parse_measure, points
from engine.measures.offer import table_one_measures
from engine.measures.scorer import Scorer, compare_within
from engine.rules.evaluator import decide, first_rule, holds
from engine.rules.tree import Node, Question
from tests.engine.makers import prepared, rules_for, sample, verdicts

NAMES = ("rare_words", "rare_words.lead_both", "rare_words:name", "rare_words.lead_left:name", "difference:price")
questions = st.builds(
    Question, st.sampled_from(NAMES).map(parse_measure), st.sampled_from([0, 0.2, 0.6]), st.booleans()
)


@given(st.recursive(verdicts, lambda below: st.builds(Node, questions, below, below), max_leaves=8))
def test_taking_measures_only_where_needed_gives_the_same_rules(tree):
    pool, _, _, learned = sample("products")
    rule_set = learned.with_tree(tree)
    everything, fresh = (
        pool.scorer.on_candidates(rule_set.measures),
        Scorer(pool.scorer.records, pool.scorer.candidates),
    )
    meets = [holds(rule.steps, everything, len(fresh.candidates)) for rule in rule_set.rules]
    assert np.array_equal(decide(rule_set, fresh).rule, np.argmax(meets, axis=0))


TABLE = "level:model=-3 1:1 3:6&level:brand=-2 3:2&relative_difference:price=-2 0.3:1 0.05:3&rare_letters:name=-1 0.5:4"
sums = st.builds(
    Question, st.sampled_from([f"points:{TABLE}", f"points.lead_both:{TABLE}"]).map(parse_measure), st.integers(-4, 9)
)


@settings(max_examples=20)
@given(st.recursive(verdicts, lambda below: st.builds(Node, sums, below, below), max_leaves=5))
def test_giving_up_on_hopeless_totals_changes_no_verdict(tree):
    pool, _, _, learned = sample("products")
    rule_set, fresh = learned.with_tree(tree), Scorer(pool.scorer.records, pool.scorer.candidates)
    exact = first_rule(rule_set.rules, pool.scorer.on_candidates(rule_set.measures), len(fresh.candidates))
    assert np.array_equal(decide(rule_set, fresh).rule, exact)


@pytest.mark.parametrize("name", ["products", "people"])
def test_an_excerpt_of_a_few_records_gives_the_same_measures(name):
    pool = sample(name)[0]
    records, pairs = pool.scorer.records, pool.pairs[::50]
    measures = [one for one in (*pool.measures, *table_one_measures(records)) if not one.lead]
    involved, places = compacted(np.concatenate([pairs.a, pairs.b]), len(records))
    few = compare_within(records.excerpt.only(involved), measures, Pairs(*np.split(places, 2)))
    assert np.array_equal(few, compare_within(records.excerpt, measures, pairs), equal_nan=True)


@settings(max_examples=15)
@given(
    st.lists(st.tuples(*[st.integers(-6, 9)] * 5), min_size=4, max_size=4),
    st.lists(st.tuples(st.sampled_from([None, "both"]), st.integers(-8, 20)), min_size=1, max_size=4),
)
def test_points_that_are_read_only_as_far_as_needed_decide_as_exact_ones(earned, asked):
    ready = prepared("people")
    levels = [parse_measure(f"level:{one.name}") for one in ready.records.attributes]
    table = [Row(level, (1, 2, 3, 4), own) for level, own in zip(levels, earned, strict=False)]
    sparing = Scorer(ready.records, ready.candidates)
    for side, threshold in asked:
        question = Question(points(table, side), threshold)
        exact = ready.scorer.on_candidates([question.measure])[question.measure.name]
        decided = decide(rules_for(ready, Node(question, "match", "no_match")), sparing)
        assert np.array_equal(decided.where("match"), question.answers(exact))
