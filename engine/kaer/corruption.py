"""A record as another source might have it: with values missing, cut short, misplaced or mistyped."""

import numpy as np

from engine.kaer.serialise import Cell, Entry, Mention

_Word = tuple[str, str | None]
"""A word, or a whole mention with its type."""


def corrupted(entry: Entry, random: np.random.Generator) -> Entry:
    cells = [cell for at, cell in enumerate(entry) if at == 0 or random.random() > 0.25]
    values = [_noisy(_words(cell), random) for cell in cells]
    if len(cells) > 1 and random.random() < 0.2:
        moved = random.integers(1, len(cells))
        values[0] += values[moved]
        values[moved] = []
    return tuple(_with_words(cell, words) for cell, words in zip(cells, values, strict=True) if words)


def _words(cell: Cell) -> list[_Word]:
    words: list[_Word] = []
    done = 0
    for start, stop, kind in cell.mentions:
        words += [*((word, None) for word in cell.value[done:start].split()), (cell.value[start:stop], kind)]
        done = stop
    return words + [(word, None) for word in cell.value[done:].split()]


def _noisy(words: list[_Word], random: np.random.Generator) -> list[_Word]:
    if len(words) > 12:
        words = words[: random.integers(4, len(words))]
    if len(words) > 2:
        words = [word for word in words if random.random() > 0.15]
    if len(words) > 1 and random.random() < 0.3:
        words.insert(random.integers(len(words)), words.pop())
    return [(_mistyped(text, random) if random.random() < 0.07 else text, kind) for text, kind in words]


def _mistyped(word: str, random: np.random.Generator) -> str:
    """Digits are left alone: one changed digit is often just what tells two things apart."""
    if len(word) < 4 or not word.isalpha():
        return word
    at = random.integers(1, len(word))
    return word[:at] + word[at + 1 :]


def _with_words(cell: Cell, words: list[_Word]) -> Cell:
    mentions, start = [], 0
    for text, kind in words:
        if kind:
            mentions.append(Mention(start, start + len(text), kind))
        start += len(text) + 1
    return cell._replace(value=" ".join(text for text, _ in words), mentions=tuple(mentions))
