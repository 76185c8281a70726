"""An expert's changes. Each gives a new draft, in which every pair still has exactly one rule."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from engine.errors import KatmatchError
from engine.measures.catalogue import weighted
from engine.rules.document import Rule, RuleSet
from engine.rules.tree import Node, Path, Question, Step, Verdict, graft, nodes, possible, with_question


def set_question(rule_set: RuleSet, path: Path, question: Question) -> RuleSet:
    """Changes a node's threshold, its measure or what a missing value does, for every rule below it."""
    return rule_set.with_tree(with_question(rule_set.tree, path, question))


def set_weights(rule_set: RuleSet, weights: Mapping[str, int]) -> RuleSet:
    """Changes the weighted columns in every question about them. A weight of 0 leaves a column out."""
    if not (kept := {name: weight for name, weight in weights.items() if weight}):
        raise KatmatchError("At least one column needs a weight above 0.")
    tree = rule_set.tree
    for path, node in nodes(tree).items():
        if node.question.measure.weights:
            tree = with_question(tree, path, replace(node.question, measure=weighted(kept, node.question.measure.lead)))
    return rule_set.with_tree(tree)


def set_verdict(rule_set: RuleSet, id: str, verdict: Verdict) -> RuleSet:
    rules = (Rule.of(id, rule.source, verdict, rule.steps) if rule.id == id else rule for rule in rule_set.rules)
    return rule_set.edited(rules=tuple(rules))


def prune(rule_set: RuleSet, path: Path, keep: Verdict | bool) -> RuleSet:
    """Removes a question. Its pairs all get one verdict, or all take its yes (True) or no (False) branch."""
    node = nodes(rule_set.tree)[path]
    rest = (node.yes if keep else node.no) if isinstance(keep, bool) else keep
    return rule_set.with_tree(graft(rule_set.tree, path, rest))


def split(rule_set: RuleSet, id: str, question: Question, yes: Verdict = "match", no: Verdict = "no_match") -> RuleSet:
    return rule_set.with_tree(graft(rule_set.tree, rule_set.paths[id], Node(question, yes, no)))


def add_rule(rule_set: RuleSet, verdict: Verdict, steps: Sequence[Step]) -> RuleSet:
    """An always or never rule, after the expert's others and before the tree."""
    if not steps:
        raise KatmatchError("A rule needs at least one condition.")
    if not possible(tuple(steps)):
        raise KatmatchError("These conditions contradict each other, so no pair could meet them all.")
    experts, taken = rule_set.expert_rules, {rule.id for rule in rule_set.rules}
    id = next(f"E{number}" for number in count(1) if f"E{number}" not in taken)
    return rule_set.edited(rules=(*experts, Rule.of(id, "expert", verdict, steps), *rule_set.rules[len(experts) :]))


def remove_rule(rule_set: RuleSet, id: str) -> RuleSet:
    return rule_set.edited(rules=tuple(rule for rule in rule_set.rules if rule.id != id))


def move_up(rule_set: RuleSet, id: str) -> RuleSet:
    """Puts an expert's rule before the one above it."""
    rules = list(rule_set.rules)
    place = [rule.id for rule in rules].index(id)
    rules.insert(max(place - 1, 0), rules.pop(place))
    return rule_set.edited(rules=tuple(rules))
