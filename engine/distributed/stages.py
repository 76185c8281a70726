"""For each stage that is marked as splittable: how its input is cut into parts, and how their results are joined."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from inspect import unwrap
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar, cast

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from engine.blocking.keys import entries, entry_pairs, key_pairs
from engine.blocking.parts import Tokeniser
from engine.blocking.probes import token_counts, token_holders
from engine.cleaning.records import line_up, without_placeholders
from engine.cleaning.values import cleaned
from engine.data.arrays import Bools, Floats, Ints, compacted
from engine.data.attribute import Attribute, Kind
from engine.data.batches import slices
from engine.data.column import Column
from engine.data.excerpt import Excerpt
from engine.data.fields import Field
from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.search_settings import Key
from engine.data.stages import StandIns
from engine.data.table import Table
from engine.distributed.excerpts import ShelvedWords, columns_of, shelved_column
from engine.distributed.shelf import Shelf
from engine.distributed.workers import Workers
from engine.io.layout import Sheet
from engine.io.structured import parquet_sheet, read_parquet, reading_parquet, scan_parquet
from engine.measures import levels, quantities
from engine.measures.catalogue import Measure, parse_measure
from engine.measures.scorer import compare, compare_within

_WORDLESS = (levels.__name__, quantities.__name__)
"""The modules whose metrics read only columns."""
_LIGHT, _NARROW = 4, 8
"""A task that holds no words takes four times the rows, if it reads at most eight columns."""

R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class InParts:
    workers: Workers
    shelf: Shelf
    part_rows: int
    _shelved: dict[int, tuple[Any, Any]] = field(default_factory=dict)
    _lock: Lock = field(default_factory=Lock)

    @property
    def stand_ins(self) -> StandIns:
        stages = read_parquet, cleaned, line_up, token_counts, token_holders, key_pairs, compare
        return {stage: getattr(self, stage.__name__) for stage in stages}

    def read_parquet(self, name: str, files: list[Path], folder: Path) -> Sheet:
        """The limits on a table's size hold only for each piece."""
        with reading_parquet(name):
            scan = scan_parquet(files, folder)
            pieces = slices(scan.select(pl.len()).collect().item(), 10 * self.part_rows)
            sheets = [parquet_sheet(name, scan[rows]) for rows in pieces]
        return replace(sheets[0], cells=pl.concat((sheet.cells for sheet in sheets), rechunk=True))

    def cleaned(self, texts: pl.Series, kind: Kind) -> pl.Series:
        if len(texts) <= self.part_rows:
            return _here(cleaned)(texts, kind)
        parts = ((texts[rows], kind) for rows in slices(len(texts), self.part_rows))
        return pl.concat(self.workers.each(cleaned, parts), rechunk=True)

    def line_up(self, tables: Sequence[Table], attributes: Sequence[Attribute]) -> Records:
        """The text as it was written is seldom read again, so it waits on the shelf."""
        records, aside = _here(line_up)(tables, attributes), self.shelf.set_aside
        tables = tuple(
            replace(
                one,
                cells=pl.DataFrame(map(aside, one.cells)),
                values=pl.DataFrame(map(aside, one.values)),
                ids=aside(one.ids),
            )
            for one in tables
        )
        values, excerpt = without_placeholders(
            list(records.columns.values()), list(map(aside, records.values)), [np.zeros(0, int)] * len(attributes)
        )
        return replace(records, tables=tables, values=values, excerpt=excerpt)

    def token_counts(self, tokeniser: Tokeniser, among: Bools, *rest: Any) -> list[Ints]:
        parts = self._by_records(token_counts, tokeniser, among, rest)
        totals = next(parts)
        for counts in parts:
            totals = list(map(np.add, totals, counts))
        return totals

    def token_holders(self, tokeniser: Tokeniser, among: Bools, *rest: Any) -> csr_array:
        return csr_array(hstack(list(self._by_records(token_holders, tokeniser, among, rest)), format="csr"))

    def key_pairs(self, tokeniser: Tokeniser, key: Key, layout: Layout, further: Column) -> Pairs:
        """Dask brings together the entries of each token."""
        produce = partial(_entries, self._columns(tokeniser.columns), key, layout)
        consume = partial(_pair_keys, layout, shelved_column(self._put, further))
        runs = self._runs(len(layout))
        found = self.workers.shuffled(
            produce, [runs[some] for some in slices(len(runs), _LIGHT)], len(layout).bit_length(), consume
        )
        return Pairs.joined(list(map(Pairs.from_keys, found)))

    def compare(self, records: Records, measures: Sequence[Measure], pairs: Pairs) -> Floats:
        """A few pairs are not worth a task, and a HIF model stays where it was loaded."""
        plain = [one for measure in measures for one in [row.measure for row in measure.table] or [measure]]
        if not measures or len(pairs) < self.part_rows // 10 or any(one.metric.needs_hif for one in plain):
            return _here(compare)(records, measures, pairs)
        words, size = None, _LIGHT * self.part_rows * _NARROW // max(len(plain), _NARROW)
        if worded := [one for one in plain if one.metric.compute.__module__ not in _WORDLESS]:
            weighed = {name for one in worded for name in one.attributes}
            words, size = ShelvedWords.of(self._put, records.excerpt, weighed), self.part_rows // 2
        task = partial(_compare, self._columns(records.columns), words, len(records), [one.name for one in measures])
        values, batches = np.empty((len(measures), len(pairs)), np.float32), slices(len(pairs), size)
        for some, own in zip(batches, self.workers.each(task, ((pairs[some],) for some in batches)), strict=True):
            values[:, some] = own
        return values

    def _by_records(self, stage: Callable[..., R], tokeniser: Tokeniser, among: Bools, rest: Any) -> Iterator[R]:
        task = partial(_on_tokens, stage, self._columns(tokeniser.columns), rest)
        return self.workers.each(task, ((rows, among[rows.start : rows.stop]) for rows in self._runs(len(among))))

    def _runs(self, count: int) -> list[range]:
        return [range(count)[rows] for rows in slices(count, self.part_rows)]

    def _columns(self, columns: Mapping[str, Column]) -> dict[str, Column]:
        return {name: shelved_column(self._put, column) for name, column in columns.items()}

    def _put(self, rows: Any) -> Any:
        """Each array is shelved once. It is kept, so that no other takes its id."""
        with self._lock:
            if id(rows) not in self._shelved:
                self._shelved[id(rows)] = rows, self.shelf.put(rows)
            return self._shelved[id(rows)][1]


