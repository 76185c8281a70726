"""The tests on the ladders of `levels`. Each takes pairs of cleaned values that are present and unequal."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from anyascii import anyascii
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from engine.data.arrays import Bools, Floats, Ints, as_places
from engine.data.batches import once
from engine.data.column import Column, Form
from engine.data.pairs import Pairs
from engine.data.tokens import LONGEST_SPELLING, ODD
from engine.schema.lexicon import nicknames

_MARKS = r"[0-9]+(?:[a-z]\b)?|[+#]+|\b(?:[js]r|i{2,3}|iv)\b"
"""Numbers, symbols and suffixes. A change in one is no typo: it makes another flat, model or person."""
_ONE_TYPO, _TWO_TYPOS = 4, 16
"""The fewest characters in which that many can be told from another word."""
_KEPT = ("shorter", "longer", "_least", "_exact")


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
        at = as_places(which)
        fewer = Values(self.column, self.a[at], self.other, self.b[at])
        vars(fewer).update({name: own[at] for name, own in vars(self).items() if name in _KEPT})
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
    def _least(self) -> Ints:
        """No pair's distance is less. Each character that only one of the two has takes an edit."""
        least = self.longer - self.shorter
        if not (self.column.is_small and self.other.is_small):
            return least
        x, y = self.column.letters[self.a], self.other.letters[self.b]
        return np.asarray(np.maximum(least, np.maximum(np.bitwise_count(x & ~y), np.bitwise_count(y & ~x))))

    @once
    def _exact(self) -> Bools:
        """Where `_least` has been made the distance itself."""
        return np.zeros(len(self), bool)

    def within(self, edits: Floats | Ints | int) -> Bools:
        """Whether at most so many characters are added, dropped, replaced or swapped."""
        if len(unsure := np.flatnonzero((self._least <= edits) & ~self._exact)):
            short = unsure[self.longer[unsure] <= LONGEST_SPELLING]
            x, y = self.column.strings(self.a[short]), self.other.strings(self.b[short])
            self._least[unsure], self._exact[unsure] = self.longer[unsure], True
            self._least[short] = process.cpdist(x, y, scorer=OSA.distance, dtype=np.int32)
        return np.asarray(self._least <= edits)

    def alike(self, form: Form, other_form: Form | None = None) -> Bools:
        """Whether they are equal in this form."""
        return np.equal(self.column.prints_of(form, self.a), self.other.prints_of(other_form or form, self.b))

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
    sides = (side.str.head(LONGEST_SPELLING).to_list() for side in (x, y))
    return np.asarray(process.cpdist(*sides, scorer=scorer, dtype=np.float32))


def _each(values: Values, test: Callable[[str, str], bool]) -> Bools:
    """In Python, so each two values are tested once."""
    _, first, places = np.unique(Pairs(values.a, values.b).keys, return_index=True, return_inverse=True)
    tested = map(test, values.column.strings(values.a[first]), values.other.strings(values.b[first]))
    return np.fromiter(tested, bool, len(first))[places]


def _marks(text: pl.Expr) -> pl.Expr:
    return text.str.extract_all(_MARKS).list.join(" ")


def _as_it_is(text: pl.Expr) -> pl.Expr:
    return text


def _same_marks(values: Values) -> Bools:
    return values.alike(_marks)


def _overlapping(values: Values) -> Bools:
    """Could the shorter value stand whole in the longer one?"""
    return values.within(values.longer - values.shorter)


def slip(values: Values) -> Bools:
    """A typo in a code, where it may be in a digit."""
    return values.within((values.longer >= _ONE_TYPO).astype(int))


def typo(values: Values) -> Bools:
    return values.among(values.within((values.longer >= _ONE_TYPO) + (values.longer >= _TWO_TYPOS) * 1), _same_marks)


def _squashed(text: pl.Expr) -> pl.Expr:
    return pl.concat_str(text.str.replace_all(" ", ""), text.str.extract_all("[0-9]+").list.join(" "), separator="|")


def respaced(values: Values) -> Bools:
    return values.among(values.within(6), lambda some: some.alike(_squashed))


def _sorted_words(text: pl.Expr) -> pl.Expr:
    return text.str.split(" ").list.sort().list.join(" ")


def reordered(values: Values) -> Bools:
    likely = (values.longer == values.shorter) & np.equal(*values.initials)
    return values.among(likely, lambda some: some.among(some.alike(_sorted_words), _same_marks))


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
    return values.within(0.34 * values.longer)


