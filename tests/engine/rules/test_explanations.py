import numpy as np

from engine.cleaning.records import line_up
from engine.data.pairs import NO_PAIRS, Pairs
from engine.measures.catalogue import parse_measure, weighted
from engine.measures.scorer import Scorer
from engine.rules import edits, explanations
from engine.rules.drift import shifts
from engine.rules.evaluator import decide
from engine.rules.tree import Node, Question
from tests.engine.makers import attribute, rule_set_of, sample, table

LETTERS = parse_measure("rare_letters")


def simple_rules():
    pool, _, _, learned = sample("products")
    return pool.scorer, learned.with_tree(Node(Question(LETTERS, 0.6), "match", "no_match"))


def test_why_gives_the_value_the_threshold_and_the_reversal_for_any_two_records():
    scorer, rule_set = simple_rules()
    pair = Pairs.of([0], [len(scorer.records) - 1])
    assert scorer.candidates.find(pair)[0] == -1
    why = explanations.explain(rule_set, scorer, pair)
    (reading,) = why.readings
    assert (why.rule.id, reading.threshold, reading.answer) == ("2", "60%", False)
    assert (
        why.reversal.startswith("Rule 1 would say match if") and f"were 60% rather than {reading.value}" in why.reversal
    )


def test_why_shows_what_each_weighted_column_earns():
    left, right = table(id=["1"], a=["martha"], b=["x"]), table(id=["2", "3"], a=["marthe", "joe"], b=[None, "y"])
    records = line_up([left, right], [attribute("a"), attribute("b")])
    rule_set = rule_set_of(Node(Question(weighted({"a": 3, "b": 2}), 0.5), "match", "no_match"))
    why = explanations.explain(rule_set, Scorer(records, NO_PAIRS), Pairs.of([0], [2]))
    assert why.earned == "The weighted columns earn: “a” 2 of 3, “b” 1 of 2 (empty)."
    assert why.reversal.endswith("were under 50% rather than 60%.")


def test_why_agrees_with_the_decisions():
    pool, _, _, rule_set = sample("products")
    decisions = decide(rule_set, pool.scorer)
    for place in np.unique(decisions.rule, return_index=True)[1]:
        why = explanations.explain(rule_set, pool.scorer, decisions.pairs[[place]])
        assert why.rule == rule_set.rules[decisions.rule[place]] and "would say" in why.reversal


def test_borderline_examples_lie_nearer_the_threshold_than_typical_ones():
    scorer, rule_set = simple_rules()
    typical, borderline = explanations.examples(decide(rule_set, scorer), scorer, "1")
    values = scorer.on_candidates([LETTERS])[LETTERS.name]
    assert values[borderline].min() >= 0.6 and values[borderline].max() < values[typical].min()


def test_idle_rules_are_told_apart():
    scorer, rule_set = simple_rules()
    rule_set = edits.add_rule(rule_set, "review", [(Question(LETTERS, 0.5), True)])
    rule_set = edits.add_rule(rule_set, "match", [(Question(LETTERS, 1.5), True)])
    idle = explanations.idle_rules(decide(rule_set, scorer), scorer)
    assert idle.keys() == {"E2", "1"} and "never fires" in idle["E2"] and "rule E1 decides" in idle["1"]


def test_a_shifted_share_is_reported():
    scorer, rule_set = simple_rules()
    shares = decide(rule_set, scorer).shares
    assert shifts(decide(rule_set.changed(shares=shares), scorer)) == []
    (shift,) = shifts(decide(rule_set.changed(shares=shares | {"1": shares["1"] / 3}), scorer))
    assert shift.startswith("Rule 1 has shifted")
