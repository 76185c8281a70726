"""Each column's semantic type, in place of Sherlock: from its kind, its values, its header, and an encoder."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from engine.data.arrays import Floats
from engine.data.attribute import Attribute, Kind
from engine.data.headers import header_words, is_meaningless, meaning
from engine.data.records import Records
from engine.kaer.knowledge.vocabulary import ColumnType, column_types

TYPING_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
Embed = Callable[[Sequence[str]], Floats]
"""Texts in, unit vectors out."""

_SAMPLE = 40
_PATTERNS = {
    "url": r"(https?://|www\.)\S+",
    "isbn": r"97[89](-?\d){10}",
    "price": r"[$€£¥] ?[\d,.]+|[\d,.]+ ?([$€£¥]|usd|eur|gbp)",
    "year": r"(1[5-9]|20)\d\d(\.0)?",
    "duration": r"\d{1,2}:[0-5]\d(:[0-5]\d)?|\d+ ?min(utes)?",
    "file size": r"[\d.,]+ ?[kmgt]i?b",
    "weight": r"[\d.,]+ ?(kg|g|lbs?|oz|pounds?)",
    "gender": r"m|f|male|female",
}
_OF_KIND: dict[Kind, str] = {
    "given_name": "first name",
    "surname": "last name",
    "email": "email",
    "phone": "phone",
    "postcode": "postcode",
    "address": "address",
}
_NEEDS_NO_HEADER = ("url", "price")
_VAGUE = ("name", "title", "type")
"""Headers after which the values may still say more, as “name” may hold songs."""
_MEANINGS = {"street": "address", "author": "creator", "model": "code", "middle name": "first name"}
_CLOSE_HEADER, _CLOSE_VALUES, _CLEAR_LEAD, _MOST = 0.8, 0.5, 0.07, 0.7


@dataclass(frozen=True)
class Typed:
    type: str | None
    reason: str


def type_columns(records: Records, embed: Embed | None = None) -> dict[str, Typed]:
    """Each attribute's type, by its name. A column gets none unless the evidence is clear."""
    embed = embed or _embedder(TYPING_ENCODER)
    known = _Known(embed)
    return {one.name: _type(one, _sample(records, one), known) for one in records.attributes}


class _Known:
    """Each type's headers and example values, as the encoder sees them."""

    def __init__(self, embed: Embed) -> None:
        self.embed = embed
        self.headers = {header: kind for kind in column_types() for header in kind.headers}
        self.header_vectors = embed(list(self.headers))
        self.shown = [kind for kind in column_types() if kind.examples]
        examples = embed([text for kind in self.shown for text in kind.examples])
        # All short texts look somewhat alike, so only what differs from the average example is compared.
        self.average = examples.mean(axis=0)
        groups = np.split(examples, np.cumsum([len(kind.examples) for kind in self.shown])[:-1])
        self.value_vectors = np.array([self._direction(group) for group in groups])

    def by_header(self, header: str) -> ColumnType | None:
        words, common = " ".join(header_words(header)), meaning(header) or ""
        if kind := self.headers.get(words) or self.headers.get(_MEANINGS.get(common, common)):
            return kind
        likeness = self.header_vectors @ self.embed([words])[0]
        return list(self.headers.values())[likeness.argmax()] if likeness.max() >= _CLOSE_HEADER else None

    def by_values(self, values: list[str]) -> ColumnType | None:
        if sum(bool(re.search(r"[^\W\d_]{2}", value)) for value in values) < _MOST * len(values):
            return None
        likeness = self.value_vectors @ self._direction(self.embed(values))
        second, best = np.argsort(likeness)[-2:]
        return self.shown[best] if likeness[best] >= max(_CLOSE_VALUES, likeness[second] + _CLEAR_LEAD) else None

    def _direction(self, vectors: Floats) -> Floats:
        direction: Floats = vectors.mean(axis=0) - self.average
        return direction / np.linalg.norm(direction)


def _type(attribute: Attribute, values: list[str], known: _Known) -> Typed:
    if not values:
        return Typed(None, "It is empty")
    if attribute.kind in _OF_KIND:
        return Typed(_OF_KIND[attribute.kind], "Its kind")
    pattern = "date" if attribute.type == "date" else _pattern(values)
    named = _from_header(attribute, known)
    open_ended = named is None or named in _VAGUE
    if pattern and (open_ended or pattern in _NEEDS_NO_HEADER):
        return Typed(pattern, "The pattern of its values")
    if open_ended and (kind := known.by_values(values)):
        return Typed(kind.name, "What its values resemble")
    return Typed(named, "Its header") if named else Typed(None, "Neither its header nor its values are clear")


def _pattern(values: list[str]) -> str | None:
    for name, pattern in _PATTERNS.items():
        if sum(bool(re.fullmatch(pattern, value, re.IGNORECASE)) for value in values) >= _MOST * len(values):
            return name
    return None


def _from_header(attribute: Attribute, known: _Known) -> str | None:
    holds = "number" if attribute.type in ("number", "date") else "text"
    # Several columns joined into one, such as first and last name, are not of the type of any of them.
    headers = [side[0] for side in attribute.columns if len(side) == 1 and not is_meaningless(side[0])]
    kinds = map(known.by_header, headers)
    return next((kind.name for kind in kinds if kind and kind.holds in ("any", holds)), None)


def _sample(records: Records, attribute: Attribute) -> list[str]:
    """Values as they were written, with their units and currency signs, evenly spread over their sorted order."""
    sample: list[str] = []
    holders = [(table, columns) for table, columns in zip(records.tables, attribute.columns, strict=False) if columns]
    for table, columns in holders:
        present = table.values.select(pl.any_horizontal(table.values[one].is_not_null() for one in columns)).to_series()
        written = pl.concat_str([table.cells[one] for one in columns], separator=" ", ignore_nulls=True)
        values = pl.select(written).to_series().filter(present).sort()
        places = np.linspace(0, len(values) - 1, min(len(values), _SAMPLE // len(holders))).astype(np.int64)
        sample += values[places].str.strip_chars().to_list()
    return sample


@cache
def _embedder(name: str) -> Embed:
    import torch
    import transformers

    from engine.kaer.pretrained import load_pretrained

    model, tokenizer = load_pretrained(transformers.AutoModel, name)

    @torch.inference_mode()
    def embed(texts: Sequence[str]) -> Floats:
        vectors = np.empty((len(texts), model.config.hidden_size), np.float32)
        for rows in np.array_split(np.argsort([len(text) for text in texts]), range(64, len(texts), 64)):
            inputs = tokenizer(
                [texts[row] for row in rows], padding=True, truncation=True, max_length=32, return_tensors="pt"
            ).to(model.device)
            total = (model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1)
            vectors[rows] = torch.nn.functional.normalize(total).cpu().numpy()
        return vectors

    return embed
