import json
from dataclasses import asdict

import polars as pl
import pytest

from engine.data.table import ReadOptions
from engine.errors import ChoiceNeeded, KatmatchError
from engine.schema.profiles import ColumnProfile, profiles
from engine.schema.tables import make_table
from ui.commands.reading import flags_for

NAMES = [f"{first} {last}" for first in ("Ann", "Bob", "Cy", "Di") for last in ("Lee", "Roy", "Fox")]
CODES = [f"K{n * 37:04}" for n in range(12)]
DIGITS = [str(5304218 + n * 977) for n in range(12)]
COUNTER = [str(n) for n in range(12)]


def table(columns, **options):
    return make_table("t.csv", pl.DataFrame(columns), ReadOptions(**options))


@pytest.mark.parametrize(
    ("columns", "id_column", "evidence"),
    [
        ({"name": NAMES, "ID": CODES}, "ID", ["name"]),
        ({"name": NAMES, "CustomerID": DIGITS}, "CustomerID", ["name"]),
        ({"customer_id": COUNTER, "account": CODES, "name": NAMES}, "customer_id", ["account", "name"]),
        ({"sku": CODES, "name": NAMES}, "sku", ["name"]),
        ({"Kunde": CODES, "name": NAMES}, "Kunde", ["name"]),
        ({"Unnamed: 0": COUNTER, "name": NAMES}, "Unnamed: 0", ["name"]),
        ({"column 1": COUNTER, "id": CODES, "name": NAMES, "seq": COUNTER[::-1]}, "id", ["name"]),
        ({"soc_sec_id": DIGITS, "name": NAMES}, None, ["soc_sec_id", "name"]),
        ({"x": [f"{code}@example.com" for code in CODES], "name": NAMES}, None, ["x", "name"]),
        ({"who": NAMES, "code": CODES}, None, ["who", "code"]),
        ({"model": CODES, "year": [str(1990 + n) for n in range(12)]}, None, ["model", "year"]),
        ({"shop_id": ["1", "2"] * 6, "name": NAMES}, None, ["shop_id", "name"]),
        ({"sku": CODES}, None, ["sku"]),
    ],
)
def test_ids_are_found_and_are_never_evidence(columns, id_column, evidence):
    found = table(columns)
    assert (found.id_column, found.values.columns) == (id_column, evidence)
    assert found.ids.to_list() == (columns[id_column] if id_column else [str(n) for n in range(1, 13)])


def test_ids_stay_exactly_as_written():
    ids = ["007", "7", "7.0", " 7", "12345678901234567890", "N/A", "１"]
    assert table({"id": ids, "name": NAMES[:7]}).ids.to_list() == ids


@pytest.mark.parametrize(("ids", "problem"), [(["a", "b", "a"], "repeats the ids “a”"), (["a", None, "c"], "record 2")])
def test_bad_ids_are_named_with_ways_out(ids, problem):
    cells = pl.DataFrame({"id": ids, "name": NAMES[:3], "card": CODES[:3]})
    with pytest.raises(ChoiceNeeded, match=problem) as asked:
        make_table("t.csv", cells)
    assert flags_for(asked.value) == "Add --number-rows or --id card."
    options = [ReadOptions().choosing(choice) for choice in asked.value.choices]
    numbered, by_card = (make_table("t.csv", cells, ReadOptions(**json.loads(json.dumps(asdict(o))))) for o in options)
    assert (numbered.ids.to_list(), numbered.values.columns) == (["1", "2", "3"], ["name", "card"])
    assert (by_card.ids.to_list(), by_card.values.columns) == (CODES[:3], ["name"])


def test_a_chosen_id_column_must_exist():
    assert table({"name": NAMES, "Card No": CODES}, id_column="card_no").id_column == "Card No"
    with pytest.raises(KatmatchError, match=r"no column “key”.*Its columns are “name”"):
        table({"name": NAMES}, id_column="key")


def test_columns_without_values_are_skipped_with_a_note():
    found = table({"id": CODES, "name": NAMES, "fax": [None] * 12, "pager": ["N/A"] * 12})
    assert found.values.columns == ["name"]
    assert "Skipped, having no values: “fax”, “pager”." in found.notes
    with pytest.raises(KatmatchError, match="nothing to compare"):
        table({"id": CODES, "pager": ["-"] * 12})


def test_profiles_even_of_columns_named_like_patterns():
    found = table({"^id$": CODES[:4], "*": ["1.50", None, "2", "2"], "^a.*$": NAMES[:4], "zip": ["01067"] * 4})
    assert profiles(found) == (
        ColumnProfile("*", "number", "amount", 0.75, 2, "1.5"),
        ColumnProfile("^a.*$", "short_text", "text", 1, 4, "Ann Lee"),
        ColumnProfile("zip", "word", "postcode", 1, 1, "01067"),
    )
