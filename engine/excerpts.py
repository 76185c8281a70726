"""Records as measures see them: split into words, and perhaps only a few of the tables' many."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack, vstack

from engine import text
from engine.arrays import Floats, Ints
from engine.batches import in_parallel, slices
from engine.fields import Field, Statistics, Vocabulary

Embedder = Callable[[Ints], Floats]
"""From records' positions to their HIF embeddings, shaped (records, attributes, dimensions)."""


@dataclass(frozen=True, eq=False)
class Excerpt:
    fields: dict[str, Field]
    whole: Field
    embedder: Embedder | None = None

    def only(self, positions: Ints) -> "Excerpt":
        """These records alone. Their measures stay the same, and nothing is prepared for the other records."""
        fields, embed = {name: field.only(positions) for name, field in self.fields.items()}, self.embedder
        whole = whole_field(list(fields.values()), self.whole.among or self.whole)
        return Excerpt(fields, whole, (lambda places: embed(positions[places])) if embed else None)


def make_fields(values: Mapping[str, pl.Series]) -> dict[str, Field]:
    """A field for each attribute's texts, all over one vocabulary."""
    parts = in_parallel(_split, values.values())
    words, places = text.numbered(pl.concat([words for *_, words in parts]))
    order = words.arg_sort().to_numpy()
    vocabulary, rank = Vocabulary(words[order].rechunk()), np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    columns = np.split(rank[places], np.cumsum([len(words) for *_, words in parts]))

    def field(slots: Ints, texts: pl.Series, sizes: Ints, own: Ints) -> Field:
        return Field(slots, lambda: texts, (texts != "").to_numpy(), text.listing(sizes, own, len(order)), vocabulary)

    return {name: field(*part[:3], own) for name, part, own in zip(values, parts, columns, strict=False)}


def _split(values: pl.Series) -> tuple[Ints, pl.Series, Ints, pl.Series]:
    """Each record's slot, the distinct texts, how many words each has, and the words end to end."""
    written, places = text.numbered(values.fill_null("").alias("text"))
    texts, slots = text.numbered(text.fold(written))
    found = text.words(texts)
    return slots[places], texts, found.list.len().to_numpy(), found.explode().drop_nulls()


def whole_field(fields: list[Field], among: Statistics | None = None) -> Field:
    """All of each record's text as one value."""

    def read() -> pl.Series:
        parts = [field.texts[field.slots] for field in fields]
        return pl.select(pl.concat_str(parts, separator=" ").str.strip_chars()).to_series()

    vocabulary, count = fields[0].vocabulary, len(fields[0].slots)
    width = len(vocabulary.words)

    def joined(rows: slice) -> csr_array:
        abreast = hstack([field.wording[field.slots[rows]] for field in fields], format="csr")
        return text.listing(np.diff(abreast.indptr), abreast.indices % max(width, 1), width)

    wording = vstack(in_parallel(joined, slices(count, 50_000)), format="csr")
    present = np.logical_or.reduce([field.present[field.slots] for field in fields])
    return Field(np.arange(count, dtype=np.int32), read, present, wording, vocabulary, among)
