"""The rule set as a Graphviz picture."""

import textwrap
from collections.abc import Mapping

import graphviz

from engine.rules import wording
from engine.rules.document import Rule, RuleSet
from engine.rules.tree import Node, Verdict, depth, walk

# Every box is filled and has dark text, so the picture reads on a light page and on a dark one.
FILLS: dict[Verdict, str] = {"match": "#c9efd8", "no_match": "#f6dcd9", "review": "#fdeebb"}
SIGNS: dict[Verdict, str] = {"match": "✓", "no_match": "✗", "review": "?"}
_LINE, _LIT = "#8a94a3", "#2f7de1"


def is_large(rule_set: RuleSet) -> bool:
    """A large tree is drawn sideways, where its width grows with its depth and not with its leaves."""
    return len(rule_set.expert_rules) + len(rule_set.leaf_rules) > 8 or depth(rule_set.tree) > 3


def draw(rule_set: RuleSet, counts: Mapping[str, int] | None = None, lit: str | None = None) -> str:
    """DOT source. `counts` gives the pairs that each rule decides, and the way to the rule `lit` is drawn bold."""
    sideways = is_large(rule_set)
    graph = graphviz.Digraph(
        graph_attr={
            "rankdir": "LR" if sideways else "TB",
            "bgcolor": "transparent",
            "nodesep": "0.12",
            "ranksep": "0.3",
            "ordering": "out",
        },
        node_attr={"shape": "box", "style": "rounded,filled", "fontname": "Helvetica", "fontsize": "14"},
        edge_attr={"fontname": "Helvetica-Bold", "fontsize": "12", "arrowsize": "0.7"},
    )
    rules = {rule.id: rule for rule in rule_set.rules}
    # The browser morphs each shape into its namesake of the last drawing, which takes half a second. So none has one.
    prefix = f"{rule_set.digest[:6]}{lit or ''}_"
    lit_paths, counted = rule_set.paths(lit or ""), set[str]()

    def box(name: str, text: str, fill: str, bold: bool) -> None:
        lines = [part for line in text.split("\n") for part in textwrap.wrap(line, 26 if sideways else 22)]
        label = graphviz.nohtml("\\n".join(graphviz.escape(line.replace("&", "&amp;")) for line in lines))
        graph.node(prefix + name, label, fillcolor=fill, fontcolor="#18212f", margin="0.05,0.06", **_pen(bold))

    def leaf(name: str, rule: Rule) -> None:
        """A rule's pairs are counted at the first of its leaves."""
        shown = counts and rule.steps and rule.id not in counted
        count = "\n" + wording.counted(counts[rule.id], "pair") if counts and shown else ""
        counted.add(rule.id)
        text = f"{SIGNS[rule.verdict]} {wording.VERDICTS[rule.verdict].capitalize()}"
        text += f"\nRule {rule.id}{count}" if rule.steps else ""
        box(name, text, FILLS[rule.verdict], rule.id == lit)

    def arrow(start: str, end: str, answer: bool, bold: bool) -> None:
        graph.edge(
            prefix + start, prefix + end, " yes" if answer else " no", fontcolor=_pen(bold)["color"], **_pen(bold)
        )

    experts = rule_set.expert_rules
    reached = [rule.id for rule in rule_set.rules].index(lit) if lit in rules else -1
    for place, rule in enumerate(experts):
        box(f"e{place}", wording.capital(", and ".join(wording.clauses(rule.steps))) + "?", "#e8e2fa", place <= reached)
        leaf(f"v{place}", rule)
        arrow(f"e{place}", f"v{place}", True, place == reached)
        arrow(f"e{place}", f"e{place + 1}" if place + 1 < len(experts) else "t", False, place < reached)
    for path, _, subtree in walk(rule_set.tree):
        bold = any(one.startswith(path) for one in lit_paths)
        if isinstance(subtree, Node):
            box(f"t{path}", wording.question(subtree.question), "#eef2f7", bold)
        elif path in rule_set.leaf_rules:
            leaf(f"t{path}", rule_set.leaf_rules[path])
        else:
            box(f"t{path}", "No pair can get here", "#eef2f7", bold)
        if path:
            arrow(f"t{path[:-1]}", f"t{path}", path[-1] == "y", bold)
    return str(graph.source)


def _pen(bold: bool) -> dict[str, str]:
    return {"color": _LIT if bold else _LINE, "penwidth": "3" if bold else "1"}
