"""A prepared project in memory. The server keeps one copy for all its users."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from engine import pipeline
from engine.data.arrays import Floats
from engine.data.batches import once
from engine.data.labels import NO_LABELS, Labels
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.entities.outcome import Outcome
from engine.hif import Hif, load_hif
from engine.learning.pool import Pool
from engine.measures.scorer import Scorer
from engine.pipeline import Meanings, Prepared
from engine.rules.document import RuleSet, Weights
from engine.rules.evaluator import Decisions
from engine.rules.files import find_weights
from store.project import Project
from ui.workflow.data.preparation import cache_file, load_prepared
from ui.workflow.data.uploads import Setup, current_setup
from ui.workflow.memo import remembered


@dataclass(frozen=True, eq=False)
class Workspace:
    project: Project
    setup: Setup
    prepared: Prepared
    pool: Pool

    @property
    def records(self) -> Records:
        return self.prepared.records

    @property
    def candidates(self) -> Pairs:
        return self.prepared.candidates

    @once
    def digest(self) -> str:
        """Identifies these records and their candidates."""
        uploads = [upload.file for upload in self.setup.uploads]
        parts = (repr(uploads).encode(), self.records.rows.tobytes(), self.candidates.keys.tobytes())
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def suits(self, rule_set: RuleSet) -> bool:
        """Whether the rules were made for these attributes, candidates and marks of “no duplicates”."""
        ours = len(self.records.tables), self.records.attributes, self.prepared.settings
        marks = zip(self.records.reading, rule_set.reading, strict=False)
        return ours == (rule_set.table_count, rule_set.attributes, rule_set.candidates) and all(
            one.no_duplicates == other.no_duplicates for one, other in marks
        )

    def prepared_for(self, rule_set: RuleSet) -> Prepared:
        return self.with_hif(rule_set.hif) if rule_set.hif else self.prepared

    def scorer_for(self, rule_set: RuleSet) -> Scorer:
        """That of the rules' own candidates."""
        return self.outcome(rule_set, NO_LABELS).scorer

    def decisions(self, rule_set: RuleSet) -> Decisions:
        """The rules' own verdicts, before labels and the limit on partners."""
        return replace(self.outcome(rule_set, NO_LABELS).decisions, rule_set=rule_set)

    @remembered(8)
    def outcome(self, rule_set: RuleSet, labels: Labels) -> Outcome:
        if rule_set.survivors:  # They decide no pair, so a change to them costs nothing here.
            return self.outcome(rule_set.changed(survivors=()), labels)
        if len(labels):
            return replace(self.outcome(rule_set, NO_LABELS), labels=labels)
        return pipeline.resolve(rule_set, self.prepared_for(rule_set))

    def values_on(self, rule_set: RuleSet, pairs: Pairs) -> dict[str, Floats]:
        """The rules' measures on a few pairs."""
        return self.scorer_for(rule_set).on_pairs(rule_set.measures, pairs)

    @remembered(1)
    def meanings(self, weights: Weights) -> Meanings:
        return Meanings(weights, self.with_hif(weights))

    @remembered(2)
    def hif_model(self, weights: Weights) -> Hif:
        return load_hif(find_weights(weights, self.project.subfolder("models")))

    @remembered(2)
    def with_hif(self, weights: Weights) -> Prepared:
        return self.prepared.with_hif(self.hif_model(weights))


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
    return Workspace(project, setup, *load_prepared(project, setup))
