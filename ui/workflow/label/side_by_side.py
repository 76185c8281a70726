"""Two records next to each other, with the words that differ marked."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import polars as pl

from engine.cleaning.values import cleaned, with_equivalents
from engine.data.attribute import SEVERAL, Attribute
from engine.data.headers import find_column
from engine.data.pairs import Pairs
from engine.data.records import Records

LONGEST_SHOWN, LONGEST_BRIEF = 1000, 160
_WHOLE = (*SEVERAL, "date", "amount", "place")
"""Kinds that are not cleaned word by word."""

Marked = list[tuple[str, bool]]
"""A value in pieces, each with whether it differs."""


@dataclass(frozen=True)
class SideBySide:
    headings: tuple[str, str]
    rows: list[tuple[str, Marked | None, Marked | None]]
    """None where a table has no such column."""


def side_by_side(records: Records, pair: Pairs, brief: bool = False) -> SideBySide:
    """The compared attributes as the user wrote them, then the other columns. `brief` leaves those out."""
    places = [int(side[0]) for side in records.in_file_order(pair)]
    homes = records.layout.table_of(np.array(places))
    tables = [records.tables[home] for home in homes]
    cells = [table.cells.row(int(records.rows[at]), named=True) for table, at in zip(tables, places, strict=True)]
    rest = [
        {name: value for name, value in row.items() if name != table.id_column}
        for row, table in zip(cells, tables, strict=True)
    ]
    rows: list[tuple[str, Marked | None, Marked | None]] = []
    longest = LONGEST_BRIEF if brief else LONGEST_SHOWN
    words = [_keys(_pieces(" ".join(_short(v or "", 10 * LONGEST_SHOWN) for v in row.values()))) for row in rest]
    for attribute in records.attributes:
        texts = []
        for side, wanted in enumerate(attribute.columns[home] for home in homes):
            names = [find_column(list(cells[side]), name, tables[side].name, "which the rules need") for name in wanted]
            texts.append(" ".join(filter(None, (cells[side][name] for name in names))))
            rest[side] = {name: value for name, value in rest[side].items() if name not in names}
        if any(texts):
            left, right = _compared(records, attribute, places, [_short(text, longest) for text in texts], words)
            has = [bool(attribute.columns[home]) for home in homes]
            rows.append((attribute.name, left if has[0] else None, right if has[1] else None))
    for name in (rest[0] | rest[1]) if not brief else ():
        own = [[(_short(row[name], longest), False)] if row.get(name) else [] for row in rest]
        if any(own):
            rows.append(
                (f"{name} (not compared)", own[0] if name in rest[0] else None, own[1] if name in rest[1] else None)
            )
    one, other = (f"{table.name}: {records.ids[at]}" for table, at in zip(tables, places, strict=True))
    return SideBySide((one, other), rows)


def _compared(
    records: Records, attribute: Attribute, places: list[int], texts: list[str], words: list[list[str]]
) -> list[Marked]:
    """Nothing is marked that cleaning removes or makes the same."""
    column = records.columns[attribute.name]
    clean = column.strings(column.slots[places])
    if clean[0] == clean[1] or not all(clean):
        noted = (text + " (counts as empty)" * bool(text and not own) for text, own in zip(texts, clean, strict=True))
        return [_marked(text, None) for text in noted]
    sides = [_marked(text, theirs) for text, theirs in zip(texts, words[::-1], strict=True)]
    if attribute.kind in _WHOLE or (attribute.is_prose and not attribute.equivalents):
        return sides
    pieces = pl.Series([piece for side in sides for piece, _ in side], dtype=pl.String)
    read = iter(cleaned(with_equivalents(pieces, attribute.equivalents), attribute.kind))
    lacking = [" ".join(set(own.split()) - set(other.split())) for own, other in (clean, clean[::-1])]
    return [
        [(piece, differs & any(word in own for word in next(read).split())) for piece, differs in side]
        for side, own in zip(sides, lacking, strict=True)
    ]


def _marked(value: str, theirs: list[str] | None) -> Marked:
    """A word differs if the other record lacks it. Beside an empty value, nothing is marked."""
    pieces, known = _pieces(value), set(theirs or ())
    keys = _keys(pieces)
    # A phone number or a code is the same however it is spaced.
    joined = "".join(keys)
    respaced = any(map(str.isdigit, joined)) and joined in _runs(theirs or [])
    return [
        (piece, bool(key and theirs and not respaced and key not in known))
        for piece, key in zip(pieces, keys, strict=True)
    ]


def _runs(keys: list[str]) -> set[str]:
    """Every run of up to five words, without its spaces."""
    words = list(filter(None, keys))
    return {run for start in range(len(words)) for run in accumulate(words[start : start + 5])}


def _pieces(value: str) -> list[str]:
    return re.findall(r"[\u3400-\u9fff]|\s+|[^\s\u3400-\u9fff]+", value)


def _keys(pieces: list[str]) -> list[str]:
    """Without case, accents, punctuation and a number's final zeros."""
    plain = (unicodedata.normalize("NFKD", re.sub(r"(?<=\d)\.0+$", "", piece).casefold()) for piece in pieces)
    return ["".join(filter(str.isalnum, piece)) for piece in plain]


def _short(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[:longest].rsplit(" ", 1)[0] + " …"
