import numpy as np
import pytest

from engine.cleaning.records import keeping_placeholders, line_up
from tests.engine.makers import attribute, table

rng = np.random.default_rng(0)
NAMES = ["".join(row) for row in rng.choice(list("abcdeiklmnorstu"), (600, 7))]
PHONES = [f"020 79{n:02} {m:04}" for n, m in rng.integers(1, 99, (600, 2))]
BORN = (np.datetime64("1940-01-01") + rng.integers(0, 22_000, 600)).astype(str).tolist()


def found(kind, values, names=NAMES, **more):
    column = attribute("a", "date" if kind == "date" else "word", kind=kind, **more)
    return line_up([table(a=values, name=names[: len(values)])], [column, attribute("name", kind="surname")])


@pytest.mark.parametrize(
    ("kind", "values", "stock"),
    [("date", BORN, "1900-01-01"), ("date", BORN, "1966-11-11"), ("phone", PHONES, "0161 496 0000")],
)
def test_a_value_that_strangers_share_counts_as_empty(kind, values, stock):
    records = found(kind, [stock] * 40 + values[40:])
    assert records.placeholders["a"] == {stock: 40} and records.values[0].null_count() == 40
    assert found(kind, [stock] * 40 + values[40:], restored=[stock]).placeholders["a"] == {}


def test_a_common_town_and_a_large_customers_phone_are_real():
    assert found("category", ["Leeds"] * 400 + NAMES[:200]).placeholders["a"] == {}
    names = [f"{'akzo' if n < 40 else name}" for n, name in enumerate(NAMES)]
    cells = table(a=["0161 496 0000"] * 40 + PHONES[40:], name=names, order=BORN)
    kinds = [attribute("a", kind="phone"), attribute("name", kind="organisation"), attribute("order", "date")]
    assert line_up([cells], kinds).placeholders["a"] == {}


def test_a_placeholder_is_remembered_for_a_batch_too_small_to_give_it_away():
    kept = keeping_placeholders(found("phone", ["0161 496 0000"] * 40 + PHONES[40:]))[0].placeholders
    assert found("phone", ["+44 161 496 0000", PHONES[0]], placeholders=kept).values[0].null_count() == 1
