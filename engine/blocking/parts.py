"""The parts that blocking keys are made of. A part gives each record a few tokens, and like records share one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Floats, Ints, ranges
from engine.data.attribute import SEVERAL
from engine.data.column import EMPTY, Column
from engine.data.search_settings import Part
from engine.data.tokens import ODD, scattered
from engine.schema.lexicon import nicknames

_MOST_WORDS, _LONGEST_SPELLED = 24, 32
_WINDOWS = {"amount": (0.005, 0.02, 0.06, 0.15), "date": (2, 8, 24), "place": (2, 25)}
"""As a share of the amount, in days and in kilometres. Values that are no further apart share a token."""


def key_parts(column: Column, columns: Sequence[Column]) -> list[Part]:
    """All that a key may use of a column. `column` may hold only a sample of the records."""
    attribute, length = column.attribute, _usual_length(column)
    name, kind = attribute.name, attribute.kind
    parts = [Part(name, "same"), *(Part(name, "window", width) for width in _WINDOWS.get(kind, ()))]
    if kind == "date":
        return [*parts, Part(name, "head", 4), Part(name, "tail", 5)]
    if kind in _WINDOWS or length < 3 or attribute.type == "boolean":
        return parts
    parts += [Part(name, "head", size) for size in (1, 3, 5, 9) if size < length]
    parts += [Part(name, "tail", size) for size in (3, 6) if size < length]
    if attribute.type != "word" and kind not in SEVERAL:
        parts.append(Part(name, "words"))
    if length <= _LONGEST_SPELLED and not attribute.is_prose:
        parts.append(Part(name, "typo"))
    if kind == "given_name":
        surnames = [Part(name, "names", other=one.attribute.name) for one in columns if one.attribute.kind == "surname"]
        parts += [Part(name, "nicknames"), *surnames[:1]]
    return parts


def search_parts(column: Column, columns: Sequence[Column]) -> list[Part]:
    """The few by which a sample of records is compared with all others. One typo leaves a head or a tail whole."""
    parts, length = key_parts(column, columns), _usual_length(column)
    if column.attribute.is_prose:
        return [part for part in parts if part.form == "words"]
    # With few columns there is little else to go by, so shorter and longer ends are tried as well.
    few = {3, max(length // 3, 3), max(2 * length // 3, 3)}
    sizes = few if len(columns) < 4 else {min(max(length // 2 - 1, 3), 7)}
    ends = [Part(column.attribute.name, form, size) for form in ("head", "tail") for size in sorted(sizes)]
    spelled = length > 3 and any(part.form == "typo" for part in parts)
    return [part for part in parts if part.form in ("same", "words", "names", "nicknames", "window")] + ends * spelled


def _usual_length(column: Column) -> int:
    return int(np.median(column.lengths[1:])) if len(column.texts) > 1 else 0


@dataclass(frozen=True, eq=False)
class Tokens:
    """For each of a column's values, `sizes` tokens. All stand end to end in `hashes`."""

    sizes: Ints
    hashes: Ints

    def of(self, slots: Ints) -> tuple[Ints, Ints]:
        """Every token of these values, after the place in `slots` that it belongs to."""
        if len(self.hashes) == len(self.sizes) - 1 and self.sizes.max() <= 1:
            places = np.flatnonzero(slots != EMPTY)
            return places, self.hashes.take(slots[places] - 1)
        sizes, starts = self.sizes.take(slots), (np.cumsum(self.sizes) - self.sizes).take(slots)
        return np.repeat(np.arange(len(slots)), sizes), self.hashes[ranges(starts, sizes)]

    def keeping(self, which: Bools) -> "Tokens":
        owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return Tokens(np.bincount(owners[which], minlength=len(self.sizes)), self.hashes[which])


