"""The records of one table or two, lined up by attribute. Linking and deduplication share this one shape."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from engine import text
from engine.arrays import Floats, Ints
from engine.attributes import Attribute, attribute_values
from engine.batches import in_parallel, once
from engine.errors import KatmatchError
from engine.fields import Field, Vocabulary
from engine.pairs import Pairs
from engine.tables import Table

Embedder = Callable[[Ints], Floats]
"""From records' positions to their HIF embeddings, shaped (records, attributes, dimensions)."""


@dataclass(frozen=True, eq=False)
class Records:
    """The left table's records come first. Each table is sorted by content, so ids and row order break no tie."""

    tables: tuple[Table, ...]
    attributes: tuple[Attribute, ...]
    values: tuple[pl.Series, ...]
    """For each attribute, each record's cleaned text, or null."""
    rows: Ints
    """Each record's row in its own table."""
    embedder: Embedder | None = None

    def with_embedder(self, embedder: Embedder) -> "Records":
        """The same records, sharing their words, with HIF's measures on offer."""
        records = replace(self, embedder=embedder)
        vars(records).update(fields=self.fields, whole=self.whole)
        return records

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
        places = pl.int_range(span.start, span.stop, eager=True)
        return ids.cast(pl.String).replace_strict(self.ids[span], places, default=-1, return_dtype=pl.Int32).to_numpy()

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

    def in_file_order(self, pairs: Pairs) -> tuple[Ints, Ints]:
        """Each pair's left and right record. In one table, the left one is that which comes first in the file."""
        swap = (self.rows[pairs.a] > self.rows[pairs.b]) & (not self.linking)
        return np.where(swap, pairs.b, pairs.a), np.where(swap, pairs.a, pairs.b)

    def id_frame(self, pairs: Pairs) -> pl.DataFrame:
        left, right = self.in_file_order(pairs)
        return pl.DataFrame({"left_id": self.ids[left], "right_id": self.ids[right]})

    @once
    def fields(self) -> dict[str, Field]:
        """Each attribute's distinct values, by its name."""
        distinct = in_parallel(_distinct, self.values)
        words = pl.concat([found.explode() for _, _, found in distinct]).drop_nulls().unique().sort()
        vocabulary, numbering = Vocabulary(words), pl.Enum(words)

        def field(slots: Ints, texts: pl.Series, found: pl.Series) -> Field:
            columns = found.explode().drop_nulls().cast(numbering).to_physical().to_numpy()
            return Field(slots, texts, text.membership(found.list.len().to_numpy(), columns, len(words)), vocabulary)

        return {attribute.name: field(*parts) for attribute, parts in zip(self.attributes, distinct, strict=True)}

    @once
    def whole(self) -> Field:
        """All of each record's text as one value."""
        fields = list(self.fields.values())
        terms: csr_array = sum((field.terms[field.slots] for field in fields[1:]), fields[0].terms[fields[0].slots])
        parts = [field.texts[field.slots] for field in fields]
        texts = pl.select(pl.concat_str(parts, separator=" ").str.strip_chars()).to_series()
        return Field(np.arange(len(self)), texts, terms, fields[0].vocabulary)


def line_up(left: Table, right: Table | None, attributes: Sequence[Attribute]) -> Records:
    """The records of these tables, with each attribute's text."""
    sides = []
    for table, side in [(left, "left"), *([(right, "right")] if right else [])]:
        columns = {str(i): attribute_values(table, getattr(one, side), one.type) for i, one in enumerate(attributes)}
        sides.append(pl.DataFrame(columns).with_row_index("row").sort(list(columns), maintain_order=True))
    both = pl.concat(sides, rechunk=True)
    tables = (left, right) if right else (left,)
    return Records(tables, tuple(attributes), tuple(both.drop("row").iter_columns()), both["row"].to_numpy())


def _distinct(values: pl.Series) -> tuple[Ints, pl.Series, pl.Series]:
    folded = text.fold(values.fill_null("").alias("text"))
    texts = folded.unique(maintain_order=True)
    return folded.cast(pl.Enum(texts)).to_physical().to_numpy().astype(np.int32), texts, text.words(texts)
