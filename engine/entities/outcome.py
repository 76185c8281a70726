"""All that follows from the rules' decisions and people's labels. Each part is worked out when first wanted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import polars as pl

from engine.blocking.audit import NOTHING_MISSED, Audit
from engine.data.arrays import Bools, Floats, Ints
from engine.data.batches import once
from engine.data.labels import NO_LABELS, Labels
from engine.data.pairs import NO_PAIRS, Pairs
from engine.data.records import Records
from engine.entities.cluster_ids import cluster_frame, derived_ids, marks_of, record_prints, record_tables
from engine.entities.clusters import Constraints, find_clusters
from engine.entities.copies import stand_ins, with_copies
from engine.entities.evidence import evidence
from engine.entities.matches import Matches, final_matches, seats_of, strength
from engine.measures.scorer import Scorer
from engine.rules.document import Rule
from engine.rules.evaluator import Decisions, decide, first_rule
from engine.rules.tree import Verdict


@dataclass(frozen=True, eq=False)
class Fate:
    verdict: Verdict
    """As it is delivered."""
    cause: Literal["rule", "label", "partners", "table", "search"]
    """What had the last word: the rule, a label, the limit on partners, a table that has no duplicates, or a search
    that never found the pair."""
    rule: Rule
    """The rule that the pair meets, whether or not it had its way."""
    winners: Pairs = NO_PAIRS
    """The matches that have taken its records, under a limit on partners."""


@dataclass(frozen=True, eq=False)
class Outcome:
    decisions: Decisions
    scorer: Scorer
    labels: Labels = NO_LABELS
    audit: Audit = NOTHING_MISSED
    notes: tuple[str, ...] = ()
    """What a reader of the matches should know."""

    @property
    def records(self) -> Records:
        return self.scorer.records

    @once
    def ruled(self) -> Decisions:
        """The pairs that the rules match, before labels and the limit on partners."""
        return with_copies(self.decisions[np.flatnonzero(self.decisions.where("match"))], self.records)

    @once
    def matches(self) -> Matches:
        return final_matches(self.ruled, self.scorer, self.labels)

    @once
    def review(self) -> Matches:
        """The pairs that the rules leave to a person, and that nobody has labelled."""
        sent = with_copies(self.decisions[np.flatnonzero(self.decisions.where("review"))], self.records)
        waiting = sent[np.flatnonzero(self.labels.pairs.find(sent.pairs) < 0)]
        return Matches(waiting.pairs, waiting.rule_ids)

    @once
    def alone(self) -> Bools:
        """For each record, whether it has no match."""
        alone, pairs = np.ones(len(self.records), bool), self.matches.pairs
        alone[pairs.a] = alone[pairs.b] = False
        return alone

    def pages(self, listed: Matches, explain: bool = False) -> Iterator[pl.DataFrame]:
        """The matches or the pairs for review as they are delivered, and if wanted with what their rules measured."""
        more = evidence(self.decisions.rule_set, self.scorer, listed.pairs, listed.rule) if explain else None
        return listed.pages(self.records, more)

    def fate(self, pair: Pairs) -> Fate:
        """What became of one pair, candidate or not. Whatever explains a pair asks this."""
        rule_set, matches = self.decisions.rule_set, self.matches.pairs
        rule = rule_set.rules[decide(rule_set, self.scorer, pair).rule[0]]
        verdict: Verdict = "match" if pair in matches else "review" if pair in self.review.pairs else "no_match"
        if not self.records.layout.allows(pair)[0]:
            return Fate(verdict, "table", rule)
        if verdict == rule.verdict:
            return Fate(verdict, "rule", rule)
        if pair in self.labels.pairs:
            return Fate(verdict, "label", rule)
        wanted, taken = (seats_of(some, self.records.layout, rule_set.limited) for some in (pair, matches))
        winners = matches[np.flatnonzero(np.isin(taken, wanted[wanted >= 0]).any(axis=0))]
        if rule.verdict == "match" and len(winners):
            return Fate(verdict, "partners", rule, winners)
        if rule.verdict == "match" and self.decisions.pairs.places(self.records.of_originals(pair))[0] >= 0:
            return Fate("match", "rule", rule)  # One of very many identical records, whose pairs are not all listed.
        return Fate(verdict, "search", rule)

    @once
    def strengths(self) -> Floats:
        return strength(self.decisions.rule_set, self.scorer, self.matches.pairs)

    @once
    def clusters(self) -> Ints:
        """Each record's cluster, named by its first member."""
        rule_set, records, matches = self.decisions.rule_set, self.records, self.matches.pairs
        seated = np.flatnonzero(seats_of(matches, records.layout, rule_set.limited).max(axis=0) >= 0)
        stand_in = stand_ins(records, self.labels.pairs + matches[seated])
        matched = np.zeros(len(records), bool)
        matched[matches.a] = matched[matches.b] = True
        links = Pairs.of(stand_in[matches.a], stand_in[matches.b]).unique()
        constraints = Constraints(
            rule_set.clusters.support,
            self.labels.pairs[~self.labels.match],
            self.labels.pairs[self.labels.match],
            self.forbidden if any(rule.verdict == "no_match" for rule in rule_set.expert_rules) else None,
            lambda pairs: decide(rule_set, self.scorer, pairs).where("match"),
            rule_set.clusters.least_score,
        )
        cluster = find_clusters(
            records.layout, links[links.a != links.b], partial(strength, rule_set, self.scorer), constraints
        )
        return np.where(matched, cluster[stand_in], np.arange(len(records)))

    def forbidden(self, pairs: Pairs) -> Bools:
        """Which of these pairs a never rule decides."""
        rule_set = self.decisions.rule_set
        never = np.array([*(rule.verdict == "no_match" for rule in rule_set.expert_rules), False])
        return never[first_rule(rule_set.expert_rules, self.scorer.on_demand(rule_set.measures, pairs), len(pairs))]

    @once
    def cluster_frame(self) -> pl.DataFrame:
        """With the ids of a run that has no previous clusters."""
        marks = marks_of(record_tables(self.records), record_prints(self.records))
        return cluster_frame(self.records, derived_ids(marks, self.clusters))
