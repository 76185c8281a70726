"""Why a pair got its verdict: its fate, its way through the rules, and all that was measured."""

from markupsafe import Markup

from engine.data.pairs import Pairs
from engine.rules import evidence
from engine.rules.diagram import FILLS, SIGNS
from engine.rules.document import Rule, RuleSet
from engine.rules.explanations import explain
from engine.rules.wording import VERDICTS, rule_name
from ui.screens import session
from ui.screens.parts import html, text
from ui.workflow.results import tables
from ui.workflow.workspace import Workspace


def badge(rule: Rule) -> Markup:
    return _badge(FILLS[rule.verdict], f"{SIGNS[rule.verdict]} {rule_name(rule.id)}: {VERDICTS[rule.verdict]}")


def _badge(fill: str, words: str) -> Markup:
    return Markup('<span class="km-badge" style="background:{}">{}</span>').format(fill, words)


def show_fate(workspace: Workspace, rule_set: RuleSet, pair: Pairs, with_clusters: bool = False) -> None:
    """What is delivered for the pair. Its rule is shown in colour only where it had the last word."""
    outcome = tables.outcome(workspace, rule_set, session.current().with_labels)
    fate = outcome.fate(pair)
    said = [tables.account(workspace, outcome, fate, pair)]
    if fate.cause == "rule":
        shown = badge(fate.rule)
    else:
        shown = _badge(FILLS[fate.verdict], f"{SIGNS[fate.verdict]} {VERDICTS[fate.verdict].capitalize()}")
        said.append(f"On their own, the rules would say “{VERDICTS[fate.rule.verdict]}”.")
    said.append(tables.clustered(outcome, fate, pair) if with_clusters else "")
    html('<p class="km-text km-fate">{} {}</p>', shown, " ".join(filter(None, said)))


def show_why(workspace: Workspace, rule_set: RuleSet, pair: Pairs, with_clusters: bool = False) -> None:
    show_fate(workspace, rule_set, pair, with_clusters)
    show_way(workspace, rule_set, pair)


def show_way(workspace: Workspace, rule_set: RuleSet, pair: Pairs, every_column: bool = False) -> None:
    scorer = workspace.scorer_for(rule_set)
    why, row = explain(rule_set, scorer, pair), Markup("<tr><td>{}</td><td>{}</td><td><b>{}</b></td></tr>")
    html(
        '<table class="km-pair small"><tr><th style="width:60%">Question</th><th>Measured</th><th>Answer</th></tr>{}'
        "</table>",
        Markup().join(row.format(one.question, one.value, "yes" if one.answer else "no") for one in why.readings),
    )
    if found := evidence.findings(rule_set, scorer, pair, every_column):
        _findings(found)
    for sentence in evidence.workings(rule_set, scorer, pair):
        text(sentence, quiet=True)
    for rival in evidence.rivals(rule_set, scorer, pair):
        about = tables.summary(workspace.records, rival.record)
        text(
            f"The best rival candidate of {workspace.records.references[rival.of]}, with {rival.score}: {about}",
            quiet=True,
        )
    text(why.reversal, quiet=True)


def _findings(found: list[evidence.Finding]) -> None:
    scored = found[0].points is not None
    head = ["Column", "First, cleaned", "Second, cleaned", "Agreement", *["Points"] * scored]
    rows = [[one.attribute, *one.values, one.agreement, *([f"{one.points:+d}"] if scored else [])] for one in found]
    rows += [["Total", "", "", "", f"{sum(one.points or 0 for one in found):+d}"]] * scored
    cells = (Markup().join(Markup("<td>{}</td>").format(cell[:160]) for cell in row) for row in rows)
    html(
        '<table class="km-pair small km-findings"><tr>{}</tr>{}</table>',
        Markup().join(map(Markup("<th>{}</th>").format, head)),
        Markup().join(map(Markup("<tr>{}</tr>").format, cells)),
    )
