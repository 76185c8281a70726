"""Excerpts that can be sent to a worker: they hold what some measures read of some records, and no more."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.arrays import Floats, Ints, compacted
from engine.data.excerpt import Excerpt, whole_field
from engine.data.fields import Field, Vocabulary
from engine.data.tokens import listing
from engine.measures import levels, quantities
from engine.measures.catalogue import Measure

_ON_COLUMNS = (levels.__name__, quantities.__name__)
"""The modules whose metrics read no words."""
_NAMES = ("given_name", "surname")
"""The level of either looks at the other too, since they may have been swapped."""


def parcel(excerpt: Excerpt, records: Ints, measures: Sequence[Measure]) -> Excerpt:
    plain = [one for measure in measures for one in [row.measure for row in measure.table] or [measure]]
    named = {one.attribute for one in plain}
    if any(excerpt.columns[name].attribute.kind in _NAMES for name in named if name):
        named |= {name for name, column in excerpt.columns.items() if column.attribute.kind in _NAMES}
    columns = {name: column.only(records) for name, column in excerpt.columns.items() if name in named}
    wordless = all(one.metric.compute.__module__ in _ON_COLUMNS for one in plain)
    return Excerpt(columns, _no_words if wordless else _Words.of(excerpt, records).split)


def _no_words() -> tuple[dict[str, Field], Field]:
    raise AssertionError("A measure reads words, but was sent none.")


@dataclass(frozen=True, eq=False)
class _Census:
    """A field's `Statistics` in the whole tables, for some of the words."""

    population: int
    information: float
    word_rarity: Floats
    every_letter_rarity: Floats
    groups: Ints
    vocabulary: Vocabulary

    @property
    def letter_rarity(self) -> Floats:
        return self.every_letter_rarity[self.groups.searchsorted(self.vocabulary.spelling[1])]


@dataclass(frozen=True, eq=False)
class _Words:
    fields: dict[str, Field]
    whole: _Census

    @classmethod
    def of(cls, excerpt: Excerpt, records: Ints) -> "_Words":
        few, everyone = {name: field.only(records) for name, field in excerpt.fields.items()}, excerpt.whole.vocabulary
        listed = [field.wording.indices for field in few.values()]
        used, places = compacted(np.concatenate(listed), len(everyone.words))
        vocabulary = Vocabulary(everyone.words[used])

        def census(of: Field) -> _Census:
            rarities = of.word_rarity[used], of.letter_rarity
            return _Census(of.population, of.information, *rarities, everyone.spelling[1], vocabulary)

        fields = {}
        for (name, field), own in zip(few.items(), np.split(places, np.cumsum(list(map(len, listed)))), strict=False):
            wording = listing(np.diff(field.wording.indptr), own, len(used))
            fields[name] = Field(
                field.slots, field.texts.clone, field.present, wording, vocabulary, census(excerpt.fields[name])
            )
        return cls(fields, census(excerpt.whole))

    def split(self) -> tuple[dict[str, Field], Field]:
        return self.fields, whole_field(list(self.fields.values()), self.whole)
