"""One query beside its few candidates, as `Records` that measure just as the whole table would with the query in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from engine.data.arrays import Floats, Ints
from engine.data.batches import once
from engine.data.column import EMPTY, Column
from engine.data.excerpt import Excerpt, make_fields, whole_field
from engine.data.fields import Field, rarity
from engine.data.records import Records
from engine.data.table import Table
from engine.entities.queries import Queries


class Query(NamedTuple):
    queries: Queries
    row: int


@dataclass(frozen=True, eq=False)
class Shortlister:
    records: Records
    """Those of the one table that is searched."""
    place: int
    """That table's place among those of the rules."""
    side: int
    """The place of the table that a query would be in."""
    tables: int
    _counts: dict[Field, "_Counts"] = field(default_factory=dict)

    def position(self, members: Ints) -> int:
        """Where the query stands in a shortlist. The members stand before or after it, in their order."""
        return len(members) * (self.side > self.place)

    def shortlist(self, query: Query, members: Ints) -> Records:
        records, at = self.records, self.position(members)

        def with_query(theirs: pl.Series, own: pl.Series) -> pl.Series:
            return pl.concat([theirs[:at], own.slice(query.row, 1), theirs[at:]], rechunk=True)

        values = tuple(
            with_query(theirs[members], own) for theirs, own in zip(records.values, query.queries.values, strict=True)
        )
        # Identical records of one table count once.
        is_new = self.side != self.place or not _is_repeated(values, at)
        columns = {
            name: _column(column, members, _text(query.queries.columns[name], query.row), at, is_new)
            for name, column in records.columns.items()
        }

        def split() -> tuple[dict[str, Field], Field]:
            fields = make_fields(dict(zip(columns, values, strict=True)))
            whole = whole_field(list(fields.values()))
            places = _places(records.whole.vocabulary.words, whole.vocabulary.words)
            fields = {name: self._among(few, records.fields[name], at, places) for name, few in fields.items()}
            return fields, self._among(whole, records.whole, at, places)

        everyone = np.arange(len(members) + 1, dtype=np.int32)
        tables = self._tables(len(members))
        return Records(tables, records.attributes, values, everyone, everyone, Excerpt(columns, split), {})

    def _tables(self, members: int) -> tuple[Table, ...]:
        """Only their lengths are read."""
        sizes = (members * (place == self.place) + (place == self.side) for place in range(self.tables))
        (table,) = self.records.tables
        return tuple(replace(table, ids=table.ids.clear(size)) for size in sizes)

    def _among(self, few: Field, whole: Field, at: int, places: Ints) -> Field:
        counts = self._counts.get(whole) or self._counts.setdefault(whole, _Counts(whole))
        return replace(few, among=_Statistics(counts, few, at, places))


def _text(column: Column, record: int) -> str:
    text: str = column.texts[int(column.slots[record])]
    return text


def _is_repeated(values: Sequence[pl.Series], at: int) -> bool:
    return bool(np.logical_and.reduce([one.eq_missing(one.slice(at, 1)).to_numpy() for one in values]).sum() > 1)


def _column(whole: Column, members: Ints, text: str, at: int, is_new: bool) -> Column:
    few = whole.only(members)
    texts, uses, slot = few.texts, few.uses.copy(), few.texts.index_of(text)
    if slot is None:
        texts, uses, slot = pl.concat([texts, pl.Series([text])], rechunk=True), np.append(uses, 0), len(texts)
    uses[slot] += is_new and slot != EMPTY
    column = Column(whole.attribute, np.insert(few.slots, at, slot), texts, uses)
    vars(column)["information"] = whole.information
    return column


def _places(known: pl.Series, wanted: pl.Series) -> Ints:
    """Where each wanted item stands among the known ones, which are sorted, or -1."""
    if known.is_empty():
        return np.full(len(wanted), -1)
    at = known.search_sorted(wanted).to_numpy().astype(np.int64).clip(max=len(known) - 1)
    return np.where((known[at] == wanted).to_numpy(), at, -1)


@dataclass(frozen=True, eq=False)
class _Counts:
    """How many of the table's records hold each word and each letter group. A last 0 serves those that none does."""

    field: Field

    @once
    def words(self) -> Ints:
        return np.append(self.field.word_counts, 0)

    @once
    def letters(self) -> Ints:
        return np.append(self.field.letter_counts, 0)


@dataclass(frozen=True, eq=False)
class _Statistics:
    """Those of a field of the table and the query together, for the words of a shortlist."""

    counts: _Counts
    few: Field
    query: int
    places: Ints
    """Those of the shortlist's words in the table's vocabulary."""

    @property
    def population(self) -> int:
        return self.counts.field.population + 1

    @property
    def information(self) -> float:
        return self.counts.field.information

    @property
    def word_rarity(self) -> Floats:
        return rarity(self.counts.words[self.places] + self._own_words, self.population)

    @property
    def letter_rarity(self) -> Floats:
        spelling, groups = self.few.vocabulary.spelling
        places = _places(pl.Series(self.counts.field.vocabulary.spelling[1]), pl.Series(groups))
        return rarity(self.counts.letters[places] + self._own_words @ spelling, self.population)

    @once
    def _own_words(self) -> Ints:
        wording, slot = self.few.wording, self.few.slots[self.query]
        own = np.zeros(wording.shape[1], np.int32)
        own[wording.indices[wording.indptr[slot] : wording.indptr[slot + 1]]] = 1
        return own
