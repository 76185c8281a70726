"""Marks tell the encoder which words the other record has too.

A small encoder needs thousands of labels to learn that `ps-lx350h` and `pslx350h` are one code, since they share no
token. A mark on each token says so from the start. Marks depend on the two records alone.
"""

import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.data.arrays import Ints, compacted
from engine.kaer.ragged import bounds, lengths, numbered, ranges

UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([^\s,;()](?:(?<![{UNSPACED}])[^\s,;(){UNSPACED}]*+)?+)")
"""In a script that is written without spaces, each character is a word."""
_PLAIN, _NUMBER, _CODE = 1, 3, 5
MARKS = 7
"""0 for what is no word of a value; then a plain word, a number and a code, each absent from the other or found."""


@dataclass(frozen=True, eq=False)
class Words:
    """The words of some records' values, end to end."""

    keys: list[str]
    """The distinct words' letters and digits, folded."""
    key: Ints
    kind: Ints
    """For each word, its place among `keys`, and its mark if the other record lacks it."""
    bounds: Ints
    """Where each record's words start, and then where the last one's end."""
    joined: list[str]
    """Each record's keys, run together."""


def words_of(text: str, text_bounds: Ints) -> tuple[Words, Ints]:
    """The words of records that lie end to end in this text, and for each character its word, or -1."""
    gaps_and_words = _WORD.split(text)
    sizes = lengths(gaps_and_words)
    spellings, spelling = numbered(gaps_and_words[1::2])
    keys, key = numbered(map(word_key, spellings))
    key = key[spelling]
    laid = bounds(sizes)[1:-1:2].searchsorted(text_bounds)
    folded = np.array(keys, object)[key].tolist()
    joined = ["".join(folded[start:stop]) for start, stop in pairwise(laid.tolist())]
    word = np.full(len(sizes), -1, np.int32)
    word[1::2] = np.where(key > 0, np.arange(len(key)), -1)
    return Words(keys, key, np.array(list(map(_kind, keys)), np.int8)[key], laid, joined), np.repeat(word, sizes)


def mark(words: Words, pairs: Ints) -> tuple[Ints, Ints]:
    """The marks of these pairs' words and a last 0; and for each record, what to add to a word to find its mark."""
    records = pairs.ravel()
    starts = words.bounds[records]
    sizes = words.bounds[records + 1] - starts
    word, side = ranges(starts, sizes), np.repeat(np.arange(len(records)), sizes)
    key, kind, other = words.key[word], words.kind[word], side ^ 1
    used, row = compacted(key, len(words.keys))
    has, row = np.zeros(len(used) * len(records), bool), row * len(records)
    has[row + side] = True
    found = has[row + other]
    codes = np.flatnonzero((kind == _CODE) & ~found)
    sought = zip(key[codes].tolist(), records[other[codes]].tolist(), strict=True)
    found[codes] = [words.keys[code] in words.joined[record] for code, record in sought]
    return np.append(kind + found, np.int8(0)), (bounds(sizes)[:-1] - starts).reshape(-1, 2)


def word_key(word: str) -> str:
    folded = unicodedata.normalize("NFKD", word.casefold())
    return folded if folded.isalnum() else "".join(filter(str.isalnum, folded))


def _kind(key: str) -> int:
    if key.isalpha() or not any(map(str.isdigit, key)):
        return _PLAIN
    return _CODE if len(key) >= (5 if key.isdigit() else 4) else _NUMBER
