"""One attribute's distinct values, or the whole records, in the forms that measures compare."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from engine import text
from engine.arrays import Bools, Floats, Ints, Strings
from engine.batches import in_parallel, once, slices


@dataclass(frozen=True, eq=False)
class Bag:
    """The terms (words or letter groups) of each value, and how rare each term is."""

    terms: csr_array
    rarity: Floats

    @once
    def sizes(self) -> Ints:
        return np.diff(self.terms.indptr)

    @once
    def totals(self) -> Floats:
        return self.terms @ self.rarity

    @once
    def lengths(self) -> Floats:
        return np.sqrt(self.terms @ self.rarity**2)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Every word of the tables, sorted."""

    words: pl.Series

    @once
    def letter_groups(self) -> csr_array:
        return text.letter_groups(self.words)[0]

    @once
    def strings(self) -> Strings:
        return self.words.to_numpy()

    @once
    def is_code(self) -> Bools:
        return text.is_code(self.words).to_numpy()

    @once
    def has_digit(self) -> Floats:
        return self.words.str.contains(r"\d").to_numpy().astype(np.float32)


@dataclass(frozen=True, eq=False)
class Field:
    slots: Ints
    """For each record, its value's place in `texts`."""
    texts: pl.Series
    """Folded values. A missing value is the empty text."""
    terms: csr_array
    """Which words of the vocabulary each value has."""
    vocabulary: Vocabulary

    @once
    def present(self) -> Bools:
        return (self.texts != "").to_numpy()

    @once
    def uses(self) -> Floats:
        """How many records hold each value."""
        return np.bincount(self.slots, minlength=len(self.texts)).astype(np.float64)

    @once
    def word_counts(self) -> Floats:
        """How many records hold each word here."""
        return self.uses @ self.terms

    @once
    def words(self) -> Bag:
        return Bag(self.terms, self._rarity(self.word_counts))

    @once
    def letters(self) -> Bag:
        groups = self.vocabulary.letter_groups

        def spell(rows: slice) -> csr_array:
            product = self.terms[rows] @ groups
            product.sort_indices()
            return product

        terms = vstack(in_parallel(spell, slices(len(self.texts), 20_000)), format="csr")
        return Bag(terms, self._rarity(self.word_counts @ groups))

    @once
    def strings(self) -> Strings:
        return self.texts.to_numpy()

    @once
    def filled(self) -> float:
        return float(self.present[self.slots].mean())

    @once
    def information(self) -> float:
        """The entropy of the values that are present: how much it says when two records agree here."""
        shares = self.uses[self.present] / max(self.uses[self.present].sum(), 1)
        return float(-(shares * np.log(shares)).sum())

    @once
    def rarest_codes(self) -> Ints:
        """For each value, the word that is its rarest code (on a tie the longest), or -1."""
        codes = np.flatnonzero(self.vocabulary.is_code)
        lengths = self.vocabulary.words[codes].str.len_chars().to_numpy()
        ranked = codes[np.lexsort((lengths, self.words.rarity[codes]))]
        rank = np.full(self.terms.shape[1], -1)
        rank[ranked] = np.arange(len(ranked))
        best = np.full(len(self.texts), -1)
        np.maximum.at(best, np.repeat(np.arange(len(best)), self.words.sizes), rank[self.terms.indices])
        return np.append(ranked, -1)[best]

    @once
    def openings(self) -> csr_array:
        """Like `terms`, for each value's first four words."""
        first, words = text.words(self.texts).list.head(4), self.vocabulary.words
        columns = first.explode().drop_nulls().cast(pl.Enum(words)).to_physical().to_numpy()
        return text.membership(first.list.len().to_numpy(), columns, len(words))

    @once
    def squashed(self) -> pl.Series:
        return text.squash(self.texts)

    @once
    def numbers(self) -> Floats:
        numbers = self.texts.cast(pl.Float64, strict=False).to_numpy()
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @once
    def days(self) -> Floats:
        dates = self.texts.str.head(10).str.to_date("%Y-%m-%d", strict=False)
        return dates.cast(pl.Float64).to_numpy()

    def _rarity(self, counts: Floats) -> Floats:
        """Smoothed inverse document frequency."""
        records = len(self.slots)
        return (np.log((1 + records) / (1 + np.minimum(counts, records))) + 0.1).astype(np.float32)
