import os
from datetime import date
from pathlib import Path

import polars as pl
import pytest

from benchmarks.synthetic import generate
from engine.errors import KatmatchError
from engine.schema.attribute_values import attribute_values
from engine.schema.column_pairing import make_attribute, make_attributes, pair_columns
from engine.schema.tables import make_table, read_table

DATA = Path(os.environ.get("KATMATCH_DATA", Path(__file__).parents[3] / "shared" / "data"))
PEOPLE = generate("people", 1300)


def table(columns):
    return make_table("t.csv", pl.DataFrame(columns))


def paired(left, right):
    return {(a.left, a.right) for a in pair_columns([table(left), table(right)])}


def anonymous(cells):
    """The columns in another order under names that say nothing, and what each was called."""
    names = {f"c{n}": header for n, header in enumerate(sorted(cells.columns[1:], key=lambda h: h[::-1]))}
    return pl.DataFrame({"id": cells["id"], **{new: cells[old] for new, old in names.items()}}), names


def test_products_with_different_headers():
    data = generate("products", 1300)
    attributes = pair_columns([table(data.left), table(data.right)])
    assert [(a.name, *a.right, a.type) for a in attributes] == [
        ("name", "title", "medium_text"),
        ("brand", "manufacturer", "word"),
        ("model", "part_number", "word"),
        ("price", "list_price", "number"),
        ("description", "details", "long_text"),
    ]


def test_content_alone_pairs_columns():
    right, names = anonymous(PEOPLE.right)
    assert paired(PEOPLE.left, right) == {((old,), (new,)) for new, old in names.items()}


@pytest.mark.parametrize("folder", sorted(DATA.glob("*/right.csv")), ids=lambda path: path.parent.name)
def test_public_sets_pair_with_and_without_headers(folder):
    left, right = read_table(folder.with_name("left.csv")), read_table(folder)
    assert [(a.left, a.right) for a in pair_columns([left, right])] == [((c,), (c,)) for c in left.values.columns]
    cells, names = anonymous(right.cells)
    assert {(a.left, a.right) for a in pair_columns([left, table(cells)])} == {((o,), (n,)) for n, o in names.items()}


def test_headers_in_another_language_pair_even_with_no_value_in_common():
    left = {"First Name": ["Ann", "Bob"], "Surname": ["Lee", "Roy"], "City": ["Rome", "Oslo"]}
    right = {"Ort": ["Köln", "Ulm"], "Nachname": ["Fuchs", "Weiß"], "FIRST_NAME": ["Udo", "Eva"]}
    assert paired(left, right) == {
        (("First Name",), ("FIRST_NAME",)),
        (("Surname",), ("Nachname",)),
        (("City",), ("Ort",)),
    }


def test_columns_of_one_kind_are_told_apart_by_shared_records():
    left = PEOPLE.left.select("id", "email", home="city", work=pl.col("city").shuffle(1))
    right = left.select("id", "email", a="work", b="home").sample(fraction=0.7, shuffle=True, seed=1)
    assert paired(left, right) == {(("email",), ("email",)), (("home",), ("b",)), (("work",), ("a",))}


@pytest.mark.parametrize("header", ["name", "x"])
@pytest.mark.parametrize("parts", [("first_name", "last_name"), ("last_name", "first_name")])
def test_a_full_name_pairs_with_its_parts_in_its_own_order(header, parts):
    left = PEOPLE.left.select("id", "first_name", "last_name", "city", "phone")
    right = PEOPLE.right.select("id", pl.concat_str(parts, separator=" ").alias(header), "city", "date_of_birth")
    assert paired(left, right) == {(parts, (header,)), (("city",), ("city",))}
    assert paired(right, left) == {((header,), parts), (("city",), ("city",))}


def test_day_numbers_pair_with_dates_and_are_read_as_dates():
    serials = (pl.col("date_of_birth").str.to_date() - date(1899, 12, 30)).dt.total_days()
    left, right = table(PEOPLE.left), table(PEOPLE.right.select("id", "email", x=serials))
    born = pair_columns([left, right])[0]
    assert (born.left, born.right, born.type) == (("date_of_birth",), ("x",), "date")
    assert attribute_values(right, born.right, born.type).to_list() == PEOPLE.right["date_of_birth"].to_list()


def test_unrelated_tables_are_refused():
    with pytest.raises(KatmatchError, match=r"No column of t\.csv \(“email”\) resembles one of t\.csv \(“price”\)"):
        paired(PEOPLE.left.select("email"), {"price": ["1.5", "20"]})


def test_one_table_uses_each_column_that_varies():
    one = table({"id": ["1", "2"], "^name$": ["Ann", "Bob"], "*": ["x y", "z w"], "land": ["DE", "DE"]})
    assert [(a.name, a.type) for a in pair_columns([one])] == [("^name$", "word"), ("*", "short_text")]
    assert attribute_values(one, ("^name$", "*")).to_list() == ["Ann x y", "Bob z w"]


def test_chosen_pairs_get_unique_names_and_never_use_ids():
    left, right = table(PEOPLE.left), table(PEOPLE.right)
    attributes = make_attributes([left, right], [(("city",), ("city",)), (("city",), ("street",))])
    assert [a.name for a in attributes] == ["city", "city (2)"]
    with pytest.raises(KatmatchError, match="ids are never compared"):
        make_attribute([left, right], ("id",), ("id",))


def test_rules_find_their_columns_in_a_later_file():
    later = table({"ID": ["1", "2"], "First Name": ["Ann", None], "LAST_NAME": ["Lee", None], "fax": [None, None]})
    assert attribute_values(later, ("first_name", "last_name")).to_list() == ["Ann Lee", None]
    assert attribute_values(later, ("fax",)).to_list() == [None, None]
    with pytest.raises(KatmatchError, match=r"no column “city”.*“ID”, “First Name”, “LAST_NAME”, “fax”"):
        attribute_values(later, ("city",))
