"""Two records next to each other, with the words that differ marked."""

import re
from dataclasses import dataclass

import polars as pl

from engine.headers import find_column
from engine.pairs import Pairs
from engine.records import Records
from engine.text import fold, squash

LONGEST_SHOWN = 700

Marked = list[tuple[str, bool]]
"""A value in pieces, each with whether it differs."""


@dataclass(frozen=True)
class SideBySide:
    headings: tuple[str, str]
    rows: list[tuple[str, Marked, Marked]]


def side_by_side(records: Records, pair: Pairs, every_column: bool = True) -> SideBySide:
    """The compared attributes as the user wrote them, then the other columns."""
    places = [int(side[0]) for side in records.in_file_order(pair)]
    tables = records.tables[0], records.tables[-1]
    cells = [table.cells.row(int(records.rows[at]), named=True) for table, at in zip(tables, places, strict=True)]
    rest = [
        {name: value for name, value in row.items() if name != table.id_column}
        for row, table in zip(cells, tables, strict=True)
    ]
    rows = []
    for attribute in records.attributes:
        texts = []
        for side, wanted in enumerate((attribute.left, attribute.right)):
            names = [find_column(list(cells[side]), name, tables[side].name, "which the rules need") for name in wanted]
            texts.append(" ".join(filter(None, (cells[side][name] for name in names))))
            rest[side] = {name: value for name, value in rest[side].items() if name not in names}
        if any(texts):
            rows.append((attribute.name, *_marked(*texts)))
    for name in (rest[0] | rest[1]) if every_column else ():
        left, right = ([(_short(row[name]), False)] if row.get(name) else [] for row in rest)
        if left or right:
            rows.append((f"{name} (not compared)", left, right))
    one, other = (f"{table.name}: {records.ids[at]}" for table, at in zip(tables, places, strict=True))
    return SideBySide((one, other), rows)


def _marked(left: str, right: str) -> tuple[Marked, Marked]:
    """A word differs if the other side has a value and lacks it, whatever the case, accents and punctuation."""
    pieces = [re.findall(r"[\u3400-\u9fff]|\s+|[^\s\u3400-\u9fff]+", _short(text)) for text in (left, right)]
    plain = squash(fold(pl.Series([*pieces[0], *pieces[1]], dtype=pl.String).str.replace(r"\.0+$", ""))).to_list()
    keys = plain[: len(pieces[0])], plain[len(pieces[0]) :]
    one, other = (
        [(piece, bool(key and theirs and key not in theirs)) for piece, key in zip(own, ours, strict=True)]
        for own, ours, theirs in zip(pieces, keys, map(set, reversed(keys)), strict=True)
    )
    return one, other


def _short(text: str) -> str:
    return text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "…"
