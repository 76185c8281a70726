"""Opens rule sets of format 1."""

from typing import Any

from pydantic import BaseModel

from engine.data.search_settings import CandidateSettings
from engine.rules.document import Rule, RuleSet, digest_of, of_tree
from engine.rules.tree import Node, Tree

_SIGNED = ("task", "rules", "linkage", "attributes", "candidates", "hif")
RELEASE_YEAR = 2027
"""Format 1 did not say which year two-digit years were judged from. It was made in this one."""


def from_format_1(document: dict[str, Any]) -> RuleSet:
    """Approvals that fitted the old document get the digests of the new one. Those that did not fit still do not."""
    old = _Format1.model_validate(document)
    tree = _grow([rule for rule in old.rules if rule.source == "tree"], 0)
    kept = {name: value for name, value in document.items() if name != "shares"}
    new = RuleSet.model_validate(
        kept
        | of_tree(tree, rules=old.rules)
        | {"version": 2, "semantics": 1, "candidates": settings_of_format_1(old.candidates)}
        | {"reading": [{"year": RELEASE_YEAR} | options for options in old.reading]}
    )
    signed = {"linkage": "many_to_many", "hif": None} | {name: document[name] for name in _SIGNED if name in document}
    signed["rules"] = [rule.model_dump(mode="json") for rule in old.rules]
    signed["candidates"] = old.candidates | {
        name: float(old.candidates[name]) for name in ("closeness", "least_score") if name in old.candidates
    }
    if digest_of(signed) not in [approval.digest for approval in new.approvals if approval.rule is None]:
        return new
    digests = {None: new.digest} | {rule.id: new.rule_digest(rule) for rule in new.rules}
    return new.changed(
        approvals=tuple(one.model_copy(update={"digest": digests.get(one.rule, one.digest)}) for one in new.approvals)
    )


def settings_of_format_1(stored: dict[str, Any]) -> CandidateSettings:
    """Its search by letter groups has given way to keys."""
    return CandidateSettings(**{name: value for name, value in stored.items() if name != "letter_budget"})


class _Format1(BaseModel):
    """Its rules are the tree's leaves, each with every test on the way to it."""

    rules: tuple[Rule, ...]
    candidates: dict[str, Any] = {}
    reading: list[dict[str, Any]] = []


def _grow(rules: list[Rule], level: int) -> Tree:
    """The tree whose leaves these rules are. That there is one proves that they cover each pair once."""
    if not rules:
        raise ValueError("the tree's rules leave some pairs without a verdict; a rule seems to have been removed")
    if len(rules) == 1 and len(rules[0].conditions) == level:
        return rules[0].verdict
    steps = [rule.steps[level] if level < len(rule.steps) else None for rule in rules]
    for rule, step in list(zip(rules, steps, strict=True))[1:]:
        if not step or not steps[0] or step[0] != steps[0][0]:
            raise ValueError(
                f"rules {rules[0].id} and {rule.id} disagree in condition {level + 1}. It is one question of the tree, "
                "so an edited measure or threshold must be changed in every rule that has it"
            )
    assert steps[0]
    branches = (
        [rule for rule, step in zip(rules, steps, strict=True) if step and step[1] == way] for way in (True, False)
    )
    return Node(steps[0][0], *(_grow(branch, level + 1) for branch in branches))
