"""Precision, recall and F1 against known matches. Every benchmark and `katmatch evaluate` score through this."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from engine.data.arrays import Bools
from engine.errors import KatmatchError
from engine.io.cells import read_cells
from engine.io.label_files import answers, pick_columns

_IDS = ("left_id", "right_id")


@dataclass(frozen=True)
class Score:
    right: int
    found: int
    true: int

    @classmethod
    def of(cls, decided: Bools, truth: Bools) -> "Score":
        return cls(int(np.sum(decided & truth)), int(np.sum(decided)), int(np.sum(truth)))

    @property
    def precision(self) -> float:
        return self.right / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.true, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.found + self.true, 1)


def score_files(found: Path, truth: Path, one_table: bool | None = None) -> Score:
    """`found` lists matches, decided pairs or clusters. `truth` lists true matches, or labelled pairs."""
    cells, true_pairs = read_cells(found), _matching(read_cells(truth), truth.name)
    if {"table", "id", "cluster"} <= set(cells.columns):
        return score_clusters(cells, true_pairs)
    return score_pairs(_matching(cells, found.name), true_pairs, one_table)


def _matching(cells: pl.DataFrame, source: str) -> pl.DataFrame:
    pairs = pick_columns(cells, _IDS, source)
    if pairs.null_count().sum_horizontal().item():
        raise KatmatchError(f"{source} has a row with an empty left_id or right_id. Fill it in or remove it.")
    for column in ("match", "label"):
        if column in cells.columns:
            return pairs.filter(answers(cells[column], source).fill_null(False))
    return pairs


def score_pairs(found: pl.DataFrame, truth: pl.DataFrame, one_table: bool | None = None) -> Score:
    """Within one table a pair is the same either way round. Left unsaid, that is judged from the pairs themselves."""
    found, truth = found.select(_IDS).unique(), truth.select(_IDS).unique()
    if one_table is None:
        twins = (truth["left_id"] == truth["right_id"]).any() or (found["left_id"] == found["right_id"]).any()
        turned = len(found.join(truth, left_on=_IDS, right_on=_IDS[::-1]))
        named = all(ids.cast(pl.String).str.contains(":").all() for ids in truth)  # As among three or more tables.
        one_table = not twins and (named or turned > 0.02 * len(found))
    if one_table:
        found, truth = _unordered(found), _unordered(truth)
    return Score(len(found.join(truth, on=_IDS)), len(found), len(truth))


def score_clusters(clusters: pl.DataFrame, truth: pl.DataFrame) -> Score:
    """Scores the pairs inside the clusters. With two tables, those are the pairs of a left and a right record."""
    if not (sided := clusters["table"].is_in(["left", "right"]).all()):
        clusters = clusters.with_columns(id=pl.concat_str("table", "id", separator=":"))
    left, right = (clusters.filter(pl.col("table") == side) for side in ("left", "right"))
    if sided and len(right):
        sizes = left.group_by("cluster").agg(size=pl.len().cast(pl.Int64))
        found, truth = right.join(sizes, on="cluster")["size"].sum(), truth.select(_IDS).unique()
    else:
        left, right, truth = clusters, clusters, _unordered(truth)
        size = clusters["cluster"].unique_counts().cast(pl.Int64)
        found = (size * (size - 1) // 2).sum()
    inside = truth.join(left.select("id", "cluster"), left_on="left_id", right_on="id")
    inside = inside.join(right, left_on=["right_id", "cluster"], right_on=["id", "cluster"])
    return Score(len(inside), int(found), len(truth))


def _unordered(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.select(left_id=pl.min_horizontal(_IDS), right_id=pl.max_horizontal(_IDS)).unique()
