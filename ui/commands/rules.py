"""`katmatch rules`"""

import textwrap
from typing import Annotated

import typer

from ui.commands import options as o


def rules(
    file: o.RulesFile,
    dot: Annotated[bool, typer.Option("--dot", help="Print the tree as Graphviz source instead.")] = False,
) -> None:
    """Print a rule set's rules as sentences.

    Example: katmatch rules rules.json
    """
    from engine.rules.diagram import draw
    from engine.rules.files import is_signed, read_rule_set
    from engine.rules.glossary import reading_notes

    rule_set = read_rule_set(file)
    if dot:
        print(draw(rule_set))
        return
    if is_signed(rule_set):
        signature = [approval for approval in rule_set.approvals if approval.rule is None][-1]
        print(f"Approved by {signature.by} on {signature.at:%Y-%m-%d}.")
    else:
        print("Draft, not approved." if rule_set.status == "draft" else "Edited since its approval.")
    for rule in rule_set.rules:
        print(
            "\n" + textwrap.fill(f"Rule {rule.id}: " * bool(rule.steps) + rule.sentence, 110, subsequent_indent="    ")
        )
    for note in reading_notes(rule_set):
        print("\n" + textwrap.fill(note, 110))
    if rule_set.linkage != "many_to_many":
        print(
            f"\nMatches are then limited to {rule_set.linkage.replace('_', '-')}, those with the most evidence first."
        )
