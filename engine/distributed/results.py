"""What a run has found, read from the shelf a page at a time, in the order of the files."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.data.arrays import Floats, Ints
from engine.data.batches import once
from engine.data.pairs import Pairs
from engine.distributed.job import Job
from engine.entities.clusters import cluster_frame, find_clusters
from engine.entities.matches import STRENGTH, best_partners

_COLUMNS = ("left_id", "right_id", "rule")


@dataclass(frozen=True, eq=False)
class Results:
    """Limiting partners and clustering weigh all matches against each other, so they run in the caller's process."""

    job: Job
    rows_in_page: int
    counts: list[int]
    """How many candidates each rule decides."""
    lonely: int
    """How many records have no candidate."""

    def matches(self) -> Iterator[pl.DataFrame]:
        if self.job.rule_set.linkage == "many_to_many":
            return (page.select(_COLUMNS) for page in self._pages("match"))
        return iter([self._all_matches.select(_COLUMNS)])

    def review(self) -> Iterator[pl.DataFrame]:
        return (page.select(_COLUMNS) for page in self._pages("review"))

    def clusters(self) -> pl.DataFrame:
        job = self.job
        named = pl.concat(job.shelf.get("records", [part]).select("id", "row") for part in job.parts)
        roster = _Roster(job.left_count, job.linking, named["row"].to_numpy(), named["id"])
        return cluster_frame(
            roster, find_clusters(roster, *_links(self._all_matches.sort("key")), job.rule_set.clusters.support)
        )

    @once
    def _all_matches(self) -> pl.DataFrame:
        matches, linkage = pl.concat(self._pages("match")), self.job.rule_set.linkage
        if linkage == "many_to_many":
            return matches
        return matches.filter(best_partners(*_links(matches), np.zeros(len(matches), bool), linkage))

    def _pages(self, verdict: str) -> Iterator[pl.DataFrame]:
        if not self.job.batches:
            yield pl.DataFrame(schema=dict.fromkeys(_COLUMNS, pl.String) | {"key": pl.Int64, STRENGTH.name: pl.Float32})
            return
        for page in range(-(-self.job.left_count // self.rows_in_page)):
            yield self.job.shelf.get(verdict, self.job.batches, page).sort("left_row", "right_row")


def _links(matches: pl.DataFrame) -> tuple[Pairs, Floats]:
    return Pairs.from_keys(matches["key"].to_numpy()), np.nan_to_num(matches[STRENGTH.name].to_numpy())


@dataclass(frozen=True, eq=False)
class _Roster:
    left_count: int
    linking: bool
    rows: Ints
    ids: pl.Series

    def __len__(self) -> int:
        return len(self.rows)
