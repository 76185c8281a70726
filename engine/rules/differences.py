"""What changed from one version of the rules to another, in words."""

from collections.abc import Iterator
from dataclasses import replace

from engine.rules import wording
from engine.rules.document import Rule, RuleSet
from engine.rules.edits import set_weights
from engine.rules.tree import Node, Path, Question, Tree, nodes


def differences(old: RuleSet, new: RuleSet) -> list[str]:
    """Empty only if the two decide alike in every way."""
    said = []
    if old.weights and new.weights and old.weights != new.weights:
        both = {name: (old.weights.get(name, 0), new.weights.get(name, 0)) for name in old.weights | new.weights}
        said += [f"The weight of “{name}” went from {was} to {now}." for name, (was, now) in both.items() if was != now]
        old = set_weights(old, new.weights)
    said += _in_tree(old, new, old.tree, new.tree, "")
    for verb, these, others in (("Removed", old, new), ("Added", new, old)):
        said += [_rule(verb, rule) for rule in these.expert_rules if rule not in others.expert_rules]
    if old.expert_rules != new.expert_rules and set(old.expert_rules) == set(new.expert_rules):
        said.append(f"The expert's rules now run in the order {', '.join(rule.id for rule in new.expert_rules)}.")
    if old.linkage != new.linkage:
        said.append(f"Partners went from {' to '.join(one.linkage.replace('_', '-') for one in (old, new))}.")
    if (old.attributes, old.candidates) != (new.attributes, new.candidates):
        said.append("The columns are paired, or the candidates found, differently.")
    if old.hif and new.hif and old.hif != new.hif:
        said.append("Meanings come from another HIF model.")
    return said


def _in_tree(old: RuleSet, new: RuleSet, was: Tree, now: Tree, path: Path) -> Iterator[str]:
    if was == now:
        return
    olds, news = _below(old, path), _below(new, path)
    if not isinstance(was, Node):
        if isinstance(now, Node):
            yield f"Split rule {olds[0].id} by the question: {wording.question(now.question)}"
            yield from (_rule("Added", rule) for rule in news)
        else:
            yield f"Rule {news[0].id} went from {wording.VERDICTS[was]} to {wording.VERDICTS[now]}."
    elif not isinstance(now, Node):
        merged = f"Rules {', '.join(rule.id for rule in olds)} became rule {news[0].id}: {wording.VERDICTS[now]}"
        yield f"{merged}, without asking: {wording.question(was.question)}"
    elif now in (was.yes, was.no):
        yield f"Every pair counts as a {'yes' if now == was.yes else 'no'} to: {wording.question(was.question)}"
    elif was.question.measure == now.question.measure or _measures_below(was) == _measures_below(now):
        if was.question != now.question:
            yield f"In rules {', '.join(rule.id for rule in news)}: {_question(was.question, now.question)}"
        yield from _in_tree(old, new, was.yes, now.yes, path + "y")
        yield from _in_tree(old, new, was.no, now.no, path + "n")
    else:
        yield from (_rule("Removed", rule) for rule in olds)
        yield from (_rule("Added", rule) for rule in news)


def _question(was: Question, now: Question) -> str:
    if replace(was, threshold=now.threshold) != now:
        return f"{wording.question(was)} became: {wording.question(now)}"
    amounts = (wording.amount(was.measure, question.threshold) for question in (was, now))
    return f"the threshold for {wording.noun(was.measure)} went from {' to '.join(amounts)}."


def _measures_below(node: Node) -> dict[Path, object]:
    return {path: inner.question.measure for path, inner in nodes(node).items() if path}


def _below(rule_set: RuleSet, path: Path) -> list[Rule]:
    return [rule for rule in rule_set.rules if rule.source == "tree" and rule_set.paths[rule.id].startswith(path)]


def _rule(verb: str, rule: Rule) -> str:
    return f"{verb} rule {rule.id}: {rule.sentence}"
