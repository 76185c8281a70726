"""Records become entries: their values, with the knowledge that is switched on."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from engine.data.arrays import Ints
from engine.data.records import Records
from engine.errors import KatmatchError, quoted
from engine.kaer.knowledge.columns import type_columns
from engine.kaer.knowledge.glossary import Glossary
from engine.kaer.knowledge.mentions import Linker, Mentions, without_overlaps
from engine.kaer.knowledge.ner import NamedEntities
from engine.kaer.knowledge.wikidata import Wikidata, WikidataAccess
from engine.kaer.serialise import Cell, Entry
from engine.kaer.settings import Progress, part, silent

_LONGEST_VALUE = 4000
"""Characters. No encoder reads this far, and a huge cell would only cost time."""
_NAMES = {"name", "title", "person", "creator", "artist", "album", "song", "product", "company", "venue", "affiliation"}
_NOT_NAMES = {"email", "url", "description", "notes", "code", "gender", "sex", "status", "genre", "category", "colour"}


class Knowledge(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    column_types: dict[str, str] = Field(default_factory=dict, description="By attribute. Others get no type.")
    glossary: dict[str, str] = Field(default_factory=dict, description="The type of each term.")
    ner: str | None = Field(None, description="The named-entity model, if one is used.")
    wikidata: str | None = Field(None, description="The language of Wikidata's names, if it is used.")
    name_columns: tuple[str, ...] = Field((), description="The only attributes that those two are given.")


def gather_knowledge(
    records: Records,
    *,
    column_types: bool = True,
    corrections: Mapping[str, str | None] | None = None,
    glossary: Mapping[str, str] | None = None,
    ner: str | None = None,
    wikidata: str | None = None,
) -> Knowledge:
    """The user's switches, settled for these records. A correction of None takes a column's type away."""
    names = [one.name for one in records.attributes]
    corrections = corrections or {}
    for name in corrections.keys() - set(names):
        raise KatmatchError(
            f"A type is given for “{name}”, which is not compared. The columns are {quoted(names, 40)}."
        )
    guess = (column_types or ner or wikidata) and len(corrections) < len(names)
    guessed = {name: one.type for name, one in type_columns(records).items()} if guess else {}
    types = {name: kind for name, kind in {**guessed, **corrections}.items() if kind}
    return Knowledge(
        column_types=types if column_types else {},
        glossary=dict(glossary or {}),
        ner=ner,
        wikidata=wikidata,
        name_columns=name_like(records, types) if ner or wikidata else (),
    )


def name_like(records: Records, types: Mapping[str, str | None]) -> tuple[str, ...]:
    """The attributes that hold names: mostly letters, and either short or of a type that names things."""

    def lettered(values: pl.Series) -> bool:
        return values.str.count_matches(r"\p{L}").sum() > 2 * values.str.count_matches(r"\d").sum()

    return tuple(
        one.name
        for one, values in zip(records.attributes, records.values, strict=True)
        if (types.get(one.name) in _NAMES or one.type in ("word", "short_text", "medium_text"))
        and types.get(one.name) not in _NOT_NAMES
        and lettered(values)
    )


class Augmenter:
    def __init__(self, knowledge: Knowledge, access: WikidataAccess | None = None, cache: Path | None = None) -> None:
        self.knowledge = knowledge
        # Each source, and the attributes it reads (None for all). Where mentions overlap, the earlier source wins.
        self.sources: list[tuple[Linker, tuple[str, ...] | None]] = []
        if knowledge.glossary:
            self.sources.append((Glossary(knowledge.glossary), None))
        if knowledge.wikidata:
            if access is None:
                raise KatmatchError(
                    "This model reads entity types from Wikidata, which sends cell text off this machine. "
                    "To allow that, give your contact for Wikidata (--wikidata CONTACT); or train a model without it."
                )
            self.sources.append((Wikidata(access, knowledge.wikidata, cache), knowledge.name_columns))
        if knowledge.ner:
            self.sources.append((NamedEntities(knowledge.ner, cache), knowledge.name_columns))

    def entries(self, records: Records, positions: Ints, progress: Progress = silent) -> list[Entry]:
        columns = {
            one.name: values[positions].str.head(_LONGEST_VALUE).to_list()
            for one, values in zip(records.attributes, records.values, strict=True)
        }
        found: list[dict[str, Mentions]] = []
        for done, (linker, only) in enumerate(self.sources):
            distinct = list(
                {value: None for name in (columns if only is None else only) for value in columns[name] if value}
            )
            step = part(progress, done / len(self.sources), (done + 1) / len(self.sources))
            found.append(dict(zip(distinct, linker.link(distinct, step), strict=True)))

        def cells(name: str) -> dict[str, Cell]:
            header, kind = name.replace("_", " "), self.knowledge.column_types.get(name)
            # A type that only repeats the header tells the encoder nothing.
            kind = None if kind == header.lower() else kind
            sources = [one for one, (_, only) in zip(found, self.sources, strict=True) if only is None or name in only]
            return {
                value: Cell(header, value, kind, without_overlaps(one for source in sources for one in source[value]))
                for value in filter(None, set(columns[name]))
            }

        by_value = [cells(name) for name in columns]
        rows = zip(*columns.values(), strict=True)
        return [tuple(known[value] for known, value in zip(by_value, row, strict=True) if value) for row in rows]
