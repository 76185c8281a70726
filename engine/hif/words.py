"""EMB (HIF-KAT, section 3.1): from records to rows of word vectors. Any word has a vector, seen before or not."""

import hashlib
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from engine.data import tokens
from engine.data.arrays import Floats, Ints
from engine.data.records import Records
from engine.hif.rows import BEGIN, END, FIRST_WORD, Rows

MARKERS = 2
"""BEG and END each have an axis of the word vectors to themselves."""
LONGEST = 64
"""Distinct words of a value that count."""


@dataclass(frozen=True, eq=False)
class Lexicon:
    table: Ints
    """A pretrained vector for each of the tokenizer's pieces."""
    tokenizer: Tokenizer
    spelling: float

    def vectors(self, words: pl.Series) -> Floats:
        """PAD (all zeros), BEG, END and then these words."""
        size = self.table.shape[1]
        vectors = np.zeros((FIRST_WORD + len(words), size + MARKERS))
        vectors[BEGIN, size] = vectors[END, size + 1] = 3
        if len(words):
            mixed = _unit(self._meanings(words)) + self.spelling * _unit(_spellings(words, size))
            vectors[FIRST_WORD:, :size] = _unit(mixed) * np.sqrt(size)
        return vectors

    def _meanings(self, words: pl.Series) -> Floats:
        pieces = [one.ids for one in self.tokenizer.encode_batch_fast(words.to_list(), add_special_tokens=False)]
        used, columns = np.unique(np.array([piece for own in pieces for piece in own], np.int64), return_inverse=True)
        bounds = np.cumsum([0, *map(len, pieces)])
        counts = csr_array((np.ones(len(columns)), columns, bounds), shape=(len(words), len(used)))
        return np.asarray(counts @ self.table[used].astype(np.float64))


def _spellings(words: pl.Series, size: int) -> Floats:
    """As in fastText, words that share letter groups lie close. A group's vector is its hash, the same anywhere."""
    has, groups = tokens.letter_groups(words)
    hashes = b"".join(hashlib.shake_128(group.to_bytes(8)).digest(size // 8 + 1) for group in groups.tolist())
    bits = np.unpackbits(np.frombuffer(hashes, np.uint8).reshape(len(groups), -1), axis=1, count=size)
    return np.asarray(has @ (2.0 * bits - 1))


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
    return unit


def read_rows(records: Records, positions: Ints, lexicon: Lexicon) -> Rows:
    """These records' words, which are those that the other measures see, so Chinese is already segmented."""
    count, fields = len(positions), list(records.fields.values())
    values = pl.concat([field.texts[field.slots[positions]] for field in fields])
    found = tokens.words(values).list.unique(maintain_order=True).list.head(LONGEST)
    flat = found.explode().drop_nulls()
    vocabulary = flat.unique().sort()
    attribute, record = np.divmod(np.repeat(np.arange(len(found)), found.list.len().to_numpy()), count)
    words = flat.cast(pl.Enum(vocabulary)).to_physical().to_numpy().astype(np.int64) + FIRST_WORD
    return Rows.of(lexicon.vectors(vocabulary), record, attribute, words, (count, len(fields)))
