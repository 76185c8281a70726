"""The paper's setting: train on a share of the published pairs, and test on the rest of their first 80%."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.sets import read_set
from engine.cleaning.records import line_up
from engine.data.arrays import Bools
from engine.data.labels import Labels
from engine.data.records import Records
from engine.data.table import Table
from engine.hif import Hif, Settings, hif_bytes, load_hif, train_hif
from engine.io.label_files import read_columns
from engine.learning.pool import Pool
from engine.pipeline import Prepared, search
from engine.schema.column_pairing import pair_columns

SETS = {
    "itunes-amazon": 0.1,
    "dblp-acm": 0.01,
    "dblp-scholar": 0.01,
    "itunes-amazon-dirty": 0.1,
    "dblp-acm-dirty": 0.01,
    "dblp-scholar-dirty": 0.01,
}
"""Each with the share of its pairs that the paper trains on."""

PAPER_FLOORS = dict(zip(SETS, (96, 97.5, 90, 89, 97.5, 88.5), strict=True))


@dataclass(frozen=True, eq=False)
class Task:
    folder: Path
    models: Path
    """Where trained HIF models are kept, so that each is trained once."""
    dropped: float = 0
    """The share of values that are emptied at random."""
    pools: dict[object, tuple[Prepared, Pool]] = field(default_factory=dict)

    @cached_property
    def records(self) -> Records:
        rng = np.random.default_rng(0)
        tables = read_set(str(self.folder))
        thinned = [_thinned(table, self.dropped, rng) for table in tables] if self.dropped else tables
        return line_up(thinned, pair_columns(tables))

    @cached_property
    def prepared(self) -> Prepared:
        return search(self.records)

    @cached_property
    def published(self) -> Labels:
        frame = read_columns(self.folder / "pairs.csv", ("left_id", "right_id", "label"))
        pairs = self.records.locate(frame["left_id"], frame["right_id"], "pairs.csv")
        return Labels(pairs, (frame["label"] == "1").to_numpy())

    def draws(self, share: float, count: int) -> Iterator[tuple[Labels, Labels]]:
        """Training and test pairs. The first draw is in file order, as in the paper."""
        labels = self.published
        usable, size = int(0.8 * len(labels)), int(share * len(labels))
        for draw in range(count):
            order = np.random.default_rng(draw).permutation(usable) if draw else np.arange(usable)
            training, test = (Labels(labels.pairs[part], labels.match[part]) for part in (order[:size], order[size:]))
            yield training, test

    def hif(self, kind: str, settings: Settings) -> Hif:
        if not self._path(kind).exists():
            self.train(kind, settings)
        return load_hif(self._path(kind))

    def train(self, kind: str, settings: Settings) -> float:
        """Seconds from records to a saved model, the search for candidates included."""
        self.models.mkdir(parents=True, exist_ok=True)
        records, start = replace(self.records), time.perf_counter()
        self._path(kind).write_bytes(hif_bytes(train_hif(records, settings=settings)))
        return time.perf_counter() - start

    def _path(self, kind: str) -> Path:
        return self.models / f"{self.folder.name}-{kind}-{self.dropped:.1f}.safetensors"


def f1(predicted: Bools, truth: Bools) -> float:
    return float(200 * (predicted & truth).sum() / max(predicted.sum() + truth.sum(), 1))


def _thinned(table: Table, share: float, rng: np.random.Generator) -> Table:
    kept = [pl.when(pl.Series(rng.random(len(table)) >= share)).then(column) for column in table.values]
    return replace(table, values=table.values.select(kept))
