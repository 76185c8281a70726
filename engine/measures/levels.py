"""Agreement levels. Each kind has a ladder of tests, and the first that two cleaned values pass gives their level."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from engine.data.arrays import Bools, Floats, Ints, as_places
from engine.data.attribute import Kind
from engine.data.column import EMPTY, Column
from engine.data.excerpt import Excerpt
from engine.data.pairs import Pairs
from engine.measures import value_tests as tests
from engine.measures.comparison import Comparison
from engine.measures.value_tests import Values
from engine.schema.lexicon import nicknames


class Level(IntEnum):
    DIFFERENT = 0
    RESEMBLES = 1
    CLOSE = 2
    SAME = 3
    RARE = 4


RARE_USES = 6
"""A value is rare if at most this many different records hold it: one thing a few times over, or a household."""


@dataclass(frozen=True)
class Rung:
    level: Level
    reason: str
    test: Callable[[Values], Bools]


_ONE_OF_SEVERAL = Rung(Level.SAME, "a value that both cells list", tests.shared_item)
_TYPO = Rung(Level.CLOSE, "a typo", tests.typo)
_SLIP = Rung(Level.CLOSE, "a typo", tests.slip)
_SPACING = Rung(Level.CLOSE, "other spacing", tests.respaced)
_ORDER = Rung(Level.CLOSE, "the same words in another order", tests.reordered)
_SCRIPT = Rung(Level.CLOSE, "the same in another alphabet", tests.transliterated)
_INSIDE = Rung(Level.CLOSE, "one name inside the other", tests.inside)
_SPELLING = Rung(Level.RESEMBLES, "a similar spelling", tests.similar_spelling)
_WORDS = Rung(Level.RESEMBLES, "similar words", tests.similar_words)
_INITIAL = Rung(Level.RESEMBLES, "an initial, or the start of the name", tests.initial)
_NICKNAME = Rung(Level.CLOSE, "a nickname", tests.nickname)

LADDERS: dict[Kind, tuple[Rung, ...]] = {
    "given_name": (_TYPO, _NICKNAME, _INSIDE, _SCRIPT, _INITIAL, _SPELLING),
    "surname": (_TYPO, _INSIDE, _SCRIPT, _SPELLING),
    "full_name": (
        _TYPO,
        _ORDER,
        _SCRIPT,
        Rung(Level.CLOSE, "a nickname, or a middle name cut to its initial", tests.same_person),
        Rung(Level.RESEMBLES, "an initial, or a name left out", tests.part_of_name),
        Rung(Level.RESEMBLES, "a similar spelling", tests.nearly_spelled),
    ),
    "organisation": (_TYPO, _SPACING, _ORDER, _SCRIPT, _INSIDE, Rung(Level.CLOSE, "an acronym", tests.acronym), _WORDS),
    "address": (
        Rung(Level.CLOSE, "the same numbers in the same order, and a typo or more words in the rest", tests.same_door),
        Rung(Level.RESEMBLES, "the same street, with a number left out", tests.same_building),
    ),
    "phone": (_ONE_OF_SEVERAL, _SLIP, Rung(Level.CLOSE, "a prefix left out", tests.same_ending)),
    "email": (_ONE_OF_SEVERAL, _TYPO, Rung(Level.RESEMBLES, "the same name at another domain", tests.same_mailbox)),
    "identifier": (_ONE_OF_SEVERAL, _SLIP, Rung(Level.RESEMBLES, "one code inside the other", tests.code_inside)),
    "postcode": (_ONE_OF_SEVERAL, _SLIP, Rung(Level.RESEMBLES, "the same first half", tests.same_district)),
    "date": (
        Rung(Level.CLOSE, "a typo, swapped day and month, or at most 3 days apart", tests.same_day_nearly),
        Rung(Level.RESEMBLES, "at most 31 days apart, or only the year is known", tests.same_season),
    ),
    "amount": (
        Rung(Level.CLOSE, "at most 2% apart", lambda values: values.relative_difference <= 0.02),
        Rung(Level.RESEMBLES, "at most 10% apart", lambda values: values.relative_difference <= 0.1),
    ),
    "place": (
        Rung(Level.CLOSE, "at most 1 km apart", lambda values: values.kilometres <= 1),
        Rung(Level.RESEMBLES, "at most 25 km apart", lambda values: values.kilometres <= 25),
    ),
    "category": (_TYPO, _SCRIPT, Rung(Level.RESEMBLES, "one value inside the other", tests.inside)),
    "text": (_TYPO, _SPACING, _ORDER, _SCRIPT, _WORDS),
}
SWAPPED = Rung(Level.CLOSE, "first name and surname swapped", tests.typo)
_SWAPPED_WITH: dict[Kind, Kind] = {"given_name": "surname", "surname": "given_name"}
_NO_RUNG = -1


def level(c: Comparison) -> Floats:
    assert c.attribute is not None
    return _levels(c.records, c.records.columns[c.attribute], c.pairs)[0]


def highest_levels(column: Column, pairs: Pairs) -> tuple[Floats, Ints]:
    """A level that no pair exceeds, as a few levels and each pair's place among them. This compares no spelling."""
    x, y = column.slots.take(pairs.a), column.slots.take(pairs.b)
    ladder = (rung for rung in rungs(column.attribute.kind) if rung is not _ONE_OF_SEVERAL or column.several.any())
    levels = np.array([np.nan, max(rung.level for rung in ladder), Level.RARE], np.float32)
    return levels, (1 + (x == y).view(np.int8)) * ((x != EMPTY) & (y != EMPTY))


