"""The records of any number of tables, lined up by attribute. Linking and deduplication share this one shape."""

from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np
import polars as pl

from engine.data.arrays import Ints
from engine.data.attribute import Attribute
from engine.data.batches import once
from engine.data.column import Column
from engine.data.excerpt import Embedder, Excerpt
from engine.data.fields import Field
from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.data.table import ReadOptions, Table
from engine.data.table_names import lasting_reading, table_names
from engine.errors import KatmatchError, quoted


@dataclass(frozen=True, eq=False)
class Records:
    """The tables follow each other. Each is sorted by content, so ids and row order break no tie."""

    tables: tuple[Table, ...]
    attributes: tuple[Attribute, ...]
    values: tuple[pl.Series, ...]
    """For each attribute, each record's text, or null. Placeholders are null too."""
    rows: Ints
    """Each record's row in its own table."""
    originals: Ints
    """For each record, the first of its table that is identical to it. Copies follow their original directly."""
    excerpt: Excerpt
    placeholders: dict[str, dict[str, int]]
    """By attribute, each value that counts as empty, with how many records hold it."""

    def with_embedder(self, embedder: Embedder) -> "Records":
        """The same records, sharing their words, with HIF's measures on offer."""
        return replace(self, excerpt=Excerpt(self.columns, lambda: (self.fields, self.whole), embedder))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def linking(self) -> bool:
        """Whether every pair has a left record of one table and a right one of another. Otherwise it has no sides."""
        return len(self.tables) == 2

    @once
    def layout(self) -> Layout:
        within = tuple(not (self.linking or table.options.no_duplicates) for table in self.tables)
        return Layout((0, *accumulate(map(len, self.tables))), within)

    @property
    def spans(self) -> tuple[slice, ...]:
        """Where each table's records stand."""
        return self.layout.spans

    @property
    def sides(self) -> tuple[slice, ...]:
        """Where a pair's left and its right record may stand."""
        return self.spans if self.linking else (slice(0, len(self)),) * 2

    @once
    def names(self) -> tuple[str, ...]:
        """What a clusters file calls each table."""
        return table_names(self.tables)

    @property
    def reading(self) -> tuple[ReadOptions, ...]:
        """How to read the tables' next exports."""
        return lasting_reading(self.tables)

    @once
    def ids(self) -> pl.Series:
        """Each record's id in its own table."""
        return pl.concat(
            [table.ids[self.rows[span]].alias("id") for table, span in zip(self.tables, self.spans, strict=True)]
        )

    @once
    def references(self) -> pl.Series:
        """What label and match files call each record: its id, or NAME:ID among three or more tables."""
        if len(self.tables) < 3:
            return self.ids
        named = [f"{name}:" + self.ids[span] for name, span in zip(self.names, self.spans, strict=True)]
        return pl.concat(named, rechunk=True).alias("id")

    def positions(self, side: int, references: pl.Series) -> Ints:
        """The records that a file means by these values of left_id (0) or right_id (1), or -1."""
        return _found(references, self.references, self.sides[side])

    def positions_in(self, table: int, ids: pl.Series) -> Ints:
        """The records that have these ids in this table, or -1."""
        return _found(ids, self.ids, self.spans[table])

    def locate(self, left_ids: pl.Series, right_ids: pl.Series, source: str) -> Pairs:
        """The pairs that these ids name. `source` is what an error calls the list."""
        found = self.positions(0, left_ids), self.positions(1, right_ids)
        for side, ids in enumerate((left_ids, right_ids)):
            unknown = ids.filter(found[side] < 0).fill_null("").unique(maintain_order=True)
            if len(unknown):
                examples = ", ".join(f"“{one}”" for one in unknown.head(5))
                raise KatmatchError(
                    f"{source} names {len(unknown):,} unknown id(s) in {('left_id', 'right_id')[side]}: {examples}. "
                    f"They must be {self._expected(side)}."
                )
        return Pairs.of(*found)

    def _expected(self, side: int) -> str:
        if len(self.tables) > 2:
            names = quoted(list(self.names), len(self.names))
            return f"NAME:ID, such as “{self.references[0]}”, and the tables' names are {names}"
        table = self.tables[-side]
        return f"{f'values of the column “{table.id_column}”' if table.id_column else 'row numbers'} in {table.name}"

    def random_pairs(self, count: int, rng: np.random.Generator) -> Pairs:
        pairs = Pairs.of(*(rng.integers(span.start, span.stop, count) for span in self.sides))
        return pairs[self.layout.allows(pairs)]

    @once
    def file_places(self) -> Ints:
        """Where each record stands if the files are laid end to end."""
        return self.rows + np.repeat(np.array(self.layout.bounds[:-1], np.int32), self.layout.sizes)

    def in_file_order(self, pairs: Pairs) -> tuple[Ints, Ints]:
        """Each pair's left and right record. The left one is that which comes first in the files."""
        swap = self.file_places[pairs.a] > self.file_places[pairs.b]
        return np.where(swap, pairs.b, pairs.a), np.where(swap, pairs.a, pairs.b)

    def id_frame(self, pairs: Pairs) -> pl.DataFrame:
        left, right = self.in_file_order(pairs)
        return pl.DataFrame({"left_id": self.references[left], "right_id": self.references[right]})

    @once
    def distinct(self) -> Ints:
        """The records that are no copy."""
        return np.flatnonzero(self.originals == np.arange(len(self))).astype(np.int32)

    def of_originals(self, pairs: Pairs) -> Pairs:
        """The pair that is decided in each one's stead. Within a group of copies, that is its first two."""
        if len(self.distinct) == len(self):
            return pairs
        a, b = self.originals[pairs.a], self.originals[pairs.b]
        return Pairs(a, b + ((a == b) & (pairs.a != pairs.b)))

    @property
    def columns(self) -> dict[str, Column]:
        return self.excerpt.columns

    def most_telling(self, count: int) -> list[Column]:
        """The columns that best tell records apart."""
        return sorted(self.columns.values(), key=lambda column: -column.information * column.filled)[:count]

    @property
    def fields(self) -> dict[str, Field]:
        return self.excerpt.fields

    @property
    def whole(self) -> Field:
        return self.excerpt.whole


def _found(wanted: pl.Series, ids: pl.Series, span: slice) -> Ints:
    known, wanted = ids[span].to_frame("id").with_row_index("at", span.start), wanted.cast(pl.String)
    known = known.filter(pl.col("id").is_in(wanted.implode()))  # Or the join would index every id, for each label.
    found = wanted.to_frame("id").join(known, on="id", how="left", maintain_order="left")
    return found["at"].cast(pl.Int32).fill_null(-1).to_numpy()
