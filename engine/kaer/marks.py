"""Marks tell the encoder which words the other record has too.

A small encoder needs thousands of labels to learn that `ps-lx350h` and `pslx350h` are one code, since they share no
token. A mark on each token says so from the start. Marks depend on the two records alone.
"""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np

from engine.data.arrays import Ints
from engine.kaer.serialise import Piece

UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{UNSPACED}]|[^\s,;(){UNSPACED}]+")
_PLAIN, _NUMBER, _CODE = 1, 3, 5
MARKS = 7
"""0 for what is no word of a value; then a plain word, a number and a code, each absent from the other or found."""


@dataclass(frozen=True, eq=False)
class Words:
    keys: tuple[str, ...]
    """Each word's letters and digits, folded."""
    kinds: tuple[int, ...]
    starts: Ints
    stops: Ints
    """Where each word stands in the serialised text."""


def words_of(pieces: list[Piece]) -> Words:
    # Headers and knowledge are blanked rather than removed, so that places stay those of the serialised text.
    text = "".join(one.text if one.role == "value" and not one.knowledge else " " * len(one.text) for one in pieces)
    found = [(key, *word.span()) for word in _WORD.finditer(text) if (key := word_key(word.group()))]
    keys = tuple(key for key, _, _ in found)
    starts, stops = np.array([span for _, *span in found], np.int64).reshape(-1, 2).T
    return Words(keys, tuple(map(_kind, keys)), starts, stops)


def mark(words: Words, other: Words) -> Ints:
    """Each word's mark, and a last 0 for the tokens that belong to no word."""
    known, joined = set(other.keys), "".join(other.keys)
    found = (
        key in known or (kind == _CODE and key in joined) for key, kind in zip(words.keys, words.kinds, strict=True)
    )
    return np.array([*(kind + there for kind, there in zip(words.kinds, found, strict=True)), 0])


def word_key(word: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", word.casefold())))


def _kind(key: str) -> int:
    if not any(map(str.isdigit, key)):
        return _PLAIN
    return _CODE if len(key) >= (5 if key.isdigit() else 4) else _NUMBER
