"""Signing rules, one by one and as a set."""

from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Literal

from engine.errors import KatmatchError
from engine.rules.document import Approval, Rule, RuleSet
from engine.rules.edits import set_verdict
from engine.rules.profile import profile
from engine.rules.tree import Verdict
from store import versions
from store.project import Project
from ui.workflow.rules import checks
from ui.workflow.rules.drafts import Desk, standing
from ui.workflow.workspace import Workspace

Decision = Literal["approved", "rejected"]


def approve_rule(desk: Desk, id: str, comment: str) -> None:
    """A rule that was rejected gets its verdict back."""
    if verdict := verdict_before_rejection(desk.project, desk.version.rule_set, id):
        _judge_anew(desk, id, verdict, "approved", comment, f"Approved rule {id} after all, so it decides again.")
    else:
        _judge(desk, id, "approved", comment)


def reject_rule(desk: Desk, id: str, comment: str) -> None:
    """The rule's pairs go to review."""
    if _rule(desk.version.rule_set, id).verdict == "review":
        _judge(desk, id, "rejected", comment)
    else:
        _judge_anew(desk, id, "review", "rejected", comment, f"Rejected rule {id}, so its pairs go to review.")


def _judge(desk: Desk, id: str, decision: Decision, comment: str) -> None:
    versions.add_approval(desk.project, desk.version.id, _judgement(desk, desk.version.rule_set, id, decision, comment))


def _judge_anew(desk: Desk, id: str, verdict: Verdict, decision: Decision, comment: str, note: str) -> None:
    rule_set = set_verdict(desk.version.rule_set, id, verdict)
    judgement = _judgement(desk, rule_set, id, decision, comment)
    desk.seen = versions.save(desk.project, desk.user.name, desk.seen, rule_set, "edited", note, [judgement])


def verdict_before_rejection(project: Project, rule_set: RuleSet, id: str) -> Verdict | None:
    """None unless the rule stands rejected, and had another verdict before."""
    judged, conditions = standing(project, rule_set).get(id), _rule(rule_set, id).conditions
    if judged is None or judged.decision != "rejected":
        return None
    for number, approval in reversed(versions.approvals(project)):
        if approval.decision == "rejected" and (parent := versions.version(project, number).parent):
            for earlier in versions.version(project, parent).rule_set.rules:
                if (earlier.id, earlier.conditions) == (approval.rule, conditions) and earlier.verdict != "review":
                    return earlier.verdict
    return None


def _rule(rule_set: RuleSet, id: str) -> Rule:
    return next(rule for rule in rule_set.rules if rule.id == id)


def approve_set(
    desk: Desk, workspace: Workspace, comment: str, on_rules: Mapping[str, str] = {}, despite: Collection[str] = ()
) -> None:
    """Approves the rules that are not yet judged too, and records the figures of the moment.

    `on_rules` are comments by rule id. `despite` are the failing rules that the signer was warned of and accepts.
    """
    rule_set = desk.version.rule_set
    if rule_set.status == "approved" or not workspace.suits(rule_set):
        raise KatmatchError("Only a draft made for these tables can be approved.")
    rule_set = rule_set.edited(reading=workspace.records.reading)
    figures = checks.figures(workspace, rule_set)
    if failing := [rule.id for rule in rule_set.rules if checks.fails(rule, figures) and rule.id not in despite]:
        raise KatmatchError(
            f"Nothing was signed: rule {', '.join(failing)} was mostly wrong in the check sample. "
            "Reject or change it, or tick the box to sign it all the same."
        )
    judged, said = standing(desk.project, rule_set), {id: words for id, words in on_rules.items() if words.strip()}
    new = [
        _judgement(desk, rule_set, id, judged[id].decision if id in judged else "approved", said.get(id, ""))
        for id in (rule.id for rule in rule_set.rules)
        if id not in judged or id in said
    ]
    new.append(_judgement(desk, rule_set, None, "approved", comment))
    approved = rule_set.changed(
        status="approved",
        profile=profile(workspace.records, workspace.decisions(rule_set).matches),
        check=figures,
        approvals=(*judged.values(), *new),
    )
    desk.seen = versions.save(
        desk.project, desk.user.name, desk.seen, approved, "approved", comment or "Approved.", new
    )


def _judgement(desk: Desk, rule_set: RuleSet, id: str | None, decision: Decision, comment: str) -> Approval:
    desk.user.require_expert("approve or reject rules")
    digests = {None: rule_set.digest} | {rule.id: rule_set.rule_digest(rule) for rule in rule_set.rules}
    now = datetime.now(UTC).replace(microsecond=0)
    return Approval(by=desk.user.name, at=now, comment=comment.strip(), rule=id, decision=decision, digest=digests[id])
