"""A prepared project in memory. The server keeps one copy for all its users."""

import hashlib
import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, TypeVar

from cachetools import LRUCache

from engine.blocking.candidates import settings_for
from engine.cleaning.records import line_up
from engine.data.arrays import Floats
from engine.data.batches import once
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.search_settings import CandidateSettings
from engine.hif import Hif, load_hif, with_hif
from engine.learning.pool import Pool, build_pool
from engine.measures.scorer import Scorer
from engine.rules.document import RuleSet, Weights
from engine.rules.evaluator import Decisions, decide
from engine.rules.files import find_weights
from store.project import Project
from ui.workflow.data.preparation import cache_file, load_pool
from ui.workflow.data.uploads import Setup, current_setup

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Workspace:
    project: Project
    setup: Setup
    pool: Pool
    _remembered: dict[str, "LRUCache[Hashable, Any]"] = field(default_factory=dict)
    _locks: dict[str, threading.RLock] = field(default_factory=dict)

    @property
    def scorer(self) -> Scorer:
        return self.pool.scorer

    @property
    def records(self) -> Records:
        return self.scorer.records

    @property
    def candidate_settings(self) -> CandidateSettings:
        return self.setup.candidates or settings_for(self.records)

    @once
    def digest(self) -> str:
        """Identifies these records and their candidates."""
        uploads = [upload.file for upload in (self.setup.left, self.setup.right) if upload]
        parts = (repr(uploads).encode(), self.records.rows.tobytes(), self.scorer.candidates.keys.tobytes())
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def remember(self, topic: str, key: Hashable, compute: Callable[[], T], most: int = 4) -> T:
        """Keeps the `most` latest results on a topic, and computes each once however many users ask."""
        with self._locks.setdefault(topic, threading.RLock()):
            cache = self._remembered.setdefault(topic, LRUCache(most))
            if key not in cache:
                cache[key] = compute()
            result: T = cache[key]
            return result

    def is_candidate(self, pair: Pairs) -> bool:
        candidates = self.scorer.candidates
        return bool(((candidates.a == pair.a[0]) & (candidates.b == pair.b[0])).any())

    def suits(self, rule_set: RuleSet) -> bool:
        """Whether the rules were made for these attributes and candidates."""
        ours = self.records.linking, self.records.attributes, self.candidate_settings
        return ours == (rule_set.task == "link", rule_set.attributes, rule_set.candidates)

    def scorer_for(self, rule_set: RuleSet) -> Scorer:
        return self.with_hif(rule_set.hif) if rule_set.hif else self.scorer

    def decisions(self, rule_set: RuleSet) -> Decisions:
        decided = self.remember("decisions", rule_set.digest, lambda: decide(rule_set, self.scorer_for(rule_set)), 6)
        return replace(decided, rule_set=rule_set)  # Versions that decide alike may differ in their shares.

    def values_on(self, rule_set: RuleSet, pairs: Pairs) -> dict[str, Floats]:
        """The rules' measures on a few pairs. They stay the same while a threshold moves."""
        key = tuple(rule_set.measures), rule_set.hif, pairs.keys.tobytes()
        return self.remember("values", key, lambda: self.scorer_for(rule_set).on_pairs(rule_set.measures, pairs), 8)

    def learning_pool(self, weights: Weights | None) -> Pool:
        """The pool, with the measures of this HIF model as well."""
        if weights is None:
            return self.pool
        scorer = self.with_hif(weights)
        return self.remember("hif pool", weights, lambda: build_pool(scorer), 1)

    def hif_model(self, weights: Weights) -> Hif:
        models = self.project.subfolder("models")
        return self.remember("hif model", weights, lambda: load_hif(find_weights(weights, models)), 2)

    def with_hif(self, weights: Weights) -> Scorer:
        return self.remember("hif", weights, lambda: with_hif(self.scorer, self.hif_model(weights)), 2)


_opening = threading.Lock()


def open_workspace(project: Project) -> Workspace | None:
    """None until the project's tables are confirmed and prepared."""
    setup = current_setup(project)
    if setup is None or not cache_file(project, setup).exists():
        return None
    with _opening, suppress(FileNotFoundError):  # The cache may be deleted at any moment.
        return _load(project, setup)
    return None


@lru_cache(maxsize=6)
def _load(project: Project, setup: Setup) -> Workspace:
    records = line_up(*setup.tables(project), setup.attributes)
    return Workspace(project, setup, load_pool(cache_file(project, setup), records))
