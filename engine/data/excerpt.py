"""Records as measures see them: split into words, and perhaps only a few of the tables' many."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack, vstack

from engine.data import tokens
from engine.data.arrays import Floats, Ints
from engine.data.batches import in_parallel, once, slices
from engine.data.column import Column
from engine.data.fields import Field, Statistics, Vocabulary

Embedder = Callable[[Ints], Floats]
"""From records' positions to their HIF embeddings, shaped (records, attributes, dimensions)."""


@dataclass(frozen=True, eq=False)
class Excerpt:
    columns: dict[str, Column]
    split: Callable[[], tuple[dict[str, Field], Field]]
    """Gives `fields` and `whole`, which rules on levels alone never need."""
    embedder: Embedder | None = None

    @once
    def _split(self) -> tuple[dict[str, Field], Field]:
        return self.split()

    @property
    def fields(self) -> dict[str, Field]:
        """Each attribute's words, by its name."""
        return self._split[0]

    @property
    def whole(self) -> Field:
        """All of each record's text as one value."""
        return self._split[1]

    def only(self, positions: Ints) -> "Excerpt":
        """These records alone. Their measures stay the same, and nothing is prepared for the other records."""

        def split() -> tuple[dict[str, Field], Field]:
            fields = {name: field.only(positions) for name, field in self.fields.items()}
            return fields, whole_field(list(fields.values()), self.whole.among or self.whole)

        columns = {name: column.only(positions) for name, column in self.columns.items()}
        embed = self.embedder
        return Excerpt(columns, split, (lambda places: embed(positions[places])) if embed else None)


def make_fields(values: Mapping[str, pl.Series]) -> dict[str, Field]:
    """A field for each attribute's texts, all over one vocabulary."""
    # The most varied columns take longest, so they start first, and the others fill the cores at the end.
    names = sorted(values, key=lambda name: -values[name].gather_every(len(values[name]) // 2000 + 1).n_unique())
    # Each new thread compiles its patterns again, which takes longer than splitting the few records of a look-up.
    each = in_parallel if len(values[names[0]]) > 1000 else map
    parts = dict(zip(names, each(lambda name: _split(values[name]), names), strict=True))
    words, places = tokens.numbered(pl.concat([part.words for part in parts.values()]))
    order = words.arg_sort().to_numpy()
    vocabulary, rank = Vocabulary(words[order].rechunk()), np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    columns = dict(
        zip(names, np.split(rank[places], np.cumsum([len(part.words) for part in parts.values()])), strict=False)
    )

    def field(part: _Split, own: Ints) -> Field:
        wording = tokens.listing(part.sizes, own[part.places], len(order))
        texts = part.texts  # The field keeps these alive, and not the whole part.
        return Field(part.slots, lambda: texts, (texts != "").to_numpy(), wording, vocabulary)

    return {name: field(parts[name], columns[name]) for name in values}


class _Split(NamedTuple):
    slots: Ints
    texts: pl.Series
    sizes: Ints
    """How many words each of the distinct `texts` has."""
    words: pl.Series
    places: Ints
    """All the texts' words end to end, as places among the distinct `words`."""


def _split(values: pl.Series) -> _Split:
    written, places = tokens.numbered(values.fill_null("").alias("text"))
    texts, slots = tokens.numbered(tokens.fold(written))
    found = tokens.words(texts)
    return _Split(slots[places], texts, found.list.len().to_numpy(), *tokens.numbered(found.explode().drop_nulls()))


def whole_field(fields: list[Field], among: Statistics | None = None) -> Field:
    """All of each record's text as one value."""

    def read() -> pl.Series:
        parts = [field.texts[field.slots] for field in fields]
        return pl.select(pl.concat_str(parts, separator=" ").str.strip_chars()).to_series()

    vocabulary, count = fields[0].vocabulary, len(fields[0].slots)
    width = len(vocabulary.words)

    def joined(rows: slice) -> csr_array:
        abreast = hstack([field.wording[field.slots[rows]] for field in fields], format="csr")
        return tokens.listing(np.diff(abreast.indptr), abreast.indices % max(width, 1), width)

    wording = vstack(in_parallel(joined, slices(count, 50_000)), format="csr")
    present = np.logical_or.reduce([field.present[field.slots] for field in fields])
    return Field(np.arange(count, dtype=np.int32), read, present, wording, vocabulary, among)
