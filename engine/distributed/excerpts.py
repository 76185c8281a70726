"""The records' columns and words on the shelf. A task takes an excerpt of them, and fetches only what it reads."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from engine.data.arrays import Floats, Ints, compacted
from engine.data.batches import once
from engine.data.column import Column
from engine.data.excerpt import Excerpt, whole_field
from engine.data.fields import Field, Vocabulary
from engine.data.tokens import listing

Put = Callable[[Any], Any]


def shelved_column(put: Put, column: Column) -> Column:
    return replace(column, slots=put(column.slots), texts=put(column.texts), uses=put(column.uses))


def columns_of(shelved: Mapping[str, Column], records: Ints) -> dict[str, Any]:
    return {name: _LazyColumn(column, records) for name, column in shelved.items()}


class _LazyColumn:
    """`column.only(records)`, fetched when more than its attribute is first wanted."""

    def __init__(self, column: Column, records: Ints) -> None:
        self.attribute, self._fetch = column.attribute, partial(column.only, records)

    @once
    def _column(self) -> Column:
        return self._fetch()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._column, name)


@dataclass(frozen=True, eq=False)
class _Census:
    """A field's `Statistics` in the whole tables."""

    population: int
    information: float
    word_rarity: Floats
    letter_rarity: Floats


@dataclass(frozen=True, eq=False)
class ShelvedWords:
    fields: dict[str, Field]
    censuses: dict[str | None, _Census]
    """By attribute, and under None for the whole record."""
    letter_groups: Ints

    @classmethod
    def of(cls, put: Put, excerpt: Excerpt, weighed: Collection[str]) -> "ShelvedWords":
        """Only the `weighed` attributes get rarities of their own. Those of the others are costly, and go unread."""
        whole = excerpt.whole

        def shelved(field: Field) -> Field:
            texts, vocabulary = put(field.texts), Vocabulary(put(whole.vocabulary.words))
            return Field(put(field.slots), lambda: texts, put(field.present), put(field.wording), vocabulary)

        def census(field: Field, counted: Field) -> _Census:
            return _Census(field.population, field.information, put(counted.word_rarity), put(counted.letter_rarity))

        every = ((None, whole), *excerpt.fields.items())
        censuses = {name: census(one, one if name in weighed else whole) for name, one in every}
        fields = {name: shelved(field) for name, field in excerpt.fields.items()}
        return cls(fields, censuses, put(whole.vocabulary.spelling[1]))

    def split(self, records: Ints) -> tuple[dict[str, Field], Field]:
        """These records' fields, over a vocabulary of their own words. Its order, and so each sum, stays the same."""
        few = [field.only(records) for field in self.fields.values()]
        words, places = compacted(np.concatenate([one.wording.indices for one in few]), len(few[0].vocabulary.words))
        vocabulary = Vocabulary(few[0].vocabulary.words[words])
        groups = self.letter_groups[np.arange(len(self.letter_groups))].searchsorted(vocabulary.spelling[1])
        censuses = {
            name: replace(one, word_rarity=one.word_rarity[words], letter_rarity=one.letter_rarity[groups])
            for name, one in self.censuses.items()
        }
        fields, columns = {}, np.split(places, np.cumsum([one.wording.nnz for one in few])[:-1])
        for name, field, own in zip(self.fields, few, columns, strict=True):
            wording = listing(np.diff(field.wording.indptr), own, len(words))
            fields[name] = replace(field, wording=wording, vocabulary=vocabulary, among=censuses[name])
        return fields, whole_field(list(fields.values()), censuses[None])
