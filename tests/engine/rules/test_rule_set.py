import json

import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import KatmatchError
from engine.measures.catalogue import Measure, parse_measure, weighted
from engine.measures.metrics import METRICS
from engine.rules import edits, wording
from engine.rules.diagram import draw
from engine.rules.differences import differences
from engine.rules.evaluator import first_rule, holds
from engine.rules.files import from_json, json_schema, to_json
from engine.rules.tree import Node, Question, monotone, nodes, simplified
from tests.engine.makers import GRID, MEASURES, attribute, questions, rule_set_of, trees, verdicts

SIZE = len(GRID[MEASURES[0].name])
NAME, PRICE, LEAD = MEASURES
TREE = Node(Question(NAME, 0.72), Node(Question(PRICE, 0.1, missing=True), "match", "review"), "no_match")


def verdicts_of(rule_set, values=GRID):
    return np.array([rule.verdict for rule in rule_set.rules])[first_rule(rule_set.rules, values, SIZE)]


@given(trees)
def test_every_pair_meets_exactly_one_rule(tree):
    assert (sum(holds(rule.steps, GRID, SIZE).astype(int) for rule in rule_set_of(tree).rules) == 1).all()


@given(trees, questions, st.data())
def test_every_pair_still_meets_one_rule_after_an_edit(tree, question, data):
    rule_set = edits.split(rule_set_of(tree), "1", question)
    path = data.draw(st.sampled_from(list(nodes(rule_set.tree))))
    for edited in (edits.set_question(rule_set, path, question), edits.prune(rule_set, path, data.draw(verdicts))):
        assert (sum(holds(rule.steps, GRID, SIZE).astype(int) for rule in edited.rules) == 1).all()


@given(trees, questions, verdicts)
def test_json_round_trips_and_fits_the_schema(tree, question, verdict):
    rule_set = edits.add_rule(rule_set_of(tree), verdict, [(question, False)])
    again = from_json(to_json(rule_set), "rules.json")
    assert (again.tree, again.digest, to_json(again)) == (tree, rule_set.digest, to_json(rule_set))
    jsonschema.Draft202012Validator(SCHEMA).validate(json.loads(to_json(rule_set)))


SCHEMA = json_schema()


@given(trees)
def test_simplifying_changes_no_verdict(tree):
    assert (verdicts_of(rule_set_of(simplified(tree))) == verdicts_of(rule_set_of(tree))).all()


@given(trees)
def test_in_a_monotone_tree_more_likeness_never_undoes_a_match(tree):
    rule_set = rule_set_of(simplified(tree))
    if monotone(rule_set.tree):
        for measure in MEASURES:
            raised = GRID | {measure.name: GRID[measure.name] + np.float32(0.25 * measure.sign)}
            assert (verdicts_of(rule_set, raised)[verdicts_of(rule_set) == "match"] == "match").all()


def test_a_tree_that_punishes_likeness_is_not_monotone():
    assert monotone(TREE)
    assert not monotone(Node(Question(NAME, 0.7), Node(Question(PRICE, 0.1), "match", "no_match"), "match"))


def test_sentences():
    assert [rule.text for rule in rule_set_of(TREE).rules] == [
        "Match if “a” is at least 72% similar (letter groups), and “b” differs by at most 10% (or “b” is empty).",
        "Review if “a” is at least 72% similar (letter groups), and “b” differs by more than 10%.",
        "No match if “a” is less than 72% similar (letter groups) (or “a” is empty).",
    ]


def test_a_repeated_condition_is_folded():
    steps = [(Question(NAME, 0.3), True), (Question(NAME, 0.72), True)]
    assert wording.clauses(steps) == ["“a” is at least 72% similar (letter groups)"]


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_every_measure_has_wording_for_both_answers(metric):
    name = "a {b}: c&d=é+1%"
    measure = weighted({name: 2}) if metric.name == "weighted_agreement" else Measure(metric, name)
    assert parse_measure(measure.name) == measure
    yes, no = (wording.phrase(Question(measure, 1.0), answer) for answer in (True, False))
    assert yes != no and "{bound}" not in yes + no and "(s)" not in yes + no


def test_an_experts_rules_come_first_and_in_order():
    always = edits.add_rule(rule_set_of(TREE), "match", [(Question(LEAD, 0.3), True)])
    both = edits.add_rule(always, "no_match", [(Question(LEAD, 0.1), True)])
    leading = GRID[LEAD.name] >= np.float32(0.3)
    assert set(verdicts_of(both)[leading]) == {"match"}
    assert set(verdicts_of(edits.move_up(both, "E2"))[leading]) == {"no_match"}
    assert edits.remove_rule(both, "E2").rules == always.rules


def test_an_edit_changes_only_the_digests_of_the_rules_below_it():
    old = rule_set_of(TREE)
    new = edits.set_question(old, "y", Question(PRICE, 0.3, missing=True))
    assert [old.rule_digest(a) == new.rule_digest(b) for a, b in zip(old.rules, new.rules, strict=True)] == [
        False,
        False,
        True,
    ]
    assert differences(old, new) == [
        "In rules 1, 2: the threshold for “b” (difference in percent) went from 10% to 30%."
    ]


@given(trees, trees)
def test_any_two_different_trees_have_a_difference_in_words(old, new):
    assert bool(differences(rule_set_of(old), rule_set_of(new))) == (old != new)


def test_the_drawing_lights_a_path_and_keeps_names_as_text():
    name = '<b>x"\\N&lt;'
    rule_set = rule_set_of("match").edited(attributes=(attribute(name),))
    rule_set = edits.split(rule_set, "1", Question(Measure(METRICS["exact"], name), 1))
    source = draw(rule_set, {"1": 1200, "2": 3}, lit="1")
    assert '<b>x\\"\\\\N&amp;lt;' in source and "1,200 pairs" in source
    assert source.count("penwidth=3") == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format="other"), "not a Katmatch rule set"),
        (lambda d: d.update(version=3), "newer Katmatch"),
        (lambda d: d["rules"].pop(), "without a verdict"),
        (lambda d: d["rules"][0]["conditions"][0].update(threshold=0.5), "rules 1 and 2 disagree in condition 1"),
        (lambda d: d["rules"][0]["conditions"][0].update(measure="magic"), "no measure called “magic”"),
        (lambda d: d["rules"][0]["conditions"][0].update(comparison="<="), "compared with >= or <"),
        (lambda d: d["rules"][0].update(verdict="maybe"), r"rules\[0\].verdict"),
        (lambda d: d["attributes"].pop(), "not listed under “attributes”"),
        (lambda d: d.update(hif={"file": "../x.safetensors", "sha256": "0" * 64}), "hif.file"),
    ],
)
def test_a_malformed_rule_set_is_refused_with_its_cause(change, message):
    document = json.loads(to_json(rule_set_of(TREE)))
    change(document)
    with pytest.raises(KatmatchError, match=message):
        from_json(json.dumps(document), "rules.json")
