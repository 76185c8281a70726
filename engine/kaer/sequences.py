"""A pair of records becomes one sequence of tokens (equation 2)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from engine.data.arrays import Ints
from engine.kaer.marks import mark
from engine.kaer.ragged import bounds, lengths
from engine.kaer.serialise import Entry
from engine.kaer.settings import Prompting
from engine.kaer.tokens import Tokens, tokenise

_MOST_PAIRS, _MOST_CHARACTERS = 16_384, 8_000_000
"""Pairs are read in parts of at most this many, whose records have at most this much text. That bounds the memory."""
_BLOCK = 128
"""The arrays of this many pairs stay in a CPU's cache."""


@dataclass(frozen=True, eq=False)
class Sequences:
    """Some pairs, end to end."""

    tokens: Ints
    """A column for each token, with the rows of a `Batch`: ids, segments, marks, link and knowledge."""
    bounds: Ints

    @classmethod
    def joined(cls, parts: Sequence["Sequences"]) -> "Sequences":
        return cls(np.hstack([one.tokens for one in parts]), bounds(np.concatenate([one.lengths for one in parts])))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)


class Reader:
    """Turns pairs into sequences for one tokenizer. `pairs` always has a row of two places in `entries` for each."""

    def __init__(self, tokenizer: Any, prompting: Prompting, max_length: int) -> None:
        self.tokenizer, self.prompting = tokenizer, prompting
        # Encoders differ in their special tokens, so the frame around the records is read off a sample pair.
        sample = tokenizer("a", "a", return_token_type_ids=True)
        owners = sample.sequence_ids()
        first, second = ([at for at, owner in enumerate(owners) if owner == side] for side in (0, 1))
        gaps = (0, first[0]), (first[-1] + 1, second[0]), (second[-1] + 1, len(owners))
        self.frame = [np.arange(start, stop) for start, stop in gaps]
        self.frame_ids, self.frame_segments = np.array([sample["input_ids"], sample["token_type_ids"]], np.int32)
        self.segments = self.frame_segments[[first[0], second[0]]]
        self.room = max_length - owners.count(None)

    def sequences(self, entries: Sequence[Entry], pairs: Ints) -> Iterator[Sequences]:
        """All the pairs in order, thousands at a time."""
        return (self._sequences(*part) for part in self._parts(entries, pairs))

    def as_read(self, entries: Sequence[Entry], pairs: Ints) -> list[tuple[str, str]]:
        """Each pair's two texts, as far as they fit."""
        texts: list[str] = []
        for tokens, records, rooms in self._parts(entries, pairs):
            texts += map(cache(tokens.as_read), records.ravel().tolist(), rooms.ravel().tolist())
        return list(zip(texts[::2], texts[1::2], strict=True))

    def _parts(self, entries: Sequence[Entry], pairs: Ints) -> Iterator[tuple[Tokens, Ints, Ints]]:
        """Each part's tokens, its pairs as places among those records, and each record's room in its pair."""
        used, records = np.unique(pairs, return_inverse=True)
        own = [entries[at] for at in used.tolist()]
        characters = sum(len(cell.column) + len(cell.value) for entry in own for cell in entry)
        if len(pairs) > (_MOST_PAIRS if characters <= _MOST_CHARACTERS else 1):
            for half in np.array_split(records, 2):
                yield from self._parts(own, half)
        elif len(pairs):
            tokens = tokenise(self.tokenizer, own, self.prompting)
            sizes = np.diff(tokens.bounds)[records]
            # Each record may use half the room, and whatever the other leaves.
            yield tokens, records, np.minimum(sizes, np.maximum(self.room // 2, self.room - sizes[:, ::-1]))

    def _sequences(self, tokens: Tokens, records: Ints, rooms: Ints) -> Sequences:
        # The frame's tokens go after the records', so that a sequence is five lists of places in one table.
        before, between, after = (len(tokens.ids) + places for places in self.frame)
        blank = np.zeros_like(self.frame_ids)
        ids, segments = np.append(tokens.ids, self.frame_ids), np.append(0 * tokens.ids, self.frame_segments)
        word, link = np.append(tokens.word, blank - 1), np.append(tokens.link, blank)
        knowledge, fitting, lists = np.append(tokens.knowledge, blank), cache(tokens.fitting), []
        for left, right, left_room, right_room in zip(*records.T.tolist(), *rooms.T.tolist(), strict=True):
            lists += [before, fitting(left, left_room), between, fitting(right, right_room), after]
        sizes = lengths(lists).reshape(-1, 5)
        laid = bounds(sizes.sum(axis=1))
        found = np.empty((5, laid[-1]), np.int32)
        for start in range(0, len(records), _BLOCK):
            stop = min(start + _BLOCK, len(records))
            token, block = np.concatenate(lists[5 * start : 5 * stop]), sizes[start:stop]
            marks, shifts = mark(tokens.words, records[start:stop])
            words, links = word[token], link[token]
            found[:, laid[start] : laid[stop]] = (
                ids[token],
                segments[token] + _by_side(self.segments, block),
                marks[np.where(words < 0, -1, words + _by_side(shifts, block))],
                np.where(links > 0, 2 * links + _by_side(np.arange(2), block), 0),
                knowledge[token],
            )
        return Sequences(found, laid)


def _by_side(values: Ints, sizes: Ints) -> Ints:
    """For each token, the value of its pair's left or right record, or 0 in the frame."""
    five = np.zeros(sizes.shape, np.int32)
    five[:, 1::2] = values
    return np.repeat(five, sizes.ravel())
