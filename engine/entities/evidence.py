"""The measured values behind verdicts, as columns beside the pairs."""

import numpy as np
import polars as pl

from engine.data.arrays import Floats
from engine.data.headers import unique_names
from engine.data.pairs import Pairs
from engine.measures.catalogue import DECIMALS, Measure
from engine.measures.scorer import Scorer
from engine.rules.document import RuleSet


def evidence(rule_set: RuleSet, scorer: Scorer, pairs: Pairs, rule: pl.Series) -> pl.DataFrame:
    """`score`, and a column for each measure of the rules. It is filled where the pair's `rule` reads the measure."""
    readers: dict[Measure, list[str]] = {}
    for one in rule_set.rules:
        for question, _ in one.steps:
            readers.setdefault(question.measure, []).append(one.id)
    values = scorer.on_demand([rule_set.scored_by, *readers], pairs)
    columns = [figures("score", values[rule_set.scored_by.name].everything())]
    for (measure, ids), header in zip(readers.items(), unique_names(map(_header, readers)), strict=True):
        read, own = np.flatnonzero(rule.is_in(ids).to_numpy()), np.full(len(pairs), np.nan)
        own[read] = values[measure.name][read]
        columns.append(figures(header, own))
    return pl.DataFrame(columns)


def figures(name: str, values: Floats) -> pl.Series:
    """As the rules see them. One that could not be measured is empty."""
    return pl.Series(name, values.astype(np.float64).round(DECIMALS), nan_to_null=True)


def _header(measure: Measure) -> str:
    """The measure's name in the rule set, less a table of points or weights."""
    return measure.name if measure.attribute else measure.name.partition(":")[0]
