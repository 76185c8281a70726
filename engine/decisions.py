"""Stage 6: each pair gets one verdict, and the rule that gave it. This is the only evaluator."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.arrays import Bools, Floats, Ints
from engine.batches import slices
from engine.labels import NO_LABELS, Labels
from engine.measures.registry import METRICS, Measure
from engine.measures.scorer import Scorer
from engine.pairs import Pairs
from engine.records import Records
from engine.rules.model import Linkage, Rule, RuleSet
from engine.rules.tree import Step, Verdict

STRENGTH = Measure(METRICS["rare_letters"])
"""Ranks matches among themselves: which wins under one-to-one, and which link joins a cluster first."""

BY_LABEL = "label"


def holds(steps: Sequence[Step], values: Mapping[str, Floats], count: int) -> Bools:
    passing = np.ones(count, bool)
    for question, answer in steps:
        passing &= question.answers(values[question.measure.name]) == answer
    return passing


def first_rule(rules: Sequence[Rule], values: Mapping[str, Floats], count: int) -> Ints:
    """For each pair, the place of the first rule whose conditions all hold."""
    deciding = np.zeros(count, np.int16)
    for place in reversed(range(len(rules))):
        np.putmask(deciding, holds(rules[place].steps, values, count), place)
    return deciding


@dataclass(frozen=True, eq=False)
class Decisions:
    rule_set: RuleSet
    pairs: Pairs
    rule: Ints
    """For each pair, its rule's place in the rule set."""

    def where(self, verdict: Verdict) -> Bools:
        return np.array([rule.verdict == verdict for rule in self.rule_set.rules])[self.rule]

    @property
    def rule_ids(self) -> pl.Series:
        return pl.Series("rule", [rule.id for rule in self.rule_set.rules])[self.rule]

    @property
    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.rule, minlength=len(self.rule_set.rules))
        return {rule.id: int(count) for rule, count in zip(self.rule_set.rules, counts, strict=True)}

    @property
    def shares(self) -> dict[str, float]:
        return {id: round(count / max(len(self.pairs), 1), 6) for id, count in self.counts.items()}


def decide(rule_set: RuleSet, scorer: Scorer, pairs: Pairs | None = None) -> Decisions:
    """The rules' verdicts on these pairs, or on all candidates. Only the measures that they name are computed."""
    values = scorer.on_candidates(rule_set.measures) if pairs is None else scorer.on_pairs(rule_set.measures, pairs)
    pairs = scorer.candidates if pairs is None else pairs
    return Decisions(rule_set, pairs, first_rule(rule_set.rules, values, len(pairs)))


@dataclass(frozen=True, eq=False)
class Matches:
    pairs: Pairs
    rule: pl.Series
    """The deciding rule's id, or “label” where a person overruled the rules."""

    def pages(self, records: Records) -> Iterator[pl.DataFrame]:
        """`left_id,right_id,rule`, in the order of the files, a bounded number at a time."""
        left, right = records.in_file_order(self.pairs)
        order = np.argsort(records.rows[left].astype(np.int64) << 32 | records.rows[right])
        for page in slices(len(order), 100_000):
            yield records.id_frame(self.pairs[order[page]]).with_columns(rule=self.rule[order[page]])

    def frame(self, records: Records) -> pl.DataFrame:
        return pl.concat(self.pages(records))


def final_matches(decisions: Decisions, scorer: Scorer, labels: Labels = NO_LABELS) -> Matches:
    """The rules' matches, overruled by people's labels, and limited to as many partners as the rule set allows."""
    matched = np.flatnonzero(decisions.where("match"))
    matched = matched[labels.pairs[~labels.match].find(decisions.pairs[matched]) < 0]
    confirmed = labels.pairs[labels.match]
    added = confirmed[decisions.pairs[matched].find(confirmed) < 0]
    pairs = decisions.pairs[matched] + added
    rule = pl.concat([decisions.rule_ids[matched], pl.Series("rule", [BY_LABEL] * len(added), pl.String)])
    if decisions.rule_set.linkage == "many_to_many":
        return Matches(pairs, rule)
    keep = best_partners(pairs, strength(scorer, pairs), confirmed.find(pairs) >= 0, decisions.rule_set.linkage)
    return Matches(pairs[keep], rule.filter(keep))


def strength(scorer: Scorer, pairs: Pairs) -> Floats:
    return np.nan_to_num(scorer.on_pairs([STRENGTH], pairs)[STRENGTH.name])


def best_partners(pairs: Pairs, strengths: Floats, confirmed: Bools, linkage: Linkage) -> Bools:
    """Labelled matches all stay. Then the strongest come first, and ties go by the records' text."""
    limit_left, limit_right = linkage in ("many_to_one", "one_to_one"), linkage in ("one_to_many", "one_to_one")
    order = np.lexsort((pairs.b, pairs.a, -strengths, ~confirmed))
    taken: set[int] = set()
    keep = confirmed.copy()
    for place, a, b in zip(order.tolist(), pairs.a[order].tolist(), pairs.b[order].tolist(), strict=True):
        if keep[place] or not ((limit_left and a in taken) or (limit_right and b in taken)):
            keep[place] = True
            taken.update((a, b))
    return keep
