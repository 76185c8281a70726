"""The shift alarm is quiet on healthy batches of any size, and names what is wrong with damaged ones."""

import polars as pl
import pytest

from benchmarks.shifts import DAMAGES
from engine.pipeline import alarms, notes, prepare_for, resolve
from engine.schema.tables import make_table
from tests.engine.makers import prepared, sample


def outcome_on(name, left):
    rule_set, tables = sample(name)[3], prepared(name).records.tables
    return resolve(rule_set, prepare_for(rule_set, [make_table("batch.csv", left, tables[0].options), *tables[1:]]))


@pytest.mark.parametrize("size", [1, 20, 200])
def test_a_healthy_batch_raises_no_alarm_but_a_note(size):
    outcome = outcome_on("products", prepared("products").records.tables[0].cells.sample(size, seed=size))
    assert alarms(outcome) == [] and "check that the export is whole" in notes(outcome)[0]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        ("emptied", "no values in “last_name”"),
        ("swapped", "changed places"),
        ("garbled", "do not look like"),
        ("stock value", "one and the same “last_name”"),
    ],
)
def test_damage_is_named(damage, said):
    cells = prepared("people").records.tables[0].cells
    damaged = cells.with_columns(DAMAGES[damage](pl.col("last_name"), pl.col("city")))
    assert said in " ".join(alarms(outcome_on("people", damaged)))
