"""Measures of amounts and dates. A value that is not one counts as missing."""

import numpy as np

from engine.data.arrays import Floats
from engine.measures.comparison import Comparison


def difference(c: Comparison) -> Floats:
    return c.spread(np.abs(c.field.numbers[c.x] - c.field.numbers[c.y]))


def relative_difference(c: Comparison) -> Floats:
    x, y = c.field.numbers[c.x], c.field.numbers[c.y]
    return c.spread(np.abs(x - y) / np.maximum(np.abs(x), np.abs(y)).clip(min=1e-30))


def days_apart(c: Comparison) -> Floats:
    return c.spread(np.abs(c.field.days[c.x] - c.field.days[c.y]))
