"""A record as the text that the encoder reads (equation 3), with knowledge after each column name and mention."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engine.data.arrays import Floats, Ints
from engine.kaer.settings import Prompting


class Mention(NamedTuple):
    """A stretch of a value, and the type of the thing that it names."""

    start: int
    stop: int
    type: str


class Cell(NamedTuple):
    column: str
    value: str
    column_type: str | None = None
    mentions: tuple[Mention, ...] = ()
    """In order, and not overlapping."""


Entry = tuple[Cell, ...]
"""The paper's word for a record. Missing values have no cell, so that two of them never look alike."""


@dataclass(frozen=True, eq=False)
class Lessons:
    entries: Sequence[Entry]
    pairs: Ints
    """A row of two places in `entries` for each pair. The labelled pairs come first."""
    targets: Floats
    labelled: int
    """Labelled pairs are seen in every epoch; each of the others is seen once."""


HEADER, VALUE, KNOWLEDGE, OPENING = 0, 1, 2, 4
"""A piece's role. Knowledge has its head's role as well, and `OPENING` begins a cell."""


def pieces(entry: Entry, prompting: Prompting) -> tuple[list[str], list[int]]:
    """The record's text in order, cut wherever a head or its knowledge begins or ends, and each piece's role."""
    joint = "/" if prompting == "slash" else " "
    texts: list[str] = []
    roles: list[int] = []
    for column, value, column_type, mentions in entry:
        texts += " COL " if texts else "COL ", column, joint + column_type if column_type else "", " VAL "
        roles += OPENING, HEADER, (HEADER | KNOWLEDGE) if column_type else HEADER, HEADER
        done = 0
        for start, stop, kind in mentions:
            texts += value[done:start], value[start:stop], joint + kind if kind else ""
            roles += VALUE, VALUE, (VALUE | KNOWLEDGE) if kind else VALUE
            done = stop
        texts.append(value[done:])
        roles.append(VALUE)
    return texts, roles


def serialise(entry: Entry, prompting: Prompting) -> str:
    return "".join(pieces(entry, prompting)[0])
