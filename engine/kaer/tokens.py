"""Records become tokens, all at once and each only once."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from engine.data.arrays import Bools, Ints
from engine.kaer.marks import Words, words_of
from engine.kaer.ragged import bounds, lengths, numbered, ranges
from engine.kaer.serialise import KNOWLEDGE, OPENING, VALUE, Entry, pieces
from engine.kaer.settings import Prompting

_LEAST_VALUE = 4
"""A column is left out rather than kept with fewer of its value's tokens than this."""
_SPACED_WORD = re.compile(r" *+[^ ]++| +")


@dataclass(frozen=True, eq=False)
class Tokens:
    """Some records, end to end. Every array from `ids` to `knowledge` has an element per token."""

    text: str
    words: Words
    bounds: Ints
    """Where each record's tokens start, and then where the last one's end."""
    least: Ints
    """For each cell, the fewest tokens with which it is shown."""
    ids: Ints
    starts: Ints
    stops: Ints
    cell: Ints
    depth: Ints
    """A token's place in its value, counted from 1. It is 0 in a header."""
    word: Ints
    """Its place among `words`, or -1."""
    link: Ints
    """A head (column name or mention) and its knowledge share a number above 0."""
    knowledge: Bools

    def fitting(self, record: int, room: int) -> Ints:
        """The tokens that fit. The longest values are shortened first, so that they do not push out later columns."""
        start, stop = self.bounds[record : record + 2].tolist()
        if stop - start <= room:
            return np.arange(start, stop)
        cell = self.cell[start:stop]
        columns = max(1, self.least[cell[0] : cell[-1] + 1].cumsum().searchsorted(room, "right"))
        shown = self.depth[start : start + cell.searchsorted(cell[0] + columns)]
        return np.sort(start + shown.argsort(kind="stable")[:room])

    def as_read(self, record: int, room: int) -> str:
        """The text of the tokens that fit, with “…” wherever something does not."""
        kept = self.fitting(record, room)
        if not len(kept):
            return ""
        runs = np.split(kept, np.flatnonzero(np.diff(kept) > 1) + 1)
        text = " … ".join(self.text[self.starts[run[0]] : self.stops[run[-1]]].strip() for run in runs)
        return text if kept[-1] + 1 == self.bounds[record + 1] else f"{text} …"


def tokenise(tokenizer: Any, entries: list[Entry], prompting: Prompting) -> Tokens:
    cut = [pieces(entry, prompting) for entry in entries]
    texts = ["".join(own) for own, _ in cut]
    ids, starts, stops, last = _encode(tokenizer, texts)
    text, text_bounds = "".join(texts), bounds(lengths(texts))
    sizes = lengths(list(chain.from_iterable(own for own, _ in cut)))
    roles = np.fromiter(chain.from_iterable(own for _, own in cut), np.int8)
    number = np.arange(len(roles), dtype=np.int32)
    owner = np.repeat(number, sizes)[last]

    # A piece of knowledge always comes right after its head.
    knows = roles & KNOWLEDGE > 0
    link = np.where(knows, number, np.where(np.roll(knows, -1), number + 1, 0))
    cell, in_value = (np.cumsum(roles == OPENING) - 1)[owner], (roles & VALUE > 0)[owner]
    values = np.bincount(cell, in_value).astype(np.int64)
    depth = (np.cumsum(in_value) - bounds(values)[cell]) * in_value
    least = np.bincount(cell) - values + np.minimum(values, _LEAST_VALUE)

    # Headers and knowledge are blanked rather than removed, so that places stay those of the whole text.
    letters = np.frombuffer(text.encode("utf-32-le"), "<u4")
    blanked = np.where(np.repeat(roles == VALUE, sizes), letters, ord(" ")).tobytes().decode("utf-32-le")
    words, word = words_of(blanked, text_bounds)
    places = ids, starts, stops, cell, depth, word[last], link[owner], knows[owner]
    return Tokens(text, words, last.searchsorted(text_bounds), least, *places)


def _encode(tokenizer: Any, texts: list[str]) -> tuple[Ints, Ints, Ints, Ints]:
    """Each token's id, and its start, stop and last character in the joined texts.

    No token of WordPiece, byte-level BPE or SentencePiece reaches from one word into the next, so each distinct word is
    encoded once, with the spaces before it.
    """
    distinct, word = numbered(chain.from_iterable(map(_SPACED_WORD.findall, texts)))
    # Splitting special tokens keeps a “[SEP]” in a cell as text.
    encoded = tokenizer(
        "".join(distinct),
        add_special_tokens=False,
        return_offsets_mapping=True,
        return_attention_mask=False,
        return_token_type_ids=False,
        split_special_tokens=True,
        verbose=False,
    )
    starts, stops = np.fromiter(chain.from_iterable(encoded["offset_mapping"]), np.int64).reshape(-1, 2).T
    # A token may begin with the space before it, so its last character says where it belongs.
    last, sizes = np.maximum(stops - 1, 0), lengths(distinct)
    first = last.searchsorted(bounds(sizes))
    counts = np.diff(first)[word]
    token, shift = ranges(first[word], counts), np.repeat(bounds(sizes[word])[:-1] - bounds(sizes)[word], counts)
    ids = np.array(encoded["input_ids"], np.int32)
    return ids[token], shift + starts[token], shift + stops[token], shift + last[token]
