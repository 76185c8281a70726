import numpy as np
import pytest

from engine.kaer.comparison import compare

TRUTH = np.arange(60) < 30


def wrong_on(*places):
    return TRUTH ^ np.isin(np.arange(60), places)


def test_the_figures_count_the_given_pairs():
    compared = compare(wrong_on(*range(15)), wrong_on(40, 41), TRUTH)
    assert (compared.rules.precision.value, compared.rules.recall.value) == (1, 0.5)
    assert compared.rules.f1.low < compared.rules.f1.value == pytest.approx(2 / 3)
    assert (compared.rules.mistakes, compared.kaer.mistakes) == (15, 2)
    assert compare(TRUTH & False, TRUTH, TRUTH).rules.f1 is None


def test_the_same_answers_give_the_same_figures():
    compared = compare(wrong_on(3, 50), wrong_on(3, 50), TRUTH)
    assert compared.rules.f1 == compared.kaer.f1
    assert compared.conclusion.endswith("gave the same answer on every one.")


@pytest.mark.parametrize(
    ("rules_wrong", "kaer_wrong", "finding"),
    [
        (range(15), [40, 41], "KAER did better than the rules"),
        ([], range(6), "The rules did better than KAER"),
        ([], range(5), "These pairs cannot tell which is better"),
        (range(7), range(40, 44), "These pairs cannot tell which is better"),
    ],
)
def test_one_sentence_says_which_did_better(rules_wrong, kaer_wrong, finding):
    assert compare(wrong_on(*rules_wrong), wrong_on(*kaer_wrong), TRUTH).conclusion == (
        f"{finding}: where the two differ, the rules are right on {len(kaer_wrong)} and KAER on {len(rules_wrong)}."
    )
