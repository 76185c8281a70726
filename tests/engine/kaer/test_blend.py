import numpy as np
import pytest

from engine.data.labels import NO_LABELS
from engine.kaer.blend import fit_blend
from engine.kaer.opinions import Opinions
from engine.learning.guide import fit_guide


def test_it_starts_as_the_mean_of_the_log_odds_and_is_the_guide_where_kaer_has_not_scored(products):
    _, pool, truth = products
    kaer = Opinions(pool.pairs[:4], np.array([0.2, 0.5, 0.0, 1.0]), np.ones(4))
    for unscored in (NO_LABELS, truth[10:50]):
        blend = fit_blend(fit_guide(pool, truth[::50]), kaer, unscored)
        chances = blend.chances(pool.pairs[:5], np.array([0.8, 0.9, 1.0, 0.5, 0.3]))
        assert chances == pytest.approx([0.5, 0.75, 0.5, 0.997, 0.3], abs=1e-3)


def test_answers_give_kaer_more_say_where_it_is_right_and_less_where_it_guesses(products):
    _, pool, truth = products
    guide = fit_guide(pool, truth[::50])
    answers = truth[np.argsort(abs(guide.log_odds()))[:60]]

    def say(match):
        return fit_blend(guide, Opinions(pool.pairs, np.where(match, 0.95, 0.05), pool.weights), answers).weights[1]

    assert say(~truth.match) == 0
    assert say(np.random.default_rng(0).random(len(truth)) < 0.5) < 0.2
    assert say(truth.match) > 0.8
