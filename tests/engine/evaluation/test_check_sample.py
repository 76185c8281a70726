import numpy as np
import pytest

from engine.blocking.audit import NOTHING_MISSED, Audit
from engine.data.labels import Labels
from engine.data.pairs import NO_PAIRS
from engine.evaluation.check_sample import check_figures, draw_sample, more_checks, stratify
from engine.evaluation.intervals import proportion
from engine.evaluation.scores import Score
from engine.measures.catalogue import parse_measure
from engine.measures.scorer import Scorer
from engine.rules.evaluator import decide
from engine.rules.tree import Node, Question
from tests.engine.makers import sample


@pytest.fixture(scope="module")
def case():
    pool, truth, _, learned = sample("products")
    trees = (Node(Question(parse_measure("rare_letters"), cut), "match", "no_match") for cut in (0.5, 0.62))
    return pool.scorer, truth, *(decide(learned.with_tree(tree), pool.scorer) for tree in trees)


def answered(pairs, truth):
    return Labels(pairs, truth.find(pairs) >= 0)


def test_checking_every_pair_gives_the_truth(case):
    scorer, truth, decisions, _ = case
    figures = check_figures(
        stratify([decisions], scorer), decisions, NOTHING_MISSED, answered(scorer.candidates, truth)
    )
    real = Score.of(decisions.where("match"), truth.find(scorer.candidates) >= 0)
    for estimate, value in ((figures.precision, real.precision), (figures.recall, real.recall)):
        assert (estimate.low, estimate.value, estimate.high) == pytest.approx([value] * 3, abs=1e-4)
    assert more_checks(figures) == 0


def test_estimates_stay_true_when_a_threshold_moves_between_draws(case):
    scorer, truth, before, after = case
    first, second = stratify([before], scorer), stratify([before, after], scorer)
    real = Score.of(after.where("match"), truth.find(scorer.candidates) >= 0)
    runs = []
    for seed in range(200):
        pairs = draw_sample(first, before, NO_PAIRS, 80, seed)
        pairs += draw_sample(second, after, pairs, 60, seed)
        assert len(pairs.unique()) == 140
        runs.append(check_figures(second, after, NOTHING_MISSED, answered(pairs, truth)))
    for name in ("precision", "recall"):
        estimates, value = [getattr(run, name) for run in runs], getattr(real, name)
        assert np.mean([one.low <= value <= one.high for one in estimates]) >= 0.9
        assert np.mean([one.value for one in estimates]) == pytest.approx(value, abs=0.04)
    assert runs[0].rules.keys() == {"1", "otherwise"} and more_checks(runs[0]) > 0


def test_recall_and_its_interval_count_what_the_search_missed(case):
    scorer, truth, decisions, _ = case
    strata, answers = stratify([decisions], scorer), answered(scorer.candidates, truth)
    among, overall = (
        check_figures(strata, decisions, one, answers).recall for one in (Audit(), Audit(300, 100, 10, 10))
    )
    assert overall.value == pytest.approx(0.75 * among.value, abs=1e-3)
    assert overall.low < overall.value - 0.05 and overall.value + 0.05 < overall.high < among.value


def test_a_sample_survives_rules_that_bring_their_own_candidates(case):
    scorer, truth, whole, _ = case
    fewer = Scorer(scorer.records, scorer.candidates[np.arange(len(scorer.candidates)) % 5 > 0])
    first = decide(whole.rule_set, fewer)
    strata, real = stratify([first], fewer), Score.of(whole.where("match"), truth.find(scorer.candidates) >= 0)
    doubtful = check_figures(strata, whole, NOTHING_MISSED, answered(fewer.candidates, truth)).precision
    assert doubtful.low < real.precision < doubtful.high
    everything = answered(scorer.candidates, truth)
    lacking = check_figures(stratify([first, whole], fewer), first, NOTHING_MISSED, everything).recall
    assert lacking.value == pytest.approx(0.8 * real.recall, abs=0.05)


def test_a_plain_proportion_has_the_clopper_pearson_interval():
    estimate = proportion(39, 40)
    assert (estimate.low, estimate.high) == pytest.approx((0.8684, 0.9994), abs=1e-4)
