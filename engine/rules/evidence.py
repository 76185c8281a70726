"""What was measured on one pair, laid out so that a person can check it by hand."""

from dataclasses import dataclass

import numpy as np

from engine.data.pairs import Pairs
from engine.measures import levels
from engine.measures.blends import OVERALL
from engine.measures.catalogue import Measure, weighted
from engine.measures.lead import best_rivals
from engine.measures.metrics import METRICS
from engine.measures.scorer import Scorer
from engine.rules import wording
from engine.rules.document import RuleSet


@dataclass(frozen=True)
class Finding:
    attribute: str
    values: tuple[str, str]
    """As they were compared, after cleaning, in the order of the files."""
    agreement: str
    """The level with its reason, and any other measure of the column that earns points."""
    points: int | None
    """None if the rules have no table of points."""


def findings(rule_set: RuleSet, scorer: Scorer, pair: Pairs, every_column: bool = False) -> list[Finding]:
    """One for each column that the rules compare by its level or by points, or for every one that has levels."""
    records, table = scorer.records, rule_set.points
    asked = [*(row.measure for row in table), *(one for one in rule_set.measures if one.metric.unit == "level")]
    others = [Measure(METRICS["level"], one.name) for one in records.attributes if every_column and not one.is_prose]
    asked = list(dict.fromkeys([*asked, *others]))
    values, ends, found = scorer.on_pairs(asked, pair), np.concatenate(records.in_file_order(pair)), []
    for name, column in records.columns.items():
        if own := [measure for measure in asked if measure.attribute == name]:
            said = (_said(measure, float(values[measure.name][0]), scorer, pair) for measure in own)
            earned = sum(row.earned(values[row.measure.name])[0] for row in table if row.measure in own)
            one, other = column.strings(column.slots[ends])
            found.append(Finding(name, (one, other), "; ".join(dict.fromkeys(said)), int(earned) if table else None))
    return found


def _said(measure: Measure, value: float, scorer: Scorer, pair: Pairs) -> str:
    amount = wording.amount(measure, value)
    if np.isnan(value):
        return amount
    if measure.metric.unit != "level":
        return f"{measure.metric.title}: {amount}"
    reason = levels.reason(scorer.records.excerpt, measure.attribute or "", pair)
    return f"{amount} ({reason})" if reason else amount


def workings(rule_set: RuleSet, scorer: Scorer, pair: Pairs) -> list[str]:
    """A sentence for the parts of each blended score."""
    blends = dict.fromkeys(measure.base for measure in rule_set.measures)
    said = [_of_overall(measure, scorer, pair) for measure in blends if measure.metric.name == "overall"]
    return [*said, _of_weights(rule_set, scorer, pair)] if rule_set.weights else said


def _of_overall(measure: Measure, scorer: Scorer, pair: Pairs) -> str:
    by_view = {metric.compute: metric for metric in METRICS.values()}
    parts = {Measure(by_view[view], None if whole else measure.attribute): weight for view, whole, weight in OVERALL}
    values = {name: float(row[0]) for name, row in scorer.on_pairs([measure, *parts], pair).items()}
    listed = "; ".join(
        f"{values[part.name]:.0%} for {wording.noun(part)}{', at half weight' * (weight < 1)}"
        for part, weight in parts.items()
        if not np.isnan(values[part.name])
    )
    return f"The overall similarity, {wording.amount(measure, values[measure.name])}, is the mean of: {listed}."


def _of_weights(rule_set: RuleSet, scorer: Scorer, pair: Pairs) -> str:
    weights = rule_set.weights
    shares = scorer.on_pairs([weighted({name: 1}) for name in weights], pair).values()
    parts = (
        f"“{name}” {weight * np.nan_to_num(share, nan=0.5):.2g} of {weight}{' (empty)' * int(np.isnan(share))}"
        for (name, weight), (share,) in zip(weights.items(), shares, strict=True)
    )
    return f"The weighted columns earn: {', '.join(parts)}."


@dataclass(frozen=True)
class Rival:
    of: int
    record: int
    """Both are positions among the records."""
    score: str


def rivals(rule_set: RuleSet, scorer: Scorer, pair: Pairs) -> list[Rival]:
    """The best other candidate of each of the two records, by each measure whose lead the rules ask about."""
    decided, found = scorer.records.of_originals(pair), []
    for base in dict.fromkeys(measure.base for measure in rule_set.measures if measure.lead):
        best = best_rivals(scorer.records, decided, *scorer.rivals(base, decided))
        for own, (score, rival) in zip((pair.a, pair.b), best, strict=True):
            if rival[0] >= 0:
                found.append(Rival(int(own[0]), int(rival[0]), wording.amount(base, float(score[0]))))
    return found
