"""A record as the text that the encoder reads (equation 3), with knowledge after each column name and mention."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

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


class Piece(NamedTuple):
    text: str
    cell: int
    role: Literal["header", "value"]
    link: int = 0
    """A head (column name or mention) and its knowledge share a number above 0."""
    knowledge: bool = False


def pieces(entry: Entry, prompting: Prompting) -> list[Piece]:
    """The record's text in order, cut wherever a head or its knowledge begins or ends."""
    joint = "/" if prompting == "slash" else " "
    found: list[Piece] = []

    def inject(head: Piece, knowledge: str | None) -> None:
        link = len(found) + 1 if knowledge else 0
        found.append(head._replace(link=link))
        if knowledge:
            found.append(Piece(joint + knowledge, head.cell, head.role, link, knowledge=True))

    for number, cell in enumerate(entry):
        found.append(Piece(" COL " if number else "COL ", number, "header"))
        inject(Piece(cell.column, number, "header"), cell.column_type)
        found.append(Piece(" VAL ", number, "header"))
        done = 0
        for start, stop, kind in cell.mentions:
            found.append(Piece(cell.value[done:start], number, "value"))
            inject(Piece(cell.value[start:stop], number, "value"), kind)
            done = stop
        found.append(Piece(cell.value[done:], number, "value"))
    return [piece for piece in found if piece.text]


def serialise(entry: Entry, prompting: Prompting) -> str:
    return "".join(piece.text for piece in pieces(entry, prompting))