def nearly_spelled(values: Values) -> Bools:
    return values.among(values.within(0.2 * values.longer), _same_marks)


def similar_words(values: Values) -> Bools:
    return np.asarray(_score(values.x, values.y, fuzz.token_set_ratio) >= 75)


@cache
def _nickname_prints() -> pl.Series:
    name, nickname = (column.hash().to_numpy() for column in nicknames())
    return pl.Series(np.concatenate([name * ODD + nickname, nickname * ODD + name])).implode()


def _nicknamed(values: Values, form: Form) -> Bools:
    x, y = values.column.prints_of(form, values.a), values.other.prints_of(form, values.b)
    return pl.Series(x * ODD + y).is_in(_nickname_prints()).to_numpy(writable=True)


def nickname(values: Values) -> Bools:
    return _nicknamed(values, _as_it_is)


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


def _first_word(name: pl.Expr) -> pl.Expr:
    return name.str.split(" ").list.first()


def _last_word(name: pl.Expr) -> pl.Expr:
    return name.str.split(" ").list.last()


def _middle(name: pl.Expr) -> pl.Expr:
    return name.str.replace(r"^\S* ?", "").str.replace(r" ?\S*$", "")


def _middle_initial(name: pl.Expr) -> pl.Expr:
    return _middle(name).str.head(1)


def same_person(values: Values) -> Bools:
    def same_given_names(some: Values) -> Bools:
        middles = some.alike(_middle) | some.alike(_middle, _middle_initial) | some.alike(_middle_initial, _middle)
        return middles & (some.alike(_first_word) | _nicknamed(some, _first_word))

    x, y = values.initials
    return values.among(np.bitwise_count(x ^ y) <= 2, lambda some: some.among(some.alike(_last_word), same_given_names))


def part_of_name(values: Values) -> Bools:
    """Each word of the shorter name is, or starts, a word of the other, and they share a whole one."""

    def fits(x: str, y: str) -> bool:
        few, many = sorted((x.split(), y.split()), key=len)
        shared = False
        for word in few:
            if word in many:
                shared = shared or len(word) > 1
            elif not (word.startswith(tuple(many)) or f" {word}" in f" {' '.join(many)}"):
                return False
        return shared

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
    def near(some: Values) -> Bools:
        return some.among(some.within(0.75 * some.longer), _same_street)

    return values.among(values.alike(_digits), lambda some: some.among(_same_marks(some), near))


def _digits(text: pl.Expr) -> pl.Expr:
    return text.str.replace_all("[^0-9]+", "")


def same_building(values: Values) -> Bools:
    def fewer_numbers(x: pl.Expr, y: pl.Expr) -> pl.Expr:
        return (_marks(x) == "") | (" " + _marks(y)).str.ends_with(" " + _marks(x))

    gap = values.longer - values.shorter
    likely = (gap >= 8) | values.within(np.where(gap < 8, gap + 2, 0))
    return values.among(likely, lambda some: some.among(some.either_way(fewer_numbers), _same_street))


def same_ending(values: Values) -> Bools:
    likely = _overlapping(values) & (values.shorter >= 7)
    return values.among(likely, lambda some: some.either_way(lambda x, y: x.str.ends_with(y)))


def _mailbox(email: pl.Expr) -> pl.Expr:
    return email.str.split_exact("@", 0).struct[0]


def same_mailbox(values: Values) -> Bools:
    return values.alike(_mailbox)


def _start(code: pl.Expr) -> pl.Expr:
    return code.str.head(2)


def same_district(values: Values) -> Bools:
    half = (pl.min_horizontal(_X.str.len_chars(), _Y.str.len_chars()) + 1) // 2
    return values.among(values.alike(_start), lambda some: some.are(_X.str.head(half) == _Y.str.head(half)))


def _turned(date: pl.Expr) -> pl.Expr:
    return date.str.head(5) + date.str.tail(2) + date.str.slice(4, 3)


def same_day_nearly(values: Values) -> Bools:
    return np.asarray(slip(values) | values.alike(_turned, _as_it_is) | (values.difference <= 3))


def _new_year(date: pl.Expr) -> pl.Expr:
    return date.str.head(4) + "-01-01"


def same_season(values: Values) -> Bools:
    year_only = values.alike(_as_it_is, _new_year) | values.alike(_new_year, _as_it_is)
    return np.asarray((values.difference <= 31) | year_only)
