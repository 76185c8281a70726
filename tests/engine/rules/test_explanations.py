import re
from dataclasses import astuple

import numpy as np
import pytest

from engine.cleaning.records import line_up
from engine.data.pairs import NO_PAIRS, Pairs
from engine.measures.catalogue import parse_measure, weighted
from engine.measures.scorer import Scorer
from engine.rules import edits, evidence, explanations, margins
from engine.rules.document import RuleSet, of_tree
from engine.rules.evaluator import decide
from engine.rules.tree import Node, Question
from tests.engine.makers import attribute, rule_set_of, sample, table

LETTERS = parse_measure("rare_letters")


def simple_rules():
    pool, _, _, learned = sample("products")
    return pool.scorer, learned.with_tree(Node(Question(LETTERS, 0.6), "match", "no_match")).edited(score=LETTERS.name)


def test_why_gives_the_value_the_threshold_and_the_reversal_for_any_two_records():
    scorer, rule_set = simple_rules()
    pair = Pairs.of([0], [len(scorer.records) - 1])
    assert scorer.candidates.find(pair)[0] == -1
    why = explanations.explain(rule_set, scorer, pair)
    (reading,) = why.readings
    assert (why.rule.id, reading.answer) == ("otherwise", False) and "at least 60%" in reading.question
    assert (
        why.reversal.startswith("Rule 1 would say match if") and f"were 60% rather than {reading.value}" in why.reversal
    )


def test_why_shows_what_each_weighted_column_earns():
    left, right = table(id=["1"], a=["martha"], b=["x"]), table(id=["2", "3"], a=["marthe", "joe"], b=[None, "y"])
    records = line_up([left, right], [attribute("a"), attribute("b")])
    rule_set = rule_set_of(Node(Question(weighted({"a": 3, "b": 2}), 0.5), "match", "no_match"))
    why = explanations.explain(rule_set, Scorer(records, NO_PAIRS), Pairs.of([0], [2]))
    (earned,) = evidence.workings(rule_set, Scorer(records, NO_PAIRS), Pairs.of([0], [2]))
    assert earned == "The weighted columns earn: “a” 2 of 3, “b” 1 of 2 (empty)."
    assert why.reversal.endswith("were under 50% rather than 60%.")


def test_why_agrees_with_the_decisions():
    pool, _, _, rule_set = sample("products")
    decisions = decide(rule_set, pool.scorer)
    for place in np.unique(decisions.rule, return_index=True)[1]:
        why = explanations.explain(rule_set, pool.scorer, decisions.pairs[[place]])
        assert why.rule == rule_set.rules[decisions.rule[place]] and " would " in why.reversal


def test_borderline_examples_lie_nearer_the_threshold_than_typical_ones():
    scorer, rule_set = simple_rules()
    typical, borderline = margins.examples(decide(rule_set, scorer), scorer, "1")
    values = scorer.on_candidates([LETTERS])[LETTERS.name]
    assert values[borderline].min() >= 0.6 and values[borderline].max() < values[typical].min()


def test_idle_rules_are_told_apart():
    scorer, rule_set = simple_rules()
    rule_set = edits.add_rule(rule_set, "review", [(Question(LETTERS, 0.5), True)])
    rule_set = edits.add_rule(rule_set, "match", [(Question(LETTERS, 1.5), True)])
    idle = margins.idle_rules(decide(rule_set, scorer), scorer)
    assert idle.keys() == {"E2", "1"} and "never fires" in idle["E2"] and "rule E1 decides" in idle["1"]


def test_opening_otherwise_shows_the_near_misses():
    scorer, rule_set = simple_rules()
    values = scorer.on_candidates([LETTERS])[LETTERS.name]
    near = margins.examples(decide(rule_set, scorer), scorer, "otherwise")[1]
    assert sorted(values[near]) == sorted(values[values < np.float32(0.6)])[-5:]


def test_the_points_can_be_added_up_by_hand():
    people = table(first=["Bill", "WILLIAM"], born=["1973-05-26", "26.05.1973"], phone=["555 0101", None])
    kinds = [attribute("first", kind="given_name"), attribute("born", "date"), attribute("phone", kind="phone")]
    total = parse_measure("points:level:first=-4 2:3 3:4&level:born=-5 3:6&level:phone=-1 3:5")
    rule_set = RuleSet(task="deduplicate", **of_tree(Node(Question(total, 8), "match", "no_match")), attributes=kinds)
    scorer, pair = Scorer(line_up([people], kinds), NO_PAIRS), Pairs.of([0], [1])
    assert [astuple(one) for one in evidence.findings(rule_set, scorer, pair)] == [
        ("first", ("bill", "william"), "close (a nickname of William)", 3),
        ("born", ("1973-05-26", "1973-05-26"), "the same and rare", 6),
        ("phone", ("5550101", ""), "empty", 0),
    ]
    assert explanations.explain(rule_set, scorer, pair).readings[0].value == "9 points"


def test_why_names_the_parts_of_a_likeness_and_the_rival_behind_a_lead():
    scorer, rule_set = simple_rules()
    lead = parse_measure("overall.lead_both:name")
    rule_set = rule_set.with_tree(Node(Question(lead, 0), "match", "no_match"))
    pair = decide(rule_set, scorer).matches[:1]
    rivals, (parts,) = evidence.rivals(rule_set, scorer, pair), evidence.workings(rule_set, scorer, pair)
    theirs = Pairs.of([one.of for one in rivals], [one.record for one in rivals])
    scores = scorer.on_pairs([lead.base], pair + theirs)[lead.base.name]
    assert scores[0] - scores[1:].max() == pytest.approx(scorer.on_pairs([lead], pair)[lead.name][0], abs=1e-4)
    shares = [(int(share), 0.5 if "half" in rest else 1) for share, rest in re.findall(r"(\d+)% for ([^;]*)", parts)]
    assert np.average([s for s, _ in shares], weights=[w for _, w in shares]) == pytest.approx(100 * scores[0], abs=0.5)