def reason(records: Excerpt, attribute: str, pair: Pairs) -> str:
    """Why one pair has its level, where its cleaned values are neither equal nor unrelated."""
    column = records.columns[attribute]
    rung = int(_levels(records, column, pair)[1][0])
    if rung == _NO_RUNG:
        return ""
    found = rungs(column.attribute.kind)[rung]
    if found is _NICKNAME:
        one, other = column.strings(column.slots[[pair.a[0], pair.b[0]]])
        names = [name for name, short in ((one, other), (other, one)) if (name, short) in nicknames().iter_rows()]
        return f"a nickname of {max(names, key=len).capitalize()}"
    return found.reason


def rungs(kind: Kind) -> tuple[Rung, ...]:
    return (*LADDERS[kind], SWAPPED) if kind in _SWAPPED_WITH else LADDERS[kind]


def _levels(records: Excerpt, column: Column, pairs: Pairs) -> tuple[Floats, Ints]:
    """Each pair's level, and the place of the rung that gave it."""
    x, y, kind = as_places(column.slots.take(pairs.a)), as_places(column.slots.take(pairs.b)), column.attribute.kind
    present = (x != EMPTY) & (y != EMPTY)
    unequal = np.flatnonzero(present & (x != y))
    rung = np.full(len(pairs), _NO_RUNG, np.int8)
    if len(column.texts) ** 2 < 100 * len(unequal):  # The same two values meet often.
        keys, places = np.unique(Pairs(x[unequal], y[unequal]).keys, return_inverse=True)
        distinct = Pairs.from_keys(keys)
        rung[unequal] = _climb(Values(column, distinct.a, column, distinct.b))[places]
    else:
        rung[unequal] = _climb(Values(column, x[unequal], column, y[unequal]))
    of_rung = np.array([*(one.level for one in rungs(kind)), Level.DIFFERENT], np.float32)
    if other := _opposite(records, column):
        far = unequal[of_rung.take(rung[unequal]) < Level.CLOSE]
        rung[far[_swapped(column, other, pairs[far])]] = len(LADDERS[kind])
    equal = np.where(column.uses[x] <= RARE_USES, np.float32(Level.RARE), np.float32(Level.SAME))
    return np.where(present, np.where(x == y, equal, of_rung.take(rung)), np.float32(np.nan)), rung


def _climb(values: Values) -> Ints:
    found, left = np.full(len(values), _NO_RUNG, np.int8), np.arange(len(values))
    for place, rung in enumerate(LADDERS[values.column.attribute.kind]):
        if len(left) and (passed := rung.test(values)).any():
            found[left[passed]] = place
            left, values = left[~passed], values[~passed]
    return found


def _opposite(records: Excerpt, column: Column) -> Column | None:
    """The surnames for a column of first names, and the reverse."""
    wanted = _SWAPPED_WITH.get(column.attribute.kind)
    return next((one for one in records.columns.values() if one.attribute.kind == wanted), None)


def _swapped(column: Column, other: Column, pairs: Pairs) -> Bools:
    """One record's name stands in the other's opposite column, and the reverse is at most a typo away or empty."""
    swapped = np.zeros(len(pairs), bool)
    for ours, theirs in ((pairs.a, pairs.b), (pairs.b, pairs.a)):
        at = np.flatnonzero(column.prints.take(column.slots.take(ours)) == other.prints.take(other.slots.take(theirs)))
        if not len(at):
            continue
        back = Values(column, column.slots[theirs[at]], other, other.slots[ours[at]])
        swapped[at[back.within(0) | tests.typo(back) | tests.nickname(back) | tests.initial(back)]] = True
    return swapped
