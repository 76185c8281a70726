"""All that follows from the rules' decisions and people's labels. Each part is worked out when first wanted."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Floats, Ints
from engine.data.batches import once
from engine.data.labels import NO_LABELS, Labels
from engine.data.pairs import NO_PAIRS, Pairs
from engine.data.records import Records
from engine.entities.clusters import cluster_frame, find_clusters
from engine.entities.matches import Matches, final_matches, limits, strength
from engine.measures.scorer import Scorer
from engine.rules.document import Rule
from engine.rules.evaluator import Decisions, decide
from engine.rules.tree import Verdict


@dataclass(frozen=True, eq=False)
class Fate:
    verdict: Verdict
    """As it is delivered."""
    cause: Literal["rule", "label", "partners", "search"]
    """What had the last word: the rule, a label, the limit on partners, or a search that never found the pair."""
    rule: Rule
    """The rule that the pair meets, whether or not it had its way."""
    winners: Pairs = NO_PAIRS
    """The matches that have taken its records, under a limit on partners."""


@dataclass(frozen=True, eq=False)
class Outcome:
    decisions: Decisions
    scorer: Scorer
    labels: Labels = NO_LABELS

    @property
    def records(self) -> Records:
        return self.scorer.records

    @once
    def ruled(self) -> Decisions:
        """The pairs that the rules match, before labels and the limit on partners."""
        return self.decisions[np.flatnonzero(self.decisions.where("match"))]

    @once
    def matches(self) -> Matches:
        return final_matches(self.ruled, self.scorer, self.labels)

    @once
    def review(self) -> Matches:
        """The pairs that the rules leave to a person, and that nobody has labelled."""
        sent = self.decisions[np.flatnonzero(self.decisions.where("review"))]
        waiting = sent[np.flatnonzero(self.labels.pairs.find(sent.pairs) < 0)]
        return Matches(waiting.pairs, waiting.rule_ids)

    @once
    def alone(self) -> Bools:
        """For each record, whether it has no match."""
        alone, pairs = np.ones(len(self.records), bool), self.matches.pairs
        alone[pairs.a] = alone[pairs.b] = False
        return alone

    def fate(self, pair: Pairs) -> Fate:
        """What became of one pair, candidate or not. Whatever explains a pair asks this."""
        rule_set, matches = self.decisions.rule_set, self.matches.pairs
        rule = rule_set.rules[decide(rule_set, self.scorer, pair).rule[0]]
        verdict: Verdict = "match" if pair in matches else "review" if pair in self.review.pairs else "no_match"
        if verdict == rule.verdict:
            return Fate(verdict, "rule", rule)
        if pair in self.labels.pairs:
            return Fate(verdict, "label", rule)
        left, right = limits(rule_set.linkage)
        winners = matches[(matches.a == pair.a[0]) & left | (matches.b == pair.b[0]) & right]
        if rule.verdict == "match" and len(winners):
            return Fate(verdict, "partners", rule, winners)
        return Fate(verdict, "search", rule)

    @once
    def strengths(self) -> Floats:
        return strength(self.scorer, self.matches.pairs)

    @once
    def clusters(self) -> Ints:
        apart, together = self.labels.pairs[~self.labels.match], self.labels.pairs[self.labels.match]
        return find_clusters(
            self.scorer.records,
            self.matches.pairs,
            self.strengths,
            self.decisions.rule_set.clusters.support,
            apart,
            together,
        )

    @once
    def cluster_frame(self) -> pl.DataFrame:
        return cluster_frame(self.scorer.records, self.clusters)