@dataclass(frozen=True, eq=False)
class Tokeniser:
    """Gives the tokens of some records. Each distinct value is cut once, and the same way whatever else is there."""

    columns: Mapping[str, Column]
    _cut: dict[Part, tuple[Ints, Tokens]] = field(default_factory=dict)

    def cut(self, part: Part) -> tuple[Ints, Tokens]:
        """Each record's slot, and each slot's tokens."""
        if part not in self._cut:
            column = self.columns[part.attribute]
            self._cut[part] = (
                _names(column, self.columns[part.other]) if part.other else (column.slots, _tokens(part, column))
            )
        return self._cut[part]

    def of(self, part: Part, records: Ints) -> tuple[Ints, Ints]:
        """Every token of these records, after the place in `records` that it belongs to."""
        slots, tokens = self.cut(part)
        return tokens.of(slots.take(records))

    def of_key(self, key: tuple[Part, ...], records: Ints) -> tuple[Ints, Ints]:
        """The same for a key, whose tokens are all combinations of those of its parts."""
        places = np.arange(len(records))
        hashes: Ints = np.zeros(len(records), np.uint64)
        for part in key:
            at, own = self.of(part, records[places])
            places, hashes = places[at], scattered(hashes[at] * ODD + own)
        return places, hashes


def _tokens(part: Part, column: Column) -> Tokens:
    texts = column.texts.slice(1)
    match part.form:
        case "same" if column.attribute.kind in SEVERAL and column.several.any():
            return _listed(texts.str.split(" "))
        case "head":
            return _single(texts.str.head(int(part.size)).hash().to_numpy())
        case "tail":
            return _single(texts.str.tail(int(part.size)).hash().to_numpy())
        case "words":
            return _listed(texts.str.split(" ").list.head(_MOST_WORDS))
        case "typo":
            return _deletions(texts.str.head(_LONGEST_SPELLED))
        case "nicknames":
            full = nicknames().group_by("nickname").agg("name")
            known = texts.to_frame("nickname").join(full, on="nickname", how="left", maintain_order="left")
            return _listed(known.select(pl.concat_list("nickname", pl.col("name").fill_null([]))).to_series())
        case "window":
            return _cells(_coordinates(column) / part.size)
    return _single(column.prints[1:])


def _single(hashes: Ints) -> Tokens:
    return Tokens(np.append(0, np.ones(len(hashes), np.int8)), hashes)


def _listed(items: pl.Series) -> Tokens:
    return Tokens(np.append(0, items.list.len().to_numpy()), items.explode(empty_as_null=False).hash().to_numpy())


def _names(given: Column, surname: Column) -> tuple[Ints, Tokens]:
    """Both names, either way round."""
    both = (given.slots != EMPTY) & (surname.slots != EMPTY)
    return np.cumsum(both) * both, _single(given.prints[given.slots[both]] + surname.prints[surname.slots[both]])


def _deletions(texts: pl.Series) -> Tokens:
    """The text, and the text without each of its characters in turn. Texts that are one typo apart share one."""
    sizes = texts.str.len_chars().to_numpy().astype(np.int64) + 1
    frame = pl.DataFrame({"text": texts[np.repeat(np.arange(len(texts)), sizes)], "at": ranges(0 * sizes, sizes)})
    text, at = pl.col("text"), pl.col("at")
    return Tokens(
        np.append(0, sizes), frame.select((text.str.head(at) + text.str.slice(at + 1)).hash()).to_series().to_numpy()
    )


def _coordinates(column: Column) -> Floats:
    if column.attribute.kind == "place":
        return column.points[:, :2]
    if column.attribute.kind == "date":
        return column.numbers[:, None]
    return (np.sign(column.numbers) * np.log1p(np.abs(column.numbers) * 1e4))[:, None]


def _cells(coordinates: Floats) -> Tokens:
    """The corners of each point's cell of a grid, which it shares with the cells around it."""
    known = ~np.isnan(coordinates).any(axis=1)
    cells = np.floor(coordinates[known]).astype(np.int64)
    corners = np.array(list(product((0, 1), repeat=coordinates.shape[1])))
    numbers = ((cells[:, None, :] + corners) << 32 * np.arange(coordinates.shape[1])).sum(axis=2)
    return Tokens(np.where(known, len(corners), 0), scattered(numbers.ravel().view(np.uint64)))
