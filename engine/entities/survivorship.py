"""Which record's value survives in each column when a cluster's records are merged into one row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Ints, compacted
from engine.data.attribute import Attribute, Kind
from engine.data.batches import once
from engine.data.column import EMPTY
from engine.data.headers import column_named
from engine.data.records import Records
from engine.entities.cluster_ids import stable_hashes
from engine.entities.merged_columns import MergedColumn, merged_columns
from engine.errors import KatmatchError, quoted
from engine.io.values.dates import ISO_DATE
from engine.rules.document import Survivor
from engine.schema.attribute_values import joined

_NAMES: tuple[Kind, ...] = ("given_name", "surname")
_SHARED: tuple[Kind, ...] = (*_NAMES, "full_name", "organisation", "category", "text")
"""Kinds whose right spellings recur in other records, while a typo is rare."""
_WORDED: tuple[Kind, ...] = (*_SHARED, "address")
"""Kinds of which a longer value usually says more."""
_PHRASED: tuple[Kind, ...] = ("address", "full_name", "organisation")
"""Kinds whose whole values seldom recur, though their words do."""

Merit = Callable[[Ints], Ints | Bools]
"""Ranks some records within their clusters. The highest go on to the next merit."""


def usual_survivor(attribute: Attribute) -> Survivor:
    """Descriptions are seldom repeated, and are often cut off."""
    return Survivor(column=attribute.name, keep="longest" if attribute.is_prose else "commonest")


def unused_note(chosen: Sequence[Survivor], records: Records) -> str:
    """Empty unless a choice is for a column that no table has."""
    names = [list(records.columns), *(table.cells.columns for table in records.tables)]
    lacking = [one.column for one in chosen if not any(column_named(own, one.column) for own in names)]
    return f"The rules say how to merge columns that the tables lack: {quoted(lacking)}." * bool(lacking)


@dataclass(frozen=True, eq=False)
class Merger:
    """Serves any clusters of these records, and any choices."""

    records: Records

    @once
    def columns(self) -> dict[str, MergedColumn]:
        return {column.name: column for column in merged_columns(self.records)}

    def survivors(self, chosen: Sequence[Survivor]) -> list[Survivor]:
        """One for each column. Headers may be spelled otherwise than when the choices were made."""
        names = list(self.columns)
        respelled = (
            one.model_copy(update={"column": name, "by": one.by and (column_named(names, one.by) or one.by)})
            for one in chosen
            if (name := column_named(names, one.column))
        )
        by_column = {one.column: one for one in respelled}
        return [
            by_column.get(name) or usual_survivor(column.cleaned.attribute) for name, column in self.columns.items()
        ]

    def sources(self, survivor: Survivor, cluster: Ints, wanted: Ints) -> Ints:
        """For each `wanted` cluster, the record whose value survives, or -1 if none has one."""
        column, source = self.columns[survivor.column], np.full(len(cluster), -1)
        asked = np.zeros(len(cluster), bool)
        asked[wanted] = True
        left = np.flatnonzero(asked[cluster] & (column.cleaned.slots != EMPTY))
        for merit in self._merits(survivor, cluster):
            source[cluster[left]] = left
            clusters, places = compacted(cluster[left], len(cluster))
            rivalled = np.bincount(places)[places] > 1
            left, places = left[rivalled], places[rivalled]
            own, best = merit(left).astype(np.int64), np.full(len(clusters), np.iinfo(np.int64).min)
            np.maximum.at(best, places, own)
            left = left[own == best[places]]
        source[cluster[left]] = left
        return source[wanted]

    def values(self, name: str, sources: Ints) -> list[pl.Series]:
        """What these records hold, as it was written."""
        places = pl.Series(sources).replace(-1, None)
        return [written.alias("").gather(places).alias(written.name) for written in self.columns[name].written]

    def _merits(self, survivor: Survivor, cluster: Ints) -> Iterator[Merit]:
        """The choice itself, then the commonest value, and then the best of its spellings."""
        column, table_of = self.columns[survivor.column], self.records.layout.table_of
        cleaned, kind = column.cleaned, column.cleaned.attribute.kind

        def spelling(some: Ints) -> pl.Series:
            return joined([written[some] for written in column.written])

        def length(some: Ints) -> Ints:
            return spelling(some).str.strip_chars().str.len_chars().to_numpy()

        if survivor.keep == "longest":
            yield length
        elif survivor.keep == "newest":
            dates = self._dates(survivor)
            yield lambda some: _recency(dates[some])
        elif survivor.keep == "trusted":
            order = [*survivor.tables, *range(1, len(self.records.tables) + 1)]
            distrust = np.array([order.index(place + 1) for place in range(len(self.records.tables))])
            yield lambda some: -distrust[table_of(some)]
        if kind in _NAMES:  # An initial never beats a name.
            yield lambda some: (cleaned.lengths[cleaned.slots[some]] > 1) | cleaned.foreign[cleaned.slots[some]]
        yield lambda some: _votes(cluster[some], cleaned.slots[some])
        if kind in _SHARED:
            yield lambda some: cleaned.uses[cleaned.slots[some]]
        if kind in _PHRASED:
            yield lambda some: -column.lone_words[cleaned.slots[some]]
        if kind in _WORDED:
            yield lambda some: cleaned.lengths[cleaned.slots[some]]
        yield lambda some: _votes(cluster[some], spelling(some).hash().to_numpy())
        if kind in _WORDED:
            yield lambda some: spelling(some).str.contains(r"\p{Lu}\p{Ll}").to_numpy()
            yield lambda some: spelling(some).str.count_matches(r"[\p{L}--[a-zA-Z]]").to_numpy()
        yield lambda some: -table_of(some)
        yield length
        yield lambda some: stable_hashes(spelling(some))  # So that the order of the rows decides nothing.

    def _dates(self, survivor: Survivor) -> pl.Series:
        dated = [name for name, column in self.columns.items() if column.is_date]
        if survivor.by not in dated:
            raise KatmatchError(
                f"The rules keep the newest “{survivor.column}” by the dates in “{survivor.by}”, but the tables have "
                f"no such column of dates{f', only {quoted(dated)}' * bool(dated)}. Check the export, or choose again."
            )
        return self.columns[survivor.by].values


def _recency(dates: pl.Series) -> Ints:
    """A record without a date is the oldest."""
    return dates.set(~dates.str.contains(ISO_DATE).fill_null(True), None).rank("dense").fill_null(0).to_numpy()


def _votes(clusters: Ints, values: Ints) -> Ints:
    """How many of these records are in each one's cluster and have its value."""
    both = pl.DataFrame({"cluster": clusters, "value": values})
    return both.select(pl.len().over("cluster", "value")).to_series().to_numpy()
