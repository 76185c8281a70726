"""One attribute's values, cleaned as its kind asks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Floats, Ints, Strings, compacted
from engine.data.attribute import Attribute
from engine.data.batches import once
from engine.data.tokens import code_points

EMPTY = 0
"""The slot of a missing value, whose text is empty."""
_FEW = 100_000
Form = Callable[[pl.Expr], pl.Expr]


@dataclass(frozen=True, eq=False)
class Column:
    attribute: Attribute
    slots: Ints
    """For each record, its value's place in `texts`."""
    texts: pl.Series
    """The distinct values. A cell with several, such as two phone numbers, has spaces between them."""
    uses: Ints
    """How many records of the whole tables hold each value. Identical records count once."""

    def only(self, records: Ints) -> "Column":
        used, slots = compacted(np.append(self.slots[records], EMPTY), len(self.texts))
        return replace(self, slots=slots[:-1], texts=self.texts[used], uses=self.uses[used])

    @once
    def information(self) -> float:
        """How much an agreement says: minus the log of the chance that two records agree."""
        uses = self.uses[1:].astype(np.float64)
        return float(np.log((uses.sum() ** 2 + 1) / (uses @ uses + 1)))

    @once
    def filled(self) -> float:
        return float(np.mean(self.slots != EMPTY))

    @once
    def prints(self) -> Ints:
        """A hash of each value."""
        return self.texts.hash().to_numpy()

    @property
    def is_small(self) -> bool:
        """Whether it has so few values that working something out for all of them pays."""
        return len(self.texts) < _FEW

    def strings(self, slots: Ints) -> list[str]:
        """These values as RapidFuzz takes them."""
        found: list[str] = self._strings[slots].tolist() if self.is_small else self.texts[slots].to_list()
        return found

    @once
    def _strings(self) -> Strings:
        return self.texts.to_numpy()

    def prints_of(self, form: Form, slots: Ints) -> Ints:
        """A hash of some form of these values, such as their digits alone."""
        if not self.is_small:
            return _hashed(form, self.texts[slots])
        if form not in self._forms:
            self._forms[form] = _hashed(form, self.texts)
        return self._forms[form][slots]

    @once
    def _forms(self) -> dict[Form, Ints]:
        return {}

    @once
    def initials(self) -> Ints:
        """For each value, a bit for the first letter of each of its words."""
        points, lengths = code_points(" " + self.texts + " ")
        return _bits(points[1:], (points[:-1] == ord(" ")) & (points[1:] != ord(" ")), lengths)

    @once
    def letters(self) -> Ints:
        """For each value, a bit for each character that it has."""
        points, lengths = code_points(self.texts + " ")
        return _bits(points, points != ord(" "), lengths)

    @once
    def lengths(self) -> Ints:
        return self.texts.str.len_chars().cast(pl.Int32).to_numpy()

    @once
    def several(self) -> Bools:
        """Which values have more than one word or item."""
        return self.texts.str.contains(" ", literal=True).to_numpy()

    @once
    def foreign(self) -> Bools:
        """Which values have letters outside the Latin alphabet."""
        return np.asarray(self.texts.str.len_bytes().to_numpy() != self.lengths)

    @once
    def numbers(self) -> Floats:
        """Each value as an amount or a count of days, or NaN."""
        if "date" in (self.attribute.kind, self.attribute.type):
            return self.texts.str.head(10).str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64).to_numpy()
        numbers = self.texts.cast(pl.Float64, strict=False).to_numpy()
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @once
    def points(self) -> Floats:
        """Each place as a point in space, in kilometres from the Earth's centre, or NaN."""
        degrees = self.texts.str.split_exact(" ", 1).struct.unnest().cast(pl.Float64, strict=False).to_numpy()
        latitude, longitude = np.radians(degrees).T
        around = 6371 * np.cos(latitude)
        return np.stack([around * np.cos(longitude), around * np.sin(longitude), 6371 * np.sin(latitude)], axis=1)

    @once
    def spans_lifetimes(self) -> bool:
        """Whether these are dates of birth or the like, of which a day more or less is a slip and not a delay."""
        days = self.numbers[~np.isnan(self.numbers)]
        return bool(len(days)) and float(np.ptp(np.quantile(days, [0.05, 0.95]))) > 20 * 365


def _hashed(form: Form, texts: pl.Series) -> Ints:
    return texts.to_frame("text").select(form(pl.col("text")).hash()).to_series().to_numpy()


def _bits(points: Ints, counted: Bools, lengths: Ints) -> Ints:
    bits = counted.astype(np.uint64) << (points % 61).astype(np.uint64)
    return np.asarray(np.bitwise_or.reduceat(bits, np.cumsum(lengths) - lengths))
