"""Pairs up the columns of two tables, by their names and by their contents."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, reduce
from operator import add

import numpy as np
import polars as pl

from engine.data.arrays import Floats
from engine.data.attribute import Columns, Kind
from engine.data.headers import header_key, header_words, is_meaningless, meaning
from engine.data.table import Table
from engine.io.values.dates import ISO_DATE, as_dates
from engine.io.values.text import sample, share
from engine.schema.column_similarity import Sketch, agreement, position_in, resemblance, sketch, vocabulary_overlap
from engine.schema.kinds import guess_kind
from engine.schema.types import value_type

Pair = tuple[Columns, Columns]

_ENOUGH, _SAME_KIND = 0.35, 0.3
_TELLING = ("given_name", "surname", "full_name", "organisation", "address", "phone", "email", "postcode", "place")
"""Two columns of one of these kinds very likely belong together, however differently they are written."""
_PARTS = {"name": ("first name", "middle name", "last name"), "address": ("house number", "street")}


def pairs_between(left: Table, right: Table) -> list[Pair]:
    """The left table's columns and the right one's that hold the same thing."""
    pairs = _same_names(left.values.columns, right.values.columns)
    if len(pairs) < max(left.values.width, right.values.width):
        ours, theirs = _Side(left, right), _Side(right, left)
        pairs = _flipped(_split_names(theirs, ours, _flipped(_split_names(ours, theirs, pairs))))
        pairs += _alike(ours, theirs, pairs)
        pairs = _flipped(_add_parts(theirs, ours, _flipped(_add_parts(ours, theirs, pairs))))
    return pairs


@dataclass(frozen=True)
class _Side:
    table: Table
    other: Table

    @cached_property
    def columns(self) -> dict[str, pl.Series]:
        """Numbers that fall, as day counts, just where the other table's dates do are taken for dates."""
        spans = [span for column in self.other.values if (span := _date_span(sample(column.alias(""))))]
        columns = {column.name: column.alias("") for column in self.table.values}
        for header, column in columns.items():
            some = sample(column)
            if spans and share(some, r"^[0-9.]+$") > 0.8 and (span := _date_span(as_dates(some, header))):
                slack = (span[1] - span[0]) / 5 + 1
                if any(abs(span[0] - first) <= slack and abs(span[1] - last) <= slack for first, last in spans):
                    columns[header] = as_dates(column, header)
        return columns

    @cached_property
    def _sketches(self) -> dict[str, Sketch]:
        return {}

    def sketch(self, columns: Columns) -> Sketch:
        for header in columns:
            if header not in self._sketches:
                self._sketches[header] = sketch(self.columns[header])
        return reduce(add, (self._sketches[header] for header in columns))

    def kind(self, header: str) -> Kind:
        return guess_kind(self.columns[header], (header,), value_type(self.columns[header], header))

    def unpaired(self, pairs: list[Pair]) -> list[str]:
        """Given pairs that have this side first."""
        paired = {header for ours, _ in pairs for header in ours}
        return [header for header in self.table.values.columns if header not in paired]


