"""Opens rule sets of format 1."""

from dataclasses import replace
from typing import Any

from engine.rules.document import RuleSet, digest_of

_SIGNED = ("task", "rules", "linkage", "attributes", "candidates", "hif")
RELEASE_YEAR = 2027
"""Format 1 did not say which year two-digit years were judged from. It was made in this one."""


def from_format_1(document: dict[str, Any]) -> RuleSet:
    """Approvals that fitted the old document get the digests of the new one. Those that did not fit still do not."""
    old = RuleSet.model_validate(document | {"version": 2, "semantics": 1})
    new = old.changed(reading=tuple(replace(options, year=RELEASE_YEAR) for options in old.reading))
    signed = old.model_dump(mode="json", include=set(_SIGNED))
    if digest_of(signed) not in [approval.digest for approval in old.approvals if approval.rule is None]:
        return new
    digests = {None: new.digest} | {rule.id: new.rule_digest(rule) for rule in new.rules}
    return new.changed(
        approvals=tuple(one.model_copy(update={"digest": digests.get(one.rule, one.digest)}) for one in old.approvals)
    )
