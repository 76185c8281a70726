"""Entity types from the user's own list of terms."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from engine.data.headers import header_key
from engine.errors import KatmatchError
from engine.io.cells import read_cells
from engine.io.label_files import pick_columns
from engine.kaer.knowledge.mentions import Mentions
from engine.kaer.marks import UNSPACED, word_key
from engine.kaer.serialise import Mention
from engine.kaer.settings import Progress

_WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[\u0300-\u036f])+")


def read_glossary(path: Path, name: str | None = None) -> dict[str, str]:
    """The type of each term and alias in a `term,aliases,type` table. Aliases are optional, and separated by “|”."""
    name = name or path.name
    cells = read_cells(path, name)
    has_aliases = "aliases" in map(header_key, cells.columns)
    frame = pick_columns(cells, ("term", "type", "aliases")[: 2 + has_aliases], name)
    terms: dict[str, str] = {}
    aliases: dict[str, str] = {}
    for row in frame.select(pl.all().fill_null("").str.strip_chars()).iter_rows(named=True):
        if row["term"] and not row["type"]:
            raise KatmatchError(f"{name} gives the term “{row['term']}” no type. Fill it in, or remove the row.")
        if row["term"]:
            terms.setdefault(row["term"], row["type"])
            for alias in filter(None, map(str.strip, row.get("aliases", "").split("|"))):
                aliases.setdefault(alias, row["type"])
    if not terms:
        raise KatmatchError(f"{name} has no terms. It needs rows of term, aliases and type, such as “HP,,company”.")
    return terms | {alias: kind for alias, kind in aliases.items() if alias not in terms}


class Glossary:
    """Finds whole words, whatever their case, accents and punctuation. The longest term wins, then the first listed."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self.types = {tuple(map(word_key, _WORD.findall(term))): kind for term, kind in reversed(list(terms.items()))}
        self.longest = max(map(len, self.types), default=0)

    def link(self, values: Sequence[str], progress: Progress) -> list[Mentions]:
        return [self._mentions(value) for value in values]

    def _mentions(self, value: str) -> Mentions:
        words = list(_WORD.finditer(value))
        keys = tuple(word_key(word.group()) for word in words)
        found, start = [], 0
        while start < len(keys):
            stops = range(min(len(keys), start + self.longest), start, -1)
            stop = next((stop for stop in stops if keys[start:stop] in self.types), None)
            if stop:
                found.append(Mention(words[start].start(), words[stop - 1].end(), self.types[keys[start:stop]]))
            start = stop or start + 1
        return tuple(found)
