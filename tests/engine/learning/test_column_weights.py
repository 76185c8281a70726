import pytest
from pydantic import ValidationError

from engine.errors import KatmatchError
from engine.learning.guide import fit_guide
from engine.learning.induction.column_weights import weighted_measures
from engine.measures.catalogue import parse_measure, weighted
from engine.rules import edits
from engine.rules.differences import differences
from engine.rules.files import from_json, to_json
from engine.rules.glossary import weights_note
from engine.rules.tree import Node, Question
from tests.engine.makers import rule_set_of, sample


def asking(weights, lead_weights=None):
    lead = Question(weighted(lead_weights or weights, "both"), 0)
    return rule_set_of(Node(Question(weighted(weights), 0.6), Node(lead, "match", "no_match"), "no_match"))


def test_what_tells_relatives_apart_weighs_more_than_their_home():
    pool, _, labels, _ = sample("people")
    plain, lead = weighted_measures(fit_guide(pool, labels), None)
    weights = dict(plain.weights)
    assert lead.base == plain and max(weights.values()) == 5
    assert min(weights["date_of_birth"], weights["first_name"]) > weights.get("city", 0)


def test_only_allowed_columns_are_weighed_and_never_just_two():
    pool, _, labels, _ = sample("people")
    guide, allowed = fit_guide(pool, labels), ("first_name", "last_name", "date_of_birth")
    assert set(weighted_measures(guide, allowed)[0].attributes) == set(allowed)
    assert weighted_measures(guide, allowed[:2]) == []


def test_new_weights_reach_every_question_and_are_the_only_difference():
    old = asking({"a": 5, "b": 2})
    new = edits.set_weights(old, {"a": 0, "b": 3})
    assert from_json(to_json(new), "rules") == asking({"b": 3}) and "“b” 3" in weights_note(new)
    assert differences(old, new) == ["The weight of “a” went from 5 to 0.", "The weight of “b” went from 2 to 3."]
    assert not {old.rule_digest(rule) for rule in old.rules} & {new.rule_digest(rule) for rule in new.rules}
    with pytest.raises(KatmatchError, match="above 0"):
        edits.set_weights(old, {"a": 0})


def test_a_rule_set_has_one_weighting_of_its_own_attributes():
    with pytest.raises(ValidationError, match="same weights"):
        asking({"a": 1}, {"a": 2})
    with pytest.raises(ValidationError, match="not listed"):
        asking({"z": 1})


@pytest.mark.parametrize("weights", ["", ":a", ":a=0", ":a=10", ":a=1.5"])
def test_weights_are_small_whole_numbers(weights):
    with pytest.raises(ValueError, match="weights from 1 to 9"):
        parse_measure("weighted_agreement" + weights)
