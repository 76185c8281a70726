"""Signing rules, one by one and as a set."""

from datetime import UTC, datetime
from typing import Literal

from engine.errors import KatmatchError
from engine.rules.document import Approval, RuleSet
from engine.rules.edits import set_verdict
from store import versions
from ui.workflow.rules import checks
from ui.workflow.rules.drafts import Desk, standing
from ui.workflow.workspace import Workspace


def approve_rule(desk: Desk, id: str, comment: str) -> None:
    versions.add_approval(
        desk.project, desk.version.id, _judgement(desk, desk.version.rule_set, id, "approved", comment)
    )


def reject_rule(desk: Desk, id: str, comment: str) -> None:
    """The rule's pairs go to review."""
    rule_set = set_verdict(desk.version.rule_set, id, "review")
    rejection = _judgement(desk, rule_set, id, "rejected", comment)
    note = f"Rejected rule {id}, so its pairs go to review."
    desk.seen = versions.save(desk.project, desk.user.name, desk.seen, rule_set, "edited", note, [rejection])


def approve_set(desk: Desk, workspace: Workspace, comment: str) -> None:
    """Approves the rules that are not yet judged too, and records the figures of the moment."""
    rule_set = desk.version.rule_set
    if rule_set.status == "approved" or not workspace.suits(rule_set):
        raise KatmatchError("Only a draft made for these tables can be approved.")
    rule_set = rule_set.edited(reading=tuple(table.lasting_options for table in workspace.records.tables))
    judged = standing(desk.project, rule_set)
    new = [_judgement(desk, rule_set, rule.id, "approved", "") for rule in rule_set.rules if rule.id not in judged]
    new.append(_judgement(desk, rule_set, None, "approved", comment))
    approved = rule_set.changed(
        status="approved",
        shares=workspace.decisions(rule_set).shares,
        check=checks.figures(workspace, rule_set),
        approvals=(*judged.values(), *new),
    )
    desk.seen = versions.save(
        desk.project, desk.user.name, desk.seen, approved, "approved", comment or "Approved.", new
    )


def _judgement(
    desk: Desk, rule_set: RuleSet, id: str | None, decision: Literal["approved", "rejected"], comment: str
) -> Approval:
    desk.user.require_expert("approve or reject rules")
    digests = {None: rule_set.digest} | {rule.id: rule_set.rule_digest(rule) for rule in rule_set.rules}
    now = datetime.now(UTC).replace(microsecond=0)
    return Approval(by=desk.user.name, at=now, comment=comment.strip(), rule=id, decision=decision, digest=digests[id])
