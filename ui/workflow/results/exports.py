"""The files that leave a project: the rule set, and the report for sign-off."""

import re
from datetime import UTC, datetime

import jinja2

from engine import pipeline
from engine.rules import wording
from engine.rules.diagram import FILLS, SIGNS
from engine.rules.document import CheckFigures, Estimate, Rule, RuleSet
from engine.rules.files import find_weights
from engine.rules.glossary import KINDS, reading_notes
from engine.rules.tree import Node
from store.project import Project
from store.versions import Version
from ui.workflow.label.book import label_book
from ui.workflow.results import tables
from ui.workflow.rules import checks, drafts
from ui.workflow.workspace import Workspace


def file_name(project: Project, what: str) -> str:
    """Safe on any system, whatever the project is called."""
    return "-".join([*re.findall(r"\w+", project.name.lower()[:50]), what])


def hif_file(project: Project, rule_set: RuleSet) -> bytes:
    return find_weights(rule_set.hif, project.subfolder("models")).read_bytes()


def percent(estimate: Estimate | None) -> str:
    """Such as “97% (91–99%)”. The interval is rounded outward."""
    if estimate is None:
        return "not checked"
    return f"{estimate.value:.0%} ({int(estimate.low * 100 + 1e-6)}–{100 - int(100 - estimate.high * 100 + 1e-6)}%)"


def checked(rule: Rule, figures: CheckFigures | None) -> str:
    """What the check sample says of one rule, or nothing."""
    if not figures or not (share := figures.rules.get(rule.id)):
        return ""
    seen, right = figures.tallies[rule.id]
    if rule.verdict == "no_match":
        right, share = seen - right, Estimate(value=1 - share.value, low=1 - share.high, high=1 - share.low)
    said = f"Checked: {right} of {seen} {'are matches' if rule.verdict == 'review' else 'right'}"
    if checks.fails(rule, figures):
        return f"⚠ {said}, so this rule seems to be wrong more often than right."
    return f"{said}, too few to tell." if is_vague(share) else f"{said}, which suggests {percent(share)}."


def is_vague(estimate: Estimate | None) -> bool:
    return estimate is None or estimate.high - estimate.low > 0.4


def report(workspace: Workspace, version: Version, with_labels: bool = True) -> str:
    """One HTML file that needs nothing else, and holds no record's values."""
    rule_set, book = version.rule_set, label_book(workspace)
    outcome = tables.outcome(workspace, rule_set, with_labels)
    templates = jinja2.Environment(loader=jinja2.PackageLoader("ui.workflow.results", "."), autoescape=True)
    templates.tests["node"] = lambda tree: isinstance(tree, Node)
    templates.filters.update(
        percent=percent, number="{:,}".format, question=wording.question, checked=checked, named=wording.rule_name
    )
    return templates.get_template("report.html").render(
        name=workspace.project.name,
        now=datetime.now(UTC),
        version=version,
        rule_set=rule_set,
        tables=workspace.records.tables,
        candidates=len(outcome.decisions.pairs),
        counts=workspace.decisions(rule_set).counts,
        matches=len(outcome.matches.pairs),
        overruled=tables.overruled(outcome),
        with_labels=with_labels,
        check=checks.figures(workspace, rule_set),
        training=checks.agreement(workspace, rule_set, book.training),
        test=checks.agreement(workspace, rule_set, book.agreed("test")),
        approvals=rule_set.approvals or list(drafts.standing(workspace.project, rule_set).values()),
        notes=reading_notes(rule_set),
        kinds=KINDS,
        audit=outcome.audit,
        alarms=[*pipeline.alarms(outcome), *pipeline.notes(outcome)],
        verdicts=wording.VERDICTS,
        fills=FILLS,
        signs=SIGNS,
    )
