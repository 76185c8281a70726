"""What changed from one version of the rules to another, in words."""

from collections.abc import Iterator

from engine.rules import wording
from engine.rules.document import Rule, RuleSet
from engine.rules.edits import set_points
from engine.rules.glossary import survivor_sentence
from engine.rules.listing import OTHERWISE
from engine.rules.tree import Node, Path, Tree, nodes


def differences(old: RuleSet, new: RuleSet) -> list[str]:
    """Empty only if the two decide alike in every way."""
    said = []
    if old.points and new.points and [row.measure for row in old.points] == [row.measure for row in new.points]:
        for was, now in zip(old.points, new.points, strict=True):
            if was != now:
                said.append(f"The points went from {wording.points_line(was)} to {wording.points_line(now)}.")
        old = set_points(old, new.points)
    said += _in_tree(old, new, old.tree, new.tree, "")
    for verb, these, others in (("Removed", old, new), ("Added", new, old)):
        said += [_rule(verb, rule) for rule in these.expert_rules if rule not in others.expert_rules]
    if old.expert_rules != new.expert_rules and set(old.expert_rules) == set(new.expert_rules):
        said.append(f"The expert's rules now run in the order {', '.join(rule.id for rule in new.expert_rules)}.")
    if old.linkage != new.linkage:
        said.append(f"Partners went from {' to '.join(one.linkage.replace('_', '-') for one in (old, new))}.")
    elif old.limited != new.limited and old.table_count == new.table_count:
        said.append("Other tables are marked as having no duplicates.")
    if (old.attributes, old.candidates) != (new.attributes, new.candidates):
        said.append("The columns are paired or read, or the candidates found, differently.")
    said += [survivor_sentence(new, one) for one in new.survivors if one not in old.survivors]
    chosen = {one.column for one in new.survivors}
    said += [f"A merged record keeps the usual “{one.column}”." for one in old.survivors if one.column not in chosen]
    if old.hif and new.hif and old.hif != new.hif:
        said.append("Meanings come from another HIF model.")
    return list(dict.fromkeys(said))


def _in_tree(old: RuleSet, new: RuleSet, was: Tree, now: Tree, path: Path) -> Iterator[str]:
    if was == now:
        return
    olds, news = old.below(path), new.below(path)
    if isinstance(was, Node) and isinstance(now, Node) and now not in (was.yes, was.no):
        if was.question.measure != now.question.measure and _measures_below(was) != _measures_below(now):
            yield from (_rule("Removed", rule) for rule in olds if rule.steps or rule not in news)
            yield from (_rule("Added", rule) for rule in news if rule.steps or rule not in olds)
            return
        if was.question != now.question:
            before, after = (wording.clauses([(one.question, True)])[0] for one in (was, now))
            named = wording.rule_names([rule.id for rule in news if rule.steps] or [OTHERWISE])
            yield f"In {named}: {before} became: {after}."
        yield from _in_tree(old, new, was.yes, now.yes, path + "y")
        yield from _in_tree(old, new, was.no, now.no, path + "n")
        return
    named = wording.rule_names([rule.id for rule in olds])
    if isinstance(was, Node) and now in (was.yes, was.no):
        yield f"Every pair counts as a {'yes' if now == was.yes else 'no'} to: {wording.question(was.question)}"
    elif isinstance(now, Node):
        yield f"Split {named} by the question: {wording.question(now.question)}"
        yield from (_rule("Added", rule) for rule in news if rule.steps)
    elif isinstance(was, Node):
        yield f"In {named}, the verdict is {wording.VERDICTS[now]} without asking: {wording.question(was.question)}"
    else:
        yield f"{wording.capital(named)} went from {wording.VERDICTS[was]} to {wording.VERDICTS[now]}."


def _measures_below(node: Node) -> dict[Path, object]:
    return {path: inner.question.measure for path, inner in nodes(node).items() if path}


def _rule(verb: str, rule: Rule) -> str:
    return f"{verb} rule {rule.id}: {rule.sentence}"
