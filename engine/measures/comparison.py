"""One batch of pairs on one attribute: what its measures have in common, worked out once."""

import dataclasses
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from engine.data.arrays import Bools, Floats, Ints
from engine.data.batches import once
from engine.data.excerpt import Excerpt
from engine.data.fields import Field
from engine.data.pairs import Pairs


@dataclass(frozen=True, eq=False)
class Comparison:
    """Measures of two values work on `x` and `y`, the distinct pairs of present values, and `spread` the result."""

    records: Excerpt
    attribute: str | None
    """None compares whole records."""
    pairs: Pairs
    _others: dict[str | None, "Comparison"] = dataclasses.field(default_factory=dict)
    _taken: dict[object, Floats] = dataclasses.field(default_factory=dict)

    def on(self, attribute: str | None) -> "Comparison":
        """The same pairs on another attribute."""
        return self._others.setdefault(attribute, Comparison(self.records, attribute, self.pairs, self._others))

    def take(self, compute: Callable[..., Floats], *arguments: Hashable) -> Floats:
        """A metric's values, computed once however many measures build on them."""
        if (key := (compute, arguments)) not in self._taken:
            self._taken[key] = compute(self, *arguments)
        return self._taken[key]

    def release(self) -> None:
        """Frees the batch now: the comparisons refer to each other, so the collector would only do it late."""
        self._others.clear()

    @once
    def field(self) -> Field:
        return self.records.whole if self.attribute is None else self.records.fields[self.attribute]

    @once
    def slots(self) -> Pairs:
        """The two values of each pair."""
        return Pairs(self.field.slots[self.pairs.a], self.field.slots[self.pairs.b])

    @once
    def sketches(self) -> tuple[Ints, Ints]:
        return self.field.sketches[self.slots.a], self.field.sketches[self.slots.b]

    @once
    def _distinct(self) -> tuple[Pairs, Bools, Ints | slice]:
        slots = self.slots
        present = self.field.present[slots.a] & self.field.present[slots.b]
        if len(self.field.present) > min(len(self.field.slots) / 2, 5000):  # Few pairs repeat: sorting would not pay.
            return slots[present], present, slice(None)
        keys, inverse = np.unique(slots[present].keys, return_inverse=True)
        return Pairs.from_keys(keys), present, inverse

    @property
    def x(self) -> Ints:
        return self._distinct[0].a

    @property
    def y(self) -> Ints:
        return self._distinct[0].b

    def spread(self, scores: Floats | Ints | Bools) -> Floats:
        """From one score per distinct pair of values to one per pair of records."""
        _, present, inverse = self._distinct
        result = np.full(len(self.pairs), np.nan)
        result[present] = scores[inverse]
        return result

    @once
    def shared_words(self) -> csr_array:
        return self._shared(self.field.terms)

    @once
    def shared_letters(self) -> csr_array:
        return self._shared(self.field.letters.terms)

    def _shared(self, terms: csr_array) -> csr_array:
        return csr_array(terms[self.x].multiply(terms[self.y]))

    @once
    def found_words(self) -> tuple[tuple[csr_array, csr_array], ...]:
        """For each direction: one record's words in this attribute, and those of them anywhere in the other record."""
        own = [self.field.terms[side] for side in (self.slots.a, self.slots.b)]
        if self.attribute is None:
            shared = own[0].multiply(own[1])
            return (own[0], shared), (own[1], shared)
        shared = self.on(None).found_words[0][1]
        return tuple((words, words.multiply(shared)) for words in own)


def ratio(part: Floats | Ints, whole: Floats | Ints) -> Floats:
    """Missing where there is nothing to divide by."""
    quotient: Floats = np.divide(part, whole, out=np.full(len(part), np.nan), where=whole > 0)
    return quotient
