"""Finds placeholders: stock values such as 1900-01-01 or noemail@…, which stand where the truth is not known."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from engine.cleaning.values import cleaned
from engine.data.arrays import Ints
from engine.data.attribute import Kind
from engine.data.column import EMPTY, Column

_FILLER = r"0+|9{4,}|x{3,}|tb[acd]"
_UNKNOWN = r"x{3,}|tb[acd]|unbekannt|inconnue?|desconocid[oa]|onbekend|sconosciuto|not (known|given|provided|specified)"
_STOCK: dict[Kind, str] = {
    "phone": "|".join([*(f"{digit}{{5,}}" for digit in range(1, 10)), "1?2345678(90?)?", r"[^1-9]*"]),
    "email": r"(no[-_.]?(e?-?mail|reply|ne)?|n/?a|unknown|test|dummy|nobody|keine|x+)@.*|[^@.]*",
    "date": r"0001-01-01|1753-01-01|1899-12-3[01]|1900-01-01|2999-12-31|9999-.*",
    "place": r"0\.0 0\.0",
    "identifier": _FILLER,
    "postcode": _FILLER,
    **dict.fromkeys(("given_name", "surname", "full_name", "organisation", "address"), _UNKNOWN),
}
"""These are placeholders however few records hold them."""
_PERSONAL: tuple[Kind, ...] = ("phone", "email", "identifier", "address", "full_name", "date")
"""Kinds of which few records share a value. A city, a surname or a large company's name is common in earnest."""
_NAMING: tuple[Kind, ...] = (*_PERSONAL, "surname", "organisation", "text")
_FEWEST_RECORDS, _FAR_COMMONER, _USUAL_RANK = 8, 8, 10
"""A stock value has at least eight records, and eight times as many as the tenth commonest value."""
_MOST_SHARED = 20
"""Where most records share their value with more than this many, as payments do an account, none stands out."""
MOST_HOLDERS = 200


def find_placeholders(columns: Sequence[Column], distinct: Ints) -> list[Ints]:
    """For each column, the slots of its placeholders. `distinct` are the records that are no copy."""
    suspects = [too_common(column) for column in columns]
    stock = [known_placeholders(column) for column in columns]
    doubted = [np.union1d(*both) for both in zip(suspects, stock, strict=True)]
    found = []
    for column, own, known in zip(columns, suspects, stock, strict=True):
        others = [pair for pair in zip(columns, doubted, strict=True) if pair[0] is not column]
        holders = (distinct[column.slots[distinct] == slot][:MOST_HOLDERS] for slot in own)
        unvouched = [not _vouched(column, records, others) for records in holders]
        restored = _slots(column, column.attribute.restored)
        found.append(np.setdiff1d(np.union1d(known, own[np.array(unvouched, bool)]), [EMPTY, *restored]))
    return found


def known_placeholders(column: Column) -> Ints:
    listed = _slots(column, column.attribute.placeholders)
    if pattern := _STOCK.get(column.attribute.kind):
        return np.union1d(listed, np.flatnonzero(column.texts.str.contains(f"^(?:{pattern})$").to_numpy()))
    return listed


def too_common(column: Column) -> Ints:
    kind, uses = column.attribute.kind, column.uses[1:]
    if kind not in _PERSONAL or len(uses) < 2 * _USUAL_RANK:
        return np.zeros(0, int)
    usual = np.sort(np.append(uses[uses > 1], [1] * _USUAL_RANK))[-_USUAL_RANK]
    outlying = uses >= max(_FEWEST_RECORDS, _FAR_COMMONER * usual)
    if not len(slots := np.flatnonzero(outlying) + 1):
        return slots
    if kind == "date":  # A busy day of payments is real.
        return slots if column.spans_lifetimes else slots[column.texts[slots].str.ends_with("-01-01").to_numpy()]
    return slots if uses[uses <= _MOST_SHARED].sum() > uses[~outlying].sum() / 2 else slots[:0]


def _vouched(column: Column, holders: Ints, others: Sequence[tuple[Column, Ints]]) -> bool:
    """Whether the records that hold a value agree on who they are, like the invoices of one large customer."""
    naming = [(other, doubted) for other, doubted in others if other.attribute.kind in _NAMING]
    if column.attribute.kind == "full_name" and not any(other.attribute.kind in _PERSONAL for other, _ in naming):
        return True
    for other, doubted in naming:
        values, counts = np.unique(other.slots[holders], return_counts=True)
        # Stock values come together: no phone, no email. A name is too common just when its owner is.
        real = (values != EMPTY) & (~np.isin(values, doubted) | (other.attribute.kind == "full_name"))
        if other.information > 1.5 and (counts[real] > len(holders) / 2).any():
            return True
    return False


def _slots(column: Column, values: Sequence[str]) -> Ints:
    if not values:
        return np.zeros(0, int)
    wanted = cleaned(pl.Series(values), column.attribute.kind)
    return np.flatnonzero(column.texts.is_in(wanted.implode()).to_numpy())
