"""One attribute's distinct values, or the whole records, in the forms that measures compare."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from engine.data import tokens
from engine.data.arrays import Bools, Floats, Ints, Strings, compacted
from engine.data.batches import in_parallel, once, slices
from engine.data.tokens import LONGEST_SPELLING


@dataclass(frozen=True, eq=False)
class Bag:
    """The terms (words or letter groups) of each value, and how rare each term is."""

    terms: csr_array
    rarity: Floats

    @once
    def sizes(self) -> Ints:
        return np.diff(self.terms.indptr)

    @once
    def squares(self) -> Floats:
        return self.rarity**2

    @once
    def lengths(self) -> Floats:
        batches = slices(self.terms.shape[0], 50_000)
        squares = np.concatenate(in_parallel(lambda rows: self.terms[rows] @ self.squares, batches))
        return np.asarray(np.sqrt(squares))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Every word of the tables, sorted."""

    words: pl.Series

    @once
    def spelling(self) -> tuple[csr_array, Ints]:
        """Each word's letter groups, and the groups themselves."""
        return tokens.letter_groups(self.words)

    @once
    def is_code(self) -> Bools:
        return tokens.is_code(self.words).to_numpy()

    @once
    def sketches(self) -> Ints:
        """For each word, a number with up to three of its 64 bits set, by chance."""
        scattered = self.words.hash().to_numpy()
        return np.asarray(np.bitwise_or.reduce([np.uint64(1) << (scattered >> by & 63) for by in (0, 6, 12)]))

    @once
    def has_digit(self) -> Floats:
        return self.words.str.contains(r"\d").to_numpy().astype(np.float32)


class Statistics(Protocol):
    """All that measures know of a field beyond the two values before them."""

    @property
    def population(self) -> int: ...
    @property
    def word_rarity(self) -> Floats: ...
    @property
    def letter_rarity(self) -> Floats: ...
    @property
    def information(self) -> float: ...


def rarity(counts: Floats | Ints, population: int) -> Floats:
    """Smoothed inverse document frequency."""
    return (np.log((1 + population) / (1.0 + np.minimum(counts, population))) + 0.1).astype(np.float32)


def entropy(uses: Ints, values: Ints) -> float:
    """Of a field in which so many `values` have each number of `uses`."""
    shares = uses / max(int(uses @ values), 1)
    return float(-(values * shares * np.log(shares)).sum())


@dataclass(frozen=True, eq=False)
class Field:
    slots: Ints
    """For each record, its value's place in `texts`."""
    read: Callable[[], pl.Series]
    """Gives `texts`, which many jobs never need for whole records."""
    present: Bools
    wording: csr_array
    """Each value's words, in their order, as columns of the vocabulary."""
    vocabulary: Vocabulary
    among: Statistics | None = None
    """Those of the whole tables, if this field holds only some of their records."""

    def only(self, records: Ints) -> "Field":
        used, slots = compacted(self.slots[records], len(self.present))
        return Field(
            slots, lambda: self.texts[used], self.present[used], self.wording[used], self.vocabulary, self.among or self
        )

    @once
    def texts(self) -> pl.Series:
        """Folded values. A missing value is the empty text."""
        return self.read()

    @once
    def terms(self) -> csr_array:
        """Which words of the vocabulary each value has."""
        return tokens.membership(np.diff(self.wording.indptr), self.wording.indices, self.wording.shape[1])

    @once
    def sketches(self) -> Ints:
        """For each value, all the bits of its words' sketches (a Bloom filter)."""
        bounds, sketches = self.wording.indptr, np.zeros(len(self.present), np.uint64)
        worded = np.diff(bounds) > 0
        sketches[worded] = np.bitwise_or.reduceat(self.vocabulary.sketches[self.wording.indices], bounds[:-1][worded])
        return sketches

    @property
    def population(self) -> int:
        return self.among.population if self.among else len(self.slots)

    @once
    def uses(self) -> Ints:
        """How many records hold each value."""
        return np.bincount(self.slots, minlength=len(self.present))

    @property
    def word_counts(self) -> Ints:
        """How many records hold each word here."""
        return np.asarray(self.uses.astype(np.int32) @ self.terms)

    @property
    def letter_counts(self) -> Ints:
        return np.asarray(self.word_counts @ self.vocabulary.spelling[0])

    @once
    def word_rarity(self) -> Floats:
        return self.among.word_rarity if self.among else rarity(self.word_counts, self.population)

    @once
    def letter_rarity(self) -> Floats:
        return self.among.letter_rarity if self.among else rarity(self.letter_counts, self.population)

    @once
    def words(self) -> Bag:
        return Bag(self.terms, self.word_rarity)

    @once
    def digit_rarity(self) -> Floats:
        """The rarity of the words that have a digit, and 0 for the others."""
        return self.vocabulary.has_digit * self.word_rarity

    @once
    def letters(self) -> Bag:
        def spell(rows: slice) -> csr_array:
            product: csr_array = self.terms[rows] @ self.vocabulary.spelling[0]
            return product.tocsc().tocsr()  # The fastest way to sort rows.

        return Bag(vstack(in_parallel(spell, slices(len(self.present), 5_000)), format="csr"), self.letter_rarity)

    @once
    def strings(self) -> Strings:
        return self.texts.str.head(LONGEST_SPELLING).to_numpy()

    @once
    def filled(self) -> float:
        return float(self.present[self.slots].mean())

    @once
    def information(self) -> float:
        """The entropy of the values that are present: how much it says when two records agree here."""
        return (
            self.among.information if self.among else entropy(*np.unique(self.uses[self.present], return_counts=True))
        )

    @once
    def rarest_codes(self) -> Ints:
        """For each value, the word that is its rarest code (on a tie the longest), or -1."""
        coded = np.flatnonzero(self.vocabulary.is_code[self.terms.indices])
        codes, places = compacted(self.terms.indices[coded], self.terms.shape[1])
        order = np.lexsort((self.vocabulary.words[codes].str.len_chars().to_numpy(), self.word_rarity[codes]))
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        best = np.full(len(self.present), -1)
        np.maximum.at(best, self.terms.indptr.searchsorted(coded, "right") - 1, rank[places])
        return np.take(np.append(codes[order], -1), best)

    @once
    def openings(self) -> csr_array:
        """Like `terms`, for each value's first four words."""
        sizes, columns = np.diff(self.wording.indptr), self.wording.indices
        first = np.arange(len(columns)) - np.repeat(self.wording.indptr[:-1], sizes) < 4
        return tokens.membership(sizes.clip(max=4), columns[first], self.wording.shape[1])

    @once
    def squashed(self) -> pl.Series:
        return tokens.squash(self.texts)