def _here(stage: Callable[..., R]) -> Callable[..., R]:
    return cast(Callable[..., R], unwrap(stage))


def _on_tokens(stage: Callable[..., R], columns: Mapping[str, Column], rest: Any, rows: range, among: Bools) -> R:
    return stage(Tokeniser(columns_of(columns, np.arange(rows.start, rows.stop))), among, *rest)


def _entries(columns: Mapping[str, Column], key: Key, layout: Layout, runs: list[range]) -> Ints:
    def of(rows: range) -> Ints:
        return (
            entries(Tokeniser(columns_of(columns, np.arange(rows.start, rows.stop))), key, np.arange(len(rows)), layout)
            + rows.start
        )

    return np.concatenate(list(map(of, runs)))


def _pair_keys(layout: Layout, further: Column, found: Ints) -> Ints:
    return entry_pairs(found, layout, further).unique().keys


def _compare(
    columns: Mapping[str, Column], words: ShelvedWords | None, count: int, names: list[str], pairs: Pairs
) -> Floats:
    involved, places = compacted(np.concatenate([pairs.a, pairs.b]), count)

    def split() -> tuple[dict[str, Field], Field]:
        assert words, "A metric of a _WORDLESS module reads words."
        return words.split(involved)

    excerpt = Excerpt(columns_of(columns, involved), split)
    return compare_within(excerpt, [parse_measure(name) for name in names], Pairs(*np.split(places, 2)))
