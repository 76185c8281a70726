import numpy as np
import pytest
from scipy.stats import ttest_rel

from engine.data.attribute import Attribute
from engine.data.pairs import NO_PAIRS, Pairs
from engine.kaer.opinions import Opinions, agreement, choose_pairs, disagreeing, suggest_threshold
from engine.kaer.significance import paired_t_test
from engine.measures.catalogue import parse_measure
from engine.rules.document import RuleSet, of_tree
from engine.rules.evaluator import first_rule
from engine.rules.tree import Node, Question

NAME, GAP = "rare_letters:name", "edit_distance:name"


def rule_set(measure, threshold, no="no_match"):
    tree = of_tree(Node(Question(parse_measure(measure), threshold), "match", no))
    return RuleSet(task="link", **tree, attributes=[Attribute(name="name", left=["n"], right=["n"], type="word")])


def pairs(count):
    return Pairs.of(np.arange(count), np.arange(count) + count)


def opinions(*probabilities):
    return Opinions(pairs(len(probabilities)), np.array(probabilities), np.ones(len(probabilities)))


def test_a_small_project_is_scored_whole():
    likeness = np.linspace(0, 1, 90)
    chosen, weights = choose_pairs(rule_set(NAME, 0.5), pairs(90), {NAME: likeness}, likeness, NO_PAIRS, 100)
    assert (len(chosen), set(weights)) == (90, {1})


def test_a_large_one_gets_its_labelled_borderline_and_doubted_pairs_and_an_unbiased_sample():
    rules, candidates, likeness = rule_set(NAME, 0.8), pairs(50_000), np.linspace(0, 1, 50_000, dtype=np.float32)
    labelled = candidates[[7]] + Pairs.of([1], [2])
    guide, doubted = np.where(np.arange(50_000) % 2, likeness, np.nan), [100, 49_000]
    guide[doubted] = 0.99, 0.01
    chosen, weights = choose_pairs(rules, candidates, {NAME: likeness}, guide, labelled, 2000)
    assert len(chosen) == 2002
    assert (chosen.find(labelled + candidates[39_600:40_400] + candidates[doubted]) >= 0).all()
    assert weights.sum() == pytest.approx(50_000)
    scored = likeness[chosen.a]
    overall, by_rule = agreement(
        Opinions(chosen, (scored >= 0.84) * 1.0, weights), rules, first_rule(rules.rules, {NAME: scored}, 2002)
    )
    assert by_rule["1"].share == pytest.approx(0.8, abs=0.05)
    assert by_rule["otherwise"].share == pytest.approx(1)
    assert overall.share == pytest.approx(0.96, abs=0.01)


def test_a_pair_sent_to_review_is_no_disagreement():
    views, rule = opinions(0.4, 0.9, 0.01, 0.7, 0.2), np.array([0, 0, 0, 1, 1])
    assert np.flatnonzero(disagreeing(views, rule_set(NAME, 0.5), rule)).tolist() == [0, 2, 3]
    assert np.flatnonzero(disagreeing(views, rule_set(NAME, 0.5, "review"), rule)).tolist() == [0, 2]
    assert agreement(views, rule_set(NAME, 0.5), rule)[0].disagreements == 3
    assert agreement(views, rule_set(NAME, 0.5, "review"), rule)[1]["otherwise"].share is None


def test_the_suggested_threshold_agrees_best_with_kaer():
    values = {NAME: np.float32([0.2, 0.55, 0.6, 0.7, 0.9, np.nan]), GAP: np.float32([9, 5, 4, 2, 0, np.nan])}
    views, offered = opinions(0.1, 0.2, 0.3, 0.8, 0.9, 0.9), [0.5, 0.6, 0.7, 0.8, 1, 2, 4, 5]
    assert suggest_threshold(views, rule_set(NAME, 0.5), "", values, offered) == 0.7
    assert suggest_threshold(views, rule_set(NAME, 0.65), "", values, offered) == 0.65
    assert suggest_threshold(views, rule_set(GAP, 6), "", values, offered) == 2
    assert suggest_threshold(views, rule_set(NAME, 0.5, "match"), "", values, offered) is None


def test_the_t_test_is_the_textbook_one_and_survives_identical_matchers():
    one, other = np.random.default_rng(0).random((2, 200)) < [[0.9], [0.8]]
    assert paired_t_test(one, other) == pytest.approx(ttest_rel(one * 1.0, other * 1.0).pvalue)
    assert paired_t_test(one, one) == paired_t_test(one[:1], ~one[:1]) == 1
