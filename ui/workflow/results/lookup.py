"""Looks one typed record up in all of a project's tables. Nothing of it is stored, cached or logged."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from engine import pipeline
from engine.entities.lookup import RANKS, RUNNERS_UP, Finder
from engine.errors import ChoiceNeeded, KatmatchError
from engine.io.layout import Sheet
from engine.rules.document import RuleSet
from engine.rules.tree import Verdict
from engine.schema.sources import Source
from ui.workflow.memo import remembered
from ui.workflow.workspace import Workspace


@dataclass(frozen=True)
class Hit:
    record: int
    verdict: Verdict
    rule: str
    score: float


def look_up(workspace: Workspace, rule_set: RuleSet, typed: Mapping[str, str]) -> list[Hit]:
    """`typed` is by attribute. All records that match or go to review come first, and then the runners-up."""
    if not any(value.strip() for value in typed.values()):
        raise KatmatchError("Fill in at least one field.")
    records, hits = workspace.records, list[Hit]()
    source = Source("the form", Sheet(pl.DataFrame({name: [value] for name, value in typed.items()}), ()))
    for place, finder in enumerate(_finders(workspace, rule_set.changed(reading=records.reading, survivors=()))):
        try:
            (answer,) = finder.answers(finder.reader.read(source))
        except ChoiceNeeded as error:
            raise KatmatchError(
                "A date or an amount can be read in two ways. Write dates as 2024-01-31, and amounts as 1234.50."
            ) from error
        positions = records.positions_in(place, finder.records.ids[answer.records]).tolist()
        hits += map(Hit, positions, answer.verdicts, answer.rules, answer.scores.tolist())
    hits.sort(key=lambda hit: (RANKS[hit.verdict], -hit.score))
    return hits[: sum(hit.verdict != "no_match" for hit in hits) + RUNNERS_UP]


@remembered(1)
def _finders(workspace: Workspace, rule_set: RuleSet) -> list[Finder]:
    folder = workspace.project.subfolder("models")
    return [pipeline.finder_for(rule_set, table, place, folder) for place, table in enumerate(workspace.records.tables)]
