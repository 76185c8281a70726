import numpy as np
import pytest

from engine.data.attribute import Attribute
from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.entities.matches import STRENGTH
from engine.evaluation.check_sample import Strata, check_figures
from engine.evaluation.scores import Score
from engine.kaer.comparison import on_check_sample, on_test_set
from engine.kaer.opinions import Opinions
from engine.rules.document import RuleSet, tree_rules
from engine.rules.evaluator import Decisions
from engine.rules.tree import Node, Question


def test_a_test_set_gives_plain_figures_and_the_t_test_in_words():
    truth = np.arange(100) < 40
    rules, kaer = np.arange(100) < 20, np.arange(100) < 42
    compared = on_test_set(rules, kaer, truth)
    assert (compared.rules.precision.value, compared.rules.recall.value) == (1, 0.5)
    assert compared.rules.f1.low < compared.rules.f1.value == pytest.approx(2 / 3)
    assert "right on 2 and KAER on 20" in compared.conclusion
    assert "KAER is right more often (paired t-test, p < 0.001)" in compared.conclusion
    assert "neither is shown to be better" in on_test_set(np.arange(100) < 39, kaer, truth).conclusion
    assert "cannot be told apart" in on_test_set(rules, rules, truth).conclusion
    assert on_test_set(rules & False, kaer, truth).rules.f1 is None


def test_the_check_samples_intervals_cover_kaers_true_f1_though_few_pairs_are_scored():
    random, sizes, covered = np.random.default_rng(0), [1000, 1000, 8000], 0
    stratum, pairs = np.repeat(np.arange(3), sizes), Pairs.of(np.arange(10_000), np.arange(10_000) + 10_000)
    strata = Strata(stratum, np.array([0.9, 0.3, 0.01]))
    rules = tree_rules(Node(Question(STRENGTH, 0.5), "match", "no_match"))
    rule_set = RuleSet(task="link", rules=rules, attributes=[Attribute(name="n", left=["n"], right=["n"], type="word")])
    decisions = Decisions(rule_set, pairs, stratum.clip(max=1))
    for _ in range(20):
        truth = random.random(10_000) < strata.hunch[stratum]
        kaer = truth ^ (random.random(10_000) < np.array([0.1, 0.15, 0.005])[stratum])
        scored = np.concatenate([random.choice(np.flatnonzero(stratum == one), 500, replace=False) for one in range(3)])
        opinions = Opinions(pairs[scored], kaer[scored] * 1.0, np.repeat(sizes, 500) / 500)
        answers = Labels(pairs[scored[::10]], truth[scored[::10]])
        compared = on_check_sample(strata, decisions, opinions, answers)
        covered += compared.kaer.f1.low <= Score.of(kaer, truth).f1 <= compared.kaer.f1.high
    assert covered >= 18
    assert compared.kaer.f1.high - compared.kaer.f1.low < 0.35
    assert compared.rules.recall == check_figures(strata, decisions, answers).recall
