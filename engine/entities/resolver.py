"""Puts before the rules every pair that they would match: it joins always rules, audits the search, and widens it."""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from engine.blocking.audit import Audit
from engine.blocking.candidates import Search, Searcher
from engine.blocking.keys import Blocks
from engine.data.arrays import Bools
from engine.data.pairs import Pairs
from engine.data.search_settings import Key
from engine.entities.clusters import components
from engine.errors import KatmatchError, quoted
from engine.measures.scorer import Scorer
from engine.rules.document import Rule, RuleSet
from engine.rules.equalities import join_key
from engine.rules.evaluator import Decisions, decide, first_rule
from engine.rules.tree import Step

_TOLERATED, _ROUNDS = 0.001, 2
"""The search is widened, at most twice, while it seems to miss more than this share of the matches."""
_MOST_TRIED, _MOST_JOINED = 30_000_000, 2_000_000
"""For one always rule: the pairs that are tried at most, and those that may meet it, besides ten for each record."""
_SHORT_LIST, _MOST_WITH_LIST = 200, 4_000_000
"""The records in a short list, and the pairs that it may form with the other table."""
_INCOMPLETE = (
    "Rule {} has too few conditions of the form “is the same” to be tried on every pair of tables this large. "
    "It was tried on the candidates, and the audit counts what they miss."
)

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Resolution:
    decisions: Decisions
    scorer: Scorer
    audit: Audit
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Resolver:
    """Serves any rules on some searched tables. What it keeps saves time, and changes no result."""

    searcher: Searcher
    search: Search
    scorer: Scorer
    """Of the search's own candidates."""
    _kept: "LRUCache[Hashable, Any]" = field(default_factory=lambda: LRUCache(12))
    _lock: threading.RLock = field(default_factory=threading.RLock)

    def resolve(self, rule_set: RuleSet) -> Resolution:
        always = tuple(rule for rule in rule_set.expert_rules if rule.verdict != "no_match")
        joins = {rule: self._remembered(rule.conditions, partial(self._joined, rule)) for rule in always}
        tried = self._tried_on_all(rule_set)
        found_pairs = [*joins.values(), self._remembered(("tried", tried), partial(self._every_match, tried))]
        keys = self._remembered(("keys", rule_set.keys), lambda: tuple(self.searcher.affordable(rule_set.keys)))
        search, scorer = self.search, self.scorer
        for round in range(_ROUNDS + 1):
            search, scorer = self._remembered(
                (keys, always, tried), partial(self._widened, search, scorer, keys, found_pairs)
            )
            decisions = decide(rule_set, scorer)
            missed, vital = self._missed(search, decisions)
            found = int(decisions.where("match").sum())
            if round == _ROUNDS or not (more := self._missing_keys(search, missed, vital, found)):
                break
            keys += more
        notes = tuple(_INCOMPLETE.format(rule.id) for rule, pairs in joins.items() if pairs is None)
        return Resolution(decisions, scorer, Audit.of(search.unreached, vital, found), notes)

    def keys_for(self, rule_set: RuleSet, matches: float) -> tuple[Key, ...]:
        """The further keys that rules with about so many matches need. This decides only the probes' pairs."""
        own = (join_key(rule, rule_set.attributes, typos=True) for rule in rule_set.rules if rule.verdict == "match")
        keys = tuple(key for key in dict.fromkeys(own) if key and self.searcher.is_cheap(key))
        search = self.searcher.widened(self.search, keys)
        missed = ~decide(rule_set, self.scorer, search.unreached.pairs).where("no_match")
        return keys + self._missing_keys(search, missed, missed & self.scorer.records.linking, matches)

    def _widened(
        self, search: Search, scorer: Scorer, keys: tuple[Key, ...], joins: Iterable[Pairs | None]
    ) -> tuple[Search, Scorer]:
        search = self.searcher.widened(search, keys)
        if joined := [pairs for pairs in joins if pairs is not None]:
            search = search.with_more(Pairs.joined(joined).unique())
        return search, scorer if len(search.candidates) == len(scorer.candidates) else scorer.with_more(
            search.candidates
        )

    def _missed(self, search: Search, decisions: Decisions) -> tuple[Bools, Bools]:
        """The unreached pairs that the rules want, and those of them that no other match brings into a cluster."""
        places, wanted = decisions.pairs.places(search.unreached.pairs), ~decisions.where("no_match")
        missed = wanted[places]
        if self.scorer.records.linking or not missed.any():
            return missed, missed
        wanted[places] = False
        group = components(decisions.pairs[wanted], len(self.scorer.records))
        return missed, missed & (group[search.unreached.pairs.a] != group[search.unreached.pairs.b])

    def _missing_keys(self, search: Search, missed: Bools, vital: Bools, found: float) -> tuple[Key, ...]:
        left = search.unreached
        if (left.weights - 1)[missed & ~left.held_out].sum() <= _TOLERATED * found:
            return ()
        memo = search.keys, missed.tobytes(), vital.tobytes()
        return self._remembered(memo, lambda: tuple(self.searcher.missing_keys(search, missed, vital)))

    def _tried_on_all(self, rule_set: RuleSet) -> tuple[Rule, ...]:
        """A short list, such as one of names to screen, is compared with all of the other table, if that is quick."""
        layout = self.scorer.records.layout
        if not self.scorer.records.linking or layout.sizes.min() > _SHORT_LIST or layout.possible > _MOST_WITH_LIST:
            return ()
        wanted = (rule for rule in rule_set.rules if rule.source == "tree" and rule.verdict != "no_match")
        return tuple(rule for rule in wanted if rule.steps and all(map(_is_quick, rule.steps)))

    def _every_match(self, rules: tuple[Rule, ...]) -> Pairs | None:
        return self._meeting(rules, self.searcher.blocks(()), _MOST_JOINED) if rules else None

    def _meeting(self, rules: Sequence[Rule], blocks: Blocks, most: int) -> Pairs | None:
        """None if they are more than `most`."""
        measures, met = [question.measure for rule in rules for question, _ in rule.steps], []
        for pairs in blocks.every_pair(1_000_000):
            met.append(pairs[first_rule(rules, self.scorer.on_demand(measures, pairs), len(pairs)) >= 0])
            if sum(map(len, met)) > most:
                return None
        return Pairs.joined(met)

    def _joined(self, rule: Rule) -> Pairs | None:
        """Every pair that meets an always rule, or None if too many would have to be tried."""
        records = self.scorer.records
        key = join_key(rule, records.attributes)
        blocks, most = self.searcher.blocks(key), _MOST_JOINED + 10 * len(records)
        if len(key) == len(rule.steps) and all(part.form == "same" for part in key) and blocks.counts.sum() > most:
            raise self._absurd(rule, key, blocks, f"{blocks.counts.sum():,}")
        if blocks.counts.sum() > _MOST_TRIED + most:
            return None
        if (met := self._meeting([rule], blocks, most)) is None:
            raise self._absurd(rule, key, blocks, f"over {most:,}")
        return met

    def _absurd(self, rule: Rule, key: Key, blocks: Blocks, count: str) -> KatmatchError:
        records, largest = self.scorer.records, np.argsort(-blocks.counts)[:3]
        columns = [records.values[list(records.columns).index(part.attribute)] for part in key]
        values = [
            " + ".join(str(column[int(at)]) for column in columns) for at in blocks.members[blocks.starts[largest]]
        ]
        sizes = ", ".join(f"{size:,}" for size in blocks.sizes[largest])
        where = f", most of them on {quoted(values)}, which {sizes} records have" * bool(key)
        return KatmatchError(
            f"Rule {rule.id} would join {count} pairs{where}. "
            "Add a condition to it, or mark stock values as placeholders."
        )

    def _remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._kept:
                self._kept[key] = compute()
            kept: T = self._kept[key]
            return kept


def _is_quick(step: Step) -> bool:
    measure = step[0].measure
    return measure.metric.unit in ("level", "points") and not measure.lead
