"""Whether tables have shifted since their rules were approved."""

import numpy as np

from engine.data.records import Records
from engine.rules.document import RuleSet
from engine.rules.evaluator import Decisions


def shifts(decisions: Decisions) -> list[str]:
    """The rules whose share of the candidates has moved since approval by more than chance, and enough to matter."""
    return shifted(decisions.rule_set, decisions.counts)


def shifted(rule_set: RuleSet, counts: dict[str, int]) -> list[str]:
    """The same, from how many candidates each rule decides."""
    said, pairs = [], max(sum(counts.values()), 1)
    for id, count in counts.items():
        now = count / pairs
        then = rule_set.shares.get(id, now)
        chance = 3 * np.sqrt(max(then * (1 - then), now * (1 - now)) / pairs)
        if abs(now - then) > max(chance, 0.002, min(0.1, max(now, then) / 3)):
            said.append(
                f"Rule {id} has shifted: it decides {now:.1%} of the pairs here, against {then:.1%} at approval."
            )
    return said


def emptied(records: Records) -> list[str]:
    """A sentence for each compared column that a table leaves empty."""
    return [
        f"{table.name} has shifted: it has no values in “{attribute.name}”, which the rules compare."
        for table, span in zip(records.tables, records.spans, strict=False)
        for attribute, values in zip(records.attributes, records.values, strict=True)
        if not values[span].count()
    ]
