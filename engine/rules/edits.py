"""An expert's changes. Each gives a new draft, in which every pair still has exactly one rule."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from itertools import count

from engine.errors import KatmatchError
from engine.measures.catalogue import Row, points
from engine.rules.document import Rule, RuleSet, Survivor, of_tree
from engine.rules.tree import (
    Node,
    Path,
    Question,
    Step,
    Tree,
    Verdict,
    graft,
    has_evidence,
    nodes,
    possible,
    with_question,
)


def set_question(rule_set: RuleSet, path: Path, question: Question) -> RuleSet:
    """Changes a node's threshold, its measure or what a missing value does, for every rule below it."""
    return rule_set.with_tree(with_question(rule_set.tree, path, question))


def set_points(rule_set: RuleSet, table: Sequence[Row]) -> RuleSet:
    """Changes the table of points in every question about their total."""
    if any(row.points != tuple(sorted(row.points)) for row in table):
        raise KatmatchError("A closer agreement cannot earn fewer points than a looser one.")
    tree = rule_set.tree
    for path, node in nodes(tree).items():
        if node.question.measure.table:
            tree = with_question(tree, path, replace(node.question, measure=points(table, node.question.measure.lead)))
    return rule_set.with_tree(tree).edited(score=points(table).name)


def set_verdict(rule_set: RuleSet, id: str, verdict: Verdict) -> RuleSet:
    """The rule keeps its place and its number."""
    rules = [Rule.of(id, rule.source, verdict, rule.steps) if rule.id == id else rule for rule in rule_set.rules]
    return rule_set.edited(**of_tree(_at_leaves(rule_set, id, verdict), rules=rules))


def _at_leaves(rule_set: RuleSet, id: str, subtree: Tree) -> Tree:
    return reduce(lambda tree, path: graft(tree, path, subtree), rule_set.paths(id), rule_set.tree)


def prune(rule_set: RuleSet, path: Path, keep: Verdict | bool) -> RuleSet:
    """Removes a question. Its pairs all get one verdict, or all take its yes (True) or no (False) branch."""
    node = nodes(rule_set.tree)[path]
    rest = (node.yes if keep else node.no) if isinstance(keep, bool) else keep
    return rule_set.with_tree(graft(rule_set.tree, path, rest))


def split(rule_set: RuleSet, id: str, question: Question, yes: Verdict = "match", no: Verdict = "no_match") -> RuleSet:
    return rule_set.with_tree(_at_leaves(rule_set, id, Node(question, yes, no)))


def add_rule(rule_set: RuleSet, verdict: Verdict, steps: Sequence[Step]) -> RuleSet:
    """An always or never rule, after the expert's others and before the tree."""
    if not steps:
        raise KatmatchError("A rule needs at least one condition.")
    if not possible(tuple(steps)):
        raise KatmatchError("These conditions contradict each other, so no pair could meet them all.")
    if verdict == "match" and not has_evidence(tuple(steps)):
        raise KatmatchError(
            "A rule that always matches needs something that is alike. Empty values are not enough, "
            "nor are a lead, an order of dates or the numbers in a text."
        )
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


def set_survivor(rule_set: RuleSet, survivor: Survivor) -> RuleSet:
    """Says which value of one column goes into a merged record."""
    chosen = {one.column: one for one in (*rule_set.survivors, survivor)}
    return rule_set.edited(survivors=tuple(chosen.values()))
