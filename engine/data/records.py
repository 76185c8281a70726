"""The records of one table or two, lined up by attribute. Linking and deduplication share this one shape."""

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
from engine.data.table import Table
from engine.errors import KatmatchError


@dataclass(frozen=True, eq=False)
class Records:
    """The left table's records come first. Each table is sorted by content, so ids and row order break no tie."""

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
        return len(self.tables) == 2

    @property
    def left_count(self) -> int:
        return len(self.tables[0])

    @property
    def spans(self) -> tuple[slice, slice]:
        """Where the left and the right records stand. With one table, both are all of it."""
        return slice(0, self.left_count), slice(self.left_count if self.linking else 0, len(self))

    @once
    def ids(self) -> pl.Series:
        return pl.concat(
            [table.ids[self.rows[span]].alias("id") for table, span in zip(self.tables, self.spans, strict=False)]
        )

    def positions(self, side: int, ids: pl.Series) -> Ints:
        """The records that have these ids in the left (0) or right (1) table, or -1."""
        span = self.spans[side]
        known = self.ids[span].to_frame("id").with_row_index("at", span.start)
        wanted = ids.cast(pl.String)
        known = known.filter(pl.col("id").is_in(wanted.implode()))  # Or the join would index every id, for each label.
        found = wanted.to_frame("id").join(known, on="id", how="left", maintain_order="left")
        return found["at"].cast(pl.Int32).fill_null(-1).to_numpy()

    def locate(self, left_ids: pl.Series, right_ids: pl.Series, source: str) -> Pairs:
        """The pairs that these ids name. `source` is what an error calls the list."""
        found = self.positions(0, left_ids), self.positions(1, right_ids)
        for side, ids in enumerate((left_ids, right_ids)):
            unknown = ids.filter(found[side] < 0).fill_null("").unique(maintain_order=True)
            if len(unknown):
                examples = ", ".join(f"“{one}”" for one in unknown.head(5))
                table = self.tables[-side]
                raise KatmatchError(
                    f"{source} names {len(unknown):,} unknown id(s) in {('left_id', 'right_id')[side]}: {examples}. "
                    f"They must be {f'values of the column “{table.id_column}”' if table.id_column else 'row numbers'}"
                    f" in {table.name}."
                )
        return Pairs.of(*found)

    def random_pairs(self, count: int, rng: np.random.Generator) -> Pairs:
        a, b = (rng.integers(span.start, span.stop, count) for span in self.spans)
        return Pairs.of(a, b)[a != b]

    def in_file_order(self, pairs: Pairs) -> tuple[Ints, Ints]:
        return in_file_order(pairs, self.rows, self.linking)

    def id_frame(self, pairs: Pairs) -> pl.DataFrame:
        left, right = self.in_file_order(pairs)
        return pl.DataFrame({"left_id": self.ids[left], "right_id": self.ids[right]})

    @property
    def layout(self) -> Layout:
        return Layout((0, *accumulate(map(len, self.tables))), (not self.linking,) * len(self.tables))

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


def in_file_order(pairs: Pairs, rows: Ints, linking: bool) -> tuple[Ints, Ints]:
    """Each pair's left and right record. In one table, the left one is that which comes first in the file."""
    swap = (rows[pairs.a] > rows[pairs.b]) & (not linking)
    return np.where(swap, pairs.b, pairs.a), np.where(swap, pairs.a, pairs.b)
