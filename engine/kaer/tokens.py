"""Records become tokens once each; a pair of them becomes one sequence (equation 2) with its soft positions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.data.arrays import Bools, Ints
from engine.kaer.marks import Words, mark, words_of
from engine.kaer.serialise import Entry, Piece, pieces
from engine.kaer.settings import Prompting

_LEAST_VALUE = 4
"""A column is left out rather than kept with fewer of its value's tokens than this."""


@dataclass(frozen=True, eq=False)
class Tokens:
    """One record. Every array but `headers` and `values` has an element per token."""

    text: str
    words: Words
    ids: Ints
    starts: Ints
    stops: Ints
    cell: Ints
    depth: Ints
    """A token's place in its value, counted from 1. It is 0 in a header."""
    word: Ints
    link: Ints
    knowledge: Bools
    headers: Ints
    values: Ints
    """How many tokens each cell's header and value have."""


@dataclass(frozen=True, eq=False)
class Sequenced:
    """One pair, as the encoder gets it."""

    ids: Ints
    segments: Ints
    marks: Ints
    link: Ints
    knowledge: Bools

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def soft_positions(self) -> Ints:
        """The record's own tokens count on as if there were no knowledge, which counts on from its head."""
        own = ~self.knowledge
        places = np.arange(len(self))
        return np.cumsum(own) - 1 + places - np.maximum.accumulate(np.where(own, places, 0))


class Reader:
    """Turns records into sequences for one tokenizer."""

    def __init__(self, tokenizer: Any, prompting: Prompting, max_length: int) -> None:
        self.tokenizer, self.prompting = tokenizer, prompting
        # Encoders differ in their special tokens, so the frame around the records is read off a sample pair.
        sample = tokenizer("a", "a", return_token_type_ids=True)
        owners = sample.sequence_ids()
        first, second = ([at for at, owner in enumerate(owners) if owner == side] for side in (0, 1))
        gaps = slice(first[0]), slice(first[-1] + 1, second[0]), slice(second[-1] + 1, None)
        ids, segments = np.array(sample["input_ids"]), np.array(sample["token_type_ids"])
        self.frame = [np.stack([ids[gap], segments[gap], *np.zeros((3, len(ids[gap])), int)]) for gap in gaps]
        self.segments = segments[first[0]], segments[second[0]]
        self.room = max_length - owners.count(None)

    def tokenise(self, entries: Sequence[Entry]) -> list[Tokens]:
        if not entries:
            return []
        cut = [pieces(entry, self.prompting) for entry in entries]
        texts = ["".join(piece.text for piece in one) for one in cut]
        # Splitting special tokens keeps a “[SEP]” in a cell as text.
        encoded = self.tokenizer(
            texts, add_special_tokens=False, return_offsets_mapping=True, split_special_tokens=True, verbose=False
        )
        return list(map(_tokens, texts, cut, encoded["input_ids"], encoded["offset_mapping"]))

    def kept(self, left: Tokens, right: Tokens) -> tuple[Bools, Bools]:
        """The tokens that fit. Each record may use half the room, and whatever the other leaves."""
        half = self.room // 2
        return _fit(left, max(half, self.room - len(right.ids))), _fit(right, max(half, self.room - len(left.ids)))

    def sequence(self, left: Tokens, right: Tokens) -> Sequenced:
        parts = [self.frame[0]]
        for side, (one, other, keep) in enumerate(
            zip((left, right), (right, left), self.kept(left, right), strict=True)
        ):
            segments, marks = np.full(len(one.ids), self.segments[side]), mark(one.words, other.words)[one.word]
            link = np.where(one.link > 0, 2 * one.link + side, 0)
            parts += [np.stack([one.ids, segments, marks, link, one.knowledge])[:, keep], self.frame[side + 1]]
        ids, segments, marks, link, knowledge = np.concatenate(parts, axis=1).astype(np.int32)
        return Sequenced(ids, segments, marks, link, knowledge > 0)

    def as_read(self, left: Tokens, right: Tokens) -> tuple[str, str]:
        """Both texts, with “…” wherever something did not fit."""
        keep_left, keep_right = self.kept(left, right)
        return _shortened(left, keep_left), _shortened(right, keep_right)


def _tokens(text: str, cut: list[Piece], ids: list[int], offsets: list[tuple[int, int]]) -> Tokens:
    starts, stops = np.array(offsets, np.int64).reshape(-1, 2).T
    # A token may begin with the space before it, so its last character says where it belongs.
    last = np.maximum(stops - 1, 0)
    owner = np.searchsorted(np.cumsum([len(piece.text) for piece in cut]), last, side="right")
    facts = np.array([(piece.cell, piece.role == "value", piece.link, piece.knowledge) for piece in cut], np.int64)
    cell, in_value, link, knowledge = facts.reshape(-1, 4)[owner].T
    values = np.bincount(cell, in_value).astype(np.int64)
    depth = (np.cumsum(in_value) - (np.cumsum(values) - values)[cell]) * in_value
    words = words_of(cut)
    word = np.searchsorted(words.starts, last, side="right") - 1
    word[last >= np.append(words.stops, 0)[word]] = -1
    headers = np.bincount(cell) - values
    return Tokens(
        text, words, np.array(ids, np.int64), starts, stops, cell, depth, word, link, knowledge > 0, headers, values
    )


def _fit(tokens: Tokens, room: int) -> Bools:
    """Shortens the longest values first, so that a long description does not push out the columns after it."""
    if len(tokens.ids) <= room:
        return np.ones(len(tokens.ids), bool)
    least = np.cumsum(tokens.headers + np.minimum(tokens.values, _LEAST_VALUE))
    shown = np.flatnonzero(tokens.cell < max(1, int((least <= room).sum())))
    keep = np.zeros(len(tokens.ids), bool)
    keep[shown[np.argsort(tokens.depth[shown], kind="stable")[:room]]] = True
    return keep


def _shortened(tokens: Tokens, keep: Bools) -> str:
    edges = np.flatnonzero(np.diff(keep, prepend=False, append=False)).reshape(-1, 2)
    runs = [tokens.text[tokens.starts[first] : tokens.stops[stop - 1]].strip() for first, stop in edges]
    return " … ".join(runs) + ("" if keep[-1:].all() else " …")
