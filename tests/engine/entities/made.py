"""Rule sets written by hand, so that these tests do not depend on what the learner prefers."""

import polars as pl

from engine.data.attribute import Attribute, column_fields
from engine.data.table import ReadOptions
from engine.measures.catalogue import parse_measure
from engine.rules.document import RuleSet, of_tree, task_for
from engine.rules.tree import Node, Question

_TYPES = {"date": "date", "amount": "number"}


def frame(header, *rows):
    """From lines such as “1|Ann|”."""
    return pl.DataFrame(
        [[cell or None for cell in row.split("|")] for row in rows],
        dict.fromkeys(header.split("|"), pl.String),
        orient="row",
    )


def rules(kinds, *matching, tables=1, columns=None, **fields):
    """Each of `matching` maps measures to thresholds, and all of those must be met. `kinds` are by attribute."""
    tree = "no_match"
    for conditions in reversed(matching):
        branch = "match"
        for name, threshold in reversed(conditions.items()):
            branch = Node(Question(parse_measure(name), threshold, False), branch, tree)
        tree = branch
    attributes = [
        Attribute(
            name=name,
            **column_fields((columns or {}).get(name, [(name,)] * tables)),
            type=_TYPES.get(kind, "short_text"),
            kind=kind,
        )
        for name, kind in kinds.items()
    ]
    reading = [ReadOptions(name=name) for name in "abcdef"[:tables]] * (tables > 2)
    return RuleSet(task=task_for(tables), **of_tree(tree), attributes=attributes, **{"reading": reading} | fields)
