"""The tests on the ladders of `levels`. Each takes pairs of cleaned values that are present and unequal."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from anyascii import anyascii
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from engine.data.arrays import Bools, Floats, Ints
from engine.data.batches import once
from engine.data.column import Column
from engine.schema.lexicon import nicknames

_LONGEST = 300
"""Comparing spellings takes time with the square of their length, so only this many characters are read."""
_MARKS = r"[0-9]+(?:[a-z]\b)?|[+#]+|\b(?:[js]r|i{2,3}|iv)\b"
"""Numbers, symbols and suffixes. A change in one is no typo: it makes another flat, model or person."""
_ONE_TYPO, _TWO_TYPOS = 4, 16
"""The fewest characters in which that many can be told from another word."""


@dataclass(frozen=True, eq=False)
class Values:
    """Pairs of values, as slots `a` of `column` and `b` of `other`."""

    column: Column
    a: Ints
    other: Column
    b: Ints

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, which: Bools | Ints) -> "Values":
        fewer = Values(self.column, self.a[which], self.other, self.b[which])
        if "distance" in vars(self):
            vars(fewer)["distance"] = self.distance[which]
        return fewer

    @once
    def x(self) -> pl.Series:
        return self.column.texts[self.a].alias("x")

    @once
    def y(self) -> pl.Series:
        return self.other.texts[self.b].alias("y")

    @once
    def shorter(self) -> Ints:
        return np.minimum(self.column.lengths[self.a], self.other.lengths[self.b])

    @once
    def longer(self) -> Ints:
        return np.maximum(self.column.lengths[self.a], self.other.lengths[self.b])

    @once
    def distance(self) -> Floats:
        """Characters added, dropped, replaced or swapped."""
        short, distances = np.flatnonzero(self.longer <= _LONGEST), self.longer.astype(np.float32)
        x, y = self.column.strings(self.a[short]), self.other.strings(self.b[short])
        distances[short] = process.cpdist(x, y, scorer=OSA.distance, dtype=np.float32)
        return distances

    @property
    def initials(self) -> tuple[Ints, Ints]:
        return self.column.initials[self.a], self.other.initials[self.b]

    @property
    def difference(self) -> Floats:
        return np.abs(self.column.numbers[self.a] - self.other.numbers[self.b])

    @property
    def relative_difference(self) -> Floats:
        larger = np.maximum(np.abs(self.column.numbers[self.a]), np.abs(self.other.numbers[self.b]))
        return np.asarray((self.difference / larger.clip(min=1e-30)).round(4))

    @property
    def kilometres(self) -> Floats:
        chord = np.linalg.norm(self.column.points[self.a] - self.other.points[self.b], axis=1)
        return np.asarray(2 * 6371 * np.arcsin((chord / (2 * 6371)).clip(max=1)))

    def are(self, test: pl.Expr) -> Bools:
        return pl.DataFrame([self.x, self.y]).select(test.fill_null(False)).to_series().to_numpy(writable=True)

    def either_way(self, test: Callable[[pl.Expr, pl.Expr], pl.Expr]) -> Bools:
        return self.are(test(_X, _Y) | test(_Y, _X))

    def among(self, likely: Bools, test: "Callable[[Values], Bools]") -> Bools:
        """A costly test, on the few that pass a cheap one."""
        passed, at = np.zeros(len(self), bool), np.flatnonzero(likely)
        if len(at):
            passed[at] = test(self[at])
        return passed


_X, _Y = pl.col("x"), pl.col("y")


def _score(x: pl.Series, y: pl.Series, scorer: Callable[..., float]) -> Floats:
    sides = (side.str.head(_LONGEST).to_list() for side in (x, y))
    return np.asarray(process.cpdist(*sides, scorer=scorer, dtype=np.float32))


def _each(values: Values, test: Callable[[str, str], Any]) -> Bools:
    return np.array(
        [
            bool(test(x, y))
            for x, y in zip(values.column.strings(values.a), values.other.strings(values.b), strict=True)
        ],
        bool,
    )


def _marks(text: pl.Expr) -> pl.Expr:
    return text.str.extract_all(_MARKS).list.join(" ")


def _same_marks(values: Values) -> Bools:
    same = ~values.are(_X.str.contains(_MARKS) | _Y.str.contains(_MARKS))
    return same | values.among(~same, lambda some: some.are(_marks(_X) == _marks(_Y)))


def _overlapping(values: Values) -> Bools:
    """Could the shorter value stand whole in the longer one?"""
    return np.asarray(values.distance == values.longer - values.shorter)


def slip(values: Values) -> Bools:
    """A typo in a code, where it may be in a digit."""
    return np.asarray((values.distance == 1) & (values.longer >= _ONE_TYPO))


def typo(values: Values) -> Bools:
    allowed = (values.longer >= _ONE_TYPO).astype(int) + (values.longer >= _TWO_TYPOS)
    return values.among((values.distance > 0) & (values.distance <= allowed), _same_marks)


def respaced(values: Values) -> Bools:
    def squashed(text: pl.Expr) -> pl.Expr:
        return pl.concat_str(
            text.str.replace_all(" ", ""), text.str.extract_all("[0-9]+").list.join(" "), separator="|"
        )

    return values.among(values.distance <= 6, lambda some: some.are(squashed(_X) == squashed(_Y)))


def reordered(values: Values) -> Bools:
    def same_words(some: Values) -> Bools:
        return some.are(_X.str.split(" ").list.sort() == _Y.str.split(" ").list.sort()) & _same_marks(some)

    return values.among((values.longer == values.shorter) & np.equal(*values.initials), same_words)


def transliterated(values: Values) -> Bools:
    def alike(some: Values) -> Bools:
        x, y = (pl.Series([re.sub(r"\W", "", anyascii(text)).lower() for text in side]) for side in (some.x, some.y))
        return np.asarray(_score(x, y, OSA.distance) <= np.minimum(some.shorter // 4, 3)) & _same_marks(some)

    foreign = values.column.foreign[values.a] != values.other.foreign[values.b]
    return values.among(foreign, alike)


def inside(values: Values) -> Bools:
    """As whole words, and more than an initial."""

    def contained(some: Values) -> Bools:
        return some.either_way(lambda x, y: (" " + x + " ").str.contains(" " + y + " ", literal=True)) & _same_marks(
            some
        )

    return values.among(_overlapping(values) & (values.shorter > 2), contained)


def code_inside(values: Values) -> Bools:
    likely = _overlapping(values) & (values.shorter >= 4)
    return values.among(likely, lambda some: some.either_way(lambda x, y: x.str.contains(y, literal=True)))


def shared_item(values: Values) -> Bools:
    several = values.column.several[values.a] | values.other.several[values.b]
    shared = _X.str.split(" ").list.set_intersection(_Y.str.split(" ")).list.len() > 0
    return values.among(several, lambda some: some.are(shared))


def similar_spelling(values: Values) -> Bools:
    return np.asarray(values.distance <= 0.34 * values.longer)


def nearly_spelled(values: Values) -> Bools:
    return values.among(values.distance <= 0.2 * values.longer, _same_marks)


def similar_words(values: Values) -> Bools:
    return np.asarray(_score(values.x, values.y, fuzz.token_set_ratio) >= 75)


def _is_nickname(x: pl.Expr, y: pl.Expr) -> pl.Expr:
    known = nicknames()
    return (x + " " + y).is_in((known["name"] + " " + known["nickname"]).implode())


def nickname(values: Values) -> Bools:
    return values.either_way(_is_nickname)


def initial(values: Values) -> Bools:
    return values.among(_overlapping(values), lambda some: some.either_way(lambda x, y: x.str.starts_with(y)))


def acronym(values: Values) -> Bools:
    def spells(short: str, long: str) -> bool:
        words = long.split()
        initials = {
            "".join(word[0] for word in words[:count] if kept or word not in ("and", "of"))
            for kept in (True, False)
            for count in (len(words), len(words) - 1)
        }
        return len(words) > 1 and len(short) > 1 and short in initials

    likely = (values.shorter <= 6) & (values.longer > 2 * values.shorter)
    return values.among(likely, lambda some: _each(some, lambda x, y: spells(*sorted((x, y), key=len))))


def _name_parts(name: pl.Expr) -> tuple[pl.Expr, pl.Expr, pl.Expr]:
    words = name.str.split(" ")
    return (
        words.list.first(),
        words.list.slice(1, (words.list.len().cast(pl.Int32) - 2).clip(0)).list.join(" "),
        words.list.last(),
    )


def _same_surname(values: Values) -> Bools:
    x, y = values.initials
    return values.among(np.bitwise_count(x ^ y) <= 2, lambda some: some.are(_X.str.tail(3) == _Y.str.tail(3)))


def same_person(values: Values) -> Bools:
    (first, middle, last), (other_first, other_middle, other_last) = _name_parts(_X), _name_parts(_Y)
    firsts = (first == other_first) | _is_nickname(first, other_first) | _is_nickname(other_first, first)
    cut = (middle == other_middle.str.head(1)) | (other_middle == middle.str.head(1))
    return values.among(
        _same_surname(values), lambda some: some.are(firsts & (last == other_last) & (cut | (middle == other_middle)))
    )


def part_of_name(values: Values) -> Bools:
    """Each word of the shorter name is, or starts, a word of the other, and they share a whole one."""

    def fits(x: str, y: str) -> bool:
        few, many = sorted((x.split(), y.split()), key=len)
        starts = (any(word.startswith(other) or other.startswith(word) for other in many) for word in few)
        return any(len(word) > 1 and word in many for word in few) and all(starts)

    x, y = values.initials
    return values.among((x & y == x) | (x & y == y), lambda some: _each(some, fits))


def _street(address: pl.Expr) -> pl.Expr:
    return address.str.replace_all(r"\S*[0-9]\S* ?", "").str.strip_chars()


def _same_street(values: Values) -> Bools:
    x, y = pl.DataFrame([values.x, values.y]).select(_street(_X), _street(_Y))
    shorter = np.minimum(*(side.str.len_chars().to_numpy() for side in (x, y)))
    spelled = _score(x, y, OSA.distance) <= np.minimum(shorter // 4, 2)
    return np.asarray(spelled | ((shorter > 4) & (_score(x, y, fuzz.partial_ratio) >= 88)))


def same_door(values: Values) -> Bools:
    return values.among(
        values.distance <= 0.75 * values.longer, lambda some: some.among(_same_marks(some), _same_street)
    )


def same_building(values: Values) -> Bools:
    def fewer_numbers(x: pl.Expr, y: pl.Expr) -> pl.Expr:
        return (_marks(x) == "") | (" " + _marks(y)).str.ends_with(" " + _marks(x))

    likely = (values.longer - values.shorter).clip(max=8) + 2 >= np.minimum(values.distance, 10)
    return values.among(likely, lambda some: some.among(some.either_way(fewer_numbers), _same_street))


def same_ending(values: Values) -> Bools:
    likely = _overlapping(values) & (values.shorter >= 7)
    return values.among(likely, lambda some: some.either_way(lambda x, y: x.str.ends_with(y)))


def same_mailbox(values: Values) -> Bools:
    def mailbox(email: pl.Expr) -> pl.Expr:
        return email.str.split("@").list.first()

    return values.among(values.are(_X.str.head(4) == _Y.str.head(4)), lambda some: some.are(mailbox(_X) == mailbox(_Y)))


def same_district(values: Values) -> Bools:
    half = (pl.min_horizontal(_X.str.len_chars(), _Y.str.len_chars()) + 1) // 2
    return values.are(_X.str.slice(0, half.clip(2)) == _Y.str.slice(0, half.clip(2)))


def same_day_nearly(values: Values) -> Bools:
    def turned(date: pl.Expr) -> pl.Expr:
        return date.str.head(5) + date.str.tail(2) + date.str.slice(4, 3)

    swapped = values.among(values.distance <= 4, lambda some: some.are(turned(_X) == _Y))
    return np.asarray(slip(values) | swapped | (values.difference <= 3))


def same_season(values: Values) -> Bools:
    year_only = values.among(
        values.difference < 366, lambda some: some.either_way(lambda x, y: x == y.str.head(4) + "-01-01")
    )
    return np.asarray((values.difference <= 31) | year_only)
