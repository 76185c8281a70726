"""Measures of amounts and dates. A value that is not one counts as missing."""

import numpy as np

from engine.data.arrays import Floats
from engine.measures.comparison import Comparison
from engine.measures.value_tests import Values


def _values(c: Comparison) -> Values:
    assert c.attribute is not None
    column = c.records.columns[c.attribute]
    return Values(column, column.slots[c.pairs.a], column, column.slots[c.pairs.b])


def difference(c: Comparison) -> Floats:
    """For dates, in days."""
    return _values(c).difference


def relative_difference(c: Comparison) -> Floats:
    return _values(c).relative_difference


def km_apart(c: Comparison) -> Floats:
    return _values(c).kilometres


def not_earlier(c: Comparison) -> Floats:
    return np.heaviside(_days_later(c), 1)


def not_later(c: Comparison) -> Floats:
    return np.heaviside(-_days_later(c), 1)


def _days_later(c: Comparison) -> Floats:
    values = _values(c)
    return values.column.numbers[values.b] - values.column.numbers[values.a]