def _date_span(values: pl.Series) -> tuple[int, int] | None:
    """The years between which most values lie."""
    if share(values, ISO_DATE) < 0.5:
        return None
    years = values.filter(values.str.contains(ISO_DATE)).str.head(4).cast(pl.Int32).sort()
    return years[len(years) // 10], years[len(years) * 9 // 10]


def _flipped(pairs: list[Pair]) -> list[Pair]:
    return [(theirs, ours) for ours, theirs in pairs]


def _same_names(left: list[str], right: list[str]) -> list[Pair]:
    partners = {header: header for header in left if header in right and not is_meaningless(header)}
    free = {header_key(header): header for header in reversed(right) if header not in partners}
    for header in left:
        if header not in partners and header_key(header) in free and not is_meaningless(header):
            partners[header] = free.pop(header_key(header))
    return [((ours,), (theirs,)) for ours, theirs in partners.items()]


def _split_names(ours: _Side, theirs: _Side, pairs: list[Pair]) -> list[Pair]:
    """Pairs a whole name or address of ours with its parts among theirs, where the headers say so."""
    for whole in ours.unpaired(pairs):
        free = {meaning(header): header for header in theirs.unpaired(_flipped(pairs))}
        parts = tuple(free[part] for part in _PARTS.get(meaning(whole) or "", ()) if part in free)
        rivals = {meaning(header) for header in ours.table.values.columns} & set(_PARTS.get(meaning(whole) or "", ()))
        if len(parts) > 1 and not rivals and meaning(whole) not in free and header_key(whole) != "title":
            pairs = [*pairs, ((whole,), _in_order(parts, theirs, ours.columns[whole]))]
    return pairs


def _alike(ours: _Side, theirs: _Side, pairs: list[Pair]) -> list[Pair]:
    left, right = ours.unpaired(pairs), theirs.unpaired(_flipped(pairs))
    if not left or not right:
        return []
    scores = resemblance([ours.sketch((h,)) for h in left], [theirs.sketch((h,)) for h in right])
    scores = scores + np.array([[_name_likeness(a, b) for b in right] for a in left])
    kinds = [ours.kind(header) for header in left], [theirs.kind(header) for header in right]
    scores = scores + np.array([[_SAME_KIND * (a == b and a in _TELLING) for b in kinds[1]] for a in kinds[0]])
    likely = [(a[0], b[0]) for a, b in pairs] + [(left[i], right[j]) for i, j in _best_first(scores)]
    likely.sort(key=lambda pair: -sample(ours.columns[pair[0]]).n_unique())
    keys = [(ours.columns[a], theirs.columns[b]) for a, b in likely[:3]]
    scores = scores + agreement([ours.columns[h] for h in left], [theirs.columns[h] for h in right], keys)
    return [((left[i],), (right[j],)) for i, j in _best_first(scores)]


def _name_likeness(a: str, b: str) -> float:
    if is_meaningless(a) or is_meaningless(b):
        return 0.1 * (a == b)
    if meaning(a) and meaning(b):
        related = {meaning(a), meaning(b)} & {"name", "address", "description"}
        return 0.35 if meaning(a) == meaning(b) else 0 if related else -0.2
    ours, theirs = ({meaning(word) or word for word in (header_words(h) or (h,))} for h in (a, b))
    spelling = SequenceMatcher(None, header_key(a), header_key(b)).ratio()
    return 0.3 * max(len(ours & theirs) / len(ours | theirs), 2 * spelling - 1)


def _best_first(scores: Floats) -> list[tuple[int, int]]:
    chosen: dict[int, int] = {}
    rows, columns = np.nonzero(scores >= _ENOUGH)
    for n in np.argsort(-scores[rows, columns], kind="stable"):
        if rows[n] not in chosen and columns[n] not in chosen.values():
            chosen[int(rows[n])] = int(columns[n])
    return list(chosen.items())


def _add_parts(ours: _Side, theirs: _Side, pairs: list[Pair]) -> list[Pair]:
    """Joins a spare column of ours to a pair where that brings our words clearly closer to theirs."""
    pairs = list(pairs)
    for spare in ours.unpaired(pairs)[:50]:
        gains = {}
        for n, (parts, whole) in enumerate(pairs[:50]):
            if len(whole) == 1 and (target := theirs.sketch(whole)).kind == "text":
                before, after = (vocabulary_overlap(ours.sketch(p), target) for p in (parts, (*parts, spare)))
                gains[n] = after - before
        if gains and gains[best := max(gains, key=gains.__getitem__)] > 0.03:
            parts, whole = pairs[best]
            pairs[best] = (_in_order((*parts, spare), ours, theirs.columns[whole[0]]), whole)
    return pairs


def _in_order(parts: Columns, side: _Side, whole: pl.Series) -> Columns:
    """As the other table writes them: “Smith, John” puts the surname first."""
    places = {header: position_in(whole, side.columns[header]) for header in parts}
    return parts if None in places.values() else tuple(sorted(parts, key=lambda header: places[header] or 0))
