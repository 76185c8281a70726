import json

import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import KatmatchError
from engine.measures.catalogue import Measure, Row, parse_measure, points, weighted
from engine.measures.metrics import METRICS
from engine.rules import edits, wording
from engine.rules.diagram import draw
from engine.rules.differences import differences
from engine.rules.evaluator import first_rule, holds
from engine.rules.files import from_json, json_schema, to_json
from engine.rules.tree import Node, Question, leaves, nodes, simplified
from tests.engine.makers import GRID, MEASURES, attribute, level, questions, rule_set_of, trees, verdicts

SIZE = len(GRID[MEASURES[0].name])
NAME, PRICE, LEAD = MEASURES
TREE = Node(Question(NAME, 0.72), Node(Question(PRICE, 0.1, missing=True), "match", "review"), "no_match")


def verdicts_of(rule_set, values=GRID):
    return np.array([rule.verdict for rule in rule_set.rules])[first_rule(rule_set.rules, values, SIZE)]


def by_tree(tree):
    found = np.full(SIZE, "", "U8")
    for steps, verdict in leaves(tree).values():
        found[holds(steps, GRID, SIZE)] = verdict
    return found


@given(trees)
def test_the_list_decides_as_the_tree_does_without_any_failed_test(tree):
    rule_set = rule_set_of(tree)
    assert (verdicts_of(rule_set) == by_tree(tree)).all() and not rule_set.rules[-1].steps
    assert all(answer for rule in rule_set.rules for _, answer in rule.steps)


@given(trees, questions, st.data())
def test_the_list_still_follows_the_tree_after_an_edit(tree, question, data):
    rule_set = edits.split(rule_set_of(tree), rule_set_of(tree).leaf_rules.popitem()[1].id, question)
    path, rule = data.draw(st.sampled_from(list(nodes(rule_set.tree)))), data.draw(st.sampled_from(rule_set.rules))
    for edited in (
        edits.set_question(rule_set, path, question),
        edits.prune(rule_set, path, data.draw(verdicts)),
        edits.set_verdict(rule_set, rule.id, data.draw(verdicts)),
    ):
        assert (verdicts_of(edited) == by_tree(edited.tree)).all()


@given(trees, questions, st.sampled_from(["no_match", "review"]))
def test_json_round_trips_and_fits_the_schema(tree, question, verdict):
    rule_set = edits.add_rule(rule_set_of(tree), verdict, [(question, False)])
    again = from_json(to_json(rule_set), "rules.json")
    assert (again.tree, again.digest, to_json(again)) == (tree, rule_set.digest, to_json(rule_set))
    jsonschema.Draft202012Validator(SCHEMA).validate(json.loads(to_json(rule_set)))


SCHEMA = json_schema()


@given(trees)
def test_simplifying_changes_no_verdict(tree):
    assert (verdicts_of(rule_set_of(simplified(tree))) == verdicts_of(rule_set_of(tree))).all()


def test_emptiness_alone_makes_no_match():
    for step in (level("a", 1, missing=True), level("a", 3, missing=True), (Question(LEAD, 0.3), True)):
        with pytest.raises(KatmatchError, match="Empty values are not enough"):
            edits.add_rule(rule_set_of(TREE), "match", [step])


def test_sentences():
    assert [rule.text for rule in rule_set_of(TREE).rules] == [
        "Match if “a” is at least 72% similar (letter groups), and “b” differs by at most 10% (or “b” is empty).",
        "Review if “a” is at least 72% similar (letter groups).",
        "Otherwise no match.",
    ]


def test_a_repeated_condition_is_folded():
    steps = [(Question(NAME, 0.3), True), (Question(NAME, 0.72), True)]
    assert wording.clauses(steps) == ["“a” is at least 72% similar (letter groups)"]


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_every_measure_has_wording_for_both_answers(metric):
    name = "a {b}: c&d=é+1%"
    blends = {
        "weighted_agreement": weighted({name: 2}),
        "points": points([Row(Measure(METRICS["level"], name), (2,), (-1, 3))]),
    }
    measure = blends.get(metric.name) or Measure(metric, name)
    assert parse_measure(measure.name) == measure
    yes, no = (wording.phrase(Question(measure, 1.0), answer) for answer in (True, False))
    assert yes != no and "{bound}" not in yes + no and "(s)" not in yes + no


def test_an_experts_rules_come_first_and_in_order():
    always = edits.add_rule(rule_set_of(TREE), "match", [(Question(NAME, 0.3), True)])
    both = edits.add_rule(always, "no_match", [(Question(NAME, 0.1), True)])
    leading = GRID[NAME.name] >= np.float32(0.3)
    assert set(verdicts_of(both)[leading]) == {"match"}
    assert set(verdicts_of(edits.move_up(both, "E2"))[leading]) == {"no_match"}
    assert edits.remove_rule(both, "E2").rules == always.rules


def test_an_edit_changes_only_the_digests_of_the_rules_below_it():
    old = rule_set_of(TREE)
    new = edits.set_question(old, "y", Question(PRICE, 0.3, missing=True))
    assert [old.rule_digest(a) == new.rule_digest(b) for a, b in zip(old.rules, new.rules, strict=True)] == [
        False,
        True,
        True,
    ]
    assert differences(old, new) == [
        "In rules 1, 2: “b” differs by at most 10% (or “b” is empty) "
        "became: “b” differs by at most 30% (or “b” is empty)."
    ]


@given(trees, trees)
def test_any_two_different_trees_have_a_difference_in_words(old, new):
    assert bool(differences(rule_set_of(old), rule_set_of(new))) == (old != new)


def test_the_drawing_lights_a_path_and_keeps_names_as_text():
    name = '<b>x"\\N&lt;'
    rule_set = rule_set_of("match").edited(attributes=(attribute(name),))
    rule_set = edits.split(rule_set, "otherwise", Question(Measure(METRICS["exact"], name), 1))
    source = draw(rule_set, {"1": 1200, "otherwise": 3}, lit="1")
    assert '<b>x\\"\\\\N&amp;lt;' in source and "1,200 pairs" in source
    assert source.count("penwidth=3") == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(format="other"), "not a Katmatch rule set"),
        (lambda d: d.update(version=3), "newer Katmatch"),
        (lambda d: d["rules"].pop(), "the rules and the tree disagree"),
        (lambda d: d["rules"][0]["conditions"][0].update(threshold=0.5), "the rules and the tree disagree"),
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
