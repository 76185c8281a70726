from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.table import ReadOptions
from engine.errors import ChoiceNeeded
from engine.schema.tables import make_table
from ui.commands.reading import flags_for

quick = settings(max_examples=40, deadline=None, derandomize=True)


def cleaned(cells, header="x", **options):
    frame = pl.DataFrame({"id": range(len(cells)), header: cells, "other": "text"})
    return make_table("t.csv", frame, ReadOptions(**options)).values[header].to_list()


def test_stray_characters_go_and_case_stays():
    cells = [" Ann\u00a0 Lee\t", "ＳＯＮＹ　Ｘ１", "Jose\u0301", "a\u200bb\x00", "2½ in", "two\nlines", '="007"']
    assert cleaned(["O’Brien – “Jr”"]) == ['O\'Brien - "Jr"']
    assert cleaned(cells) == ["Ann Lee", "SONY X1", "José", "ab", "2 1⁄2 in", "two lines", "007"]


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("surname", ["Null", "null", "N/A", " - ", "NULL", "Smith", "Na"], ["Null", *[None] * 4, "Smith", "Na"]),
        ("surname", ["NULL", "SMITH", "JONES"], ["NULL", "SMITH", "JONES"]),
        ("x", ["NA", "DE", "N/A", "FR"], ["NA", "DE", None, "FR"]),
        ("country", ["NA", "null"], ["NA", None]),
        ("city", ["NA", "Berlin", "nan", "#N/A", "Unknown"], [None, "Berlin", None, None, None]),
        ("age", ["NA", "31", "Null", "40", "NaN"], [None, "31", None, "40", None]),
    ],
)
def test_placeholders_are_missing_but_names_and_codes_are_not(header, cells, values):
    assert cleaned(cells, header) == values


def test_postcodes_get_their_leading_zero_back():
    assert cleaned(["1067", "80331", "20095"], "PLZ") == ["01067", "80331", "20095"]
    assert cleaned(["1067", "8001"], "PLZ") == ["1067", "8001"]
    assert cleaned(["601", "2134", *["10001"] * 4], "billing zip")[:2] == ["00601", "02134"]
    assert cleaned(["2134", "02134", "10001"], "zip") == ["02134", "02134", "10001"]
    assert cleaned(["8001", "01067", "80331"], "PLZ") == ["8001", "01067", "80331"]


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("ean", ["4.00638E+12", "4006381333931", "4,00638E+12"], [None, "4006381333931", None]),
        ("Artikel", ["4.00638E+12", "4E+12", "A-17"], [None, None, "A-17"]),
        ("phone", ["4.92E+09", "4915112345"], [None, "4915112345"]),
        ("barcode", ["4006380000000", "5012350000000", "4006381333931"], [None, None, "4006381333931"]),
        ("account", ["100000000000", "100000000001", "100000000002"], ["100000000000", "100000000001", "100000000002"]),
        ("ean", ["4.006381333931E+12"], ["4006381333931"]),
        ("revenue", ["2.14332E+13", "900"], ["21433200000000", "900"]),
        ("postcode", ["1e+05", "100001"], ["100000", "100001"]),
    ],
)
def test_codes_that_a_spreadsheet_rounded_are_named_and_count_as_empty(header, cells, values):
    table = make_table("t.csv", pl.DataFrame({"id": range(len(cells)), header: cells, "other": "text"}))
    assert table.values[header].to_list() == values
    assert [f"“{header}”, such as “{cells[0]}”" in warning for warning in table.warnings] == [True] * (None in values)


def test_ids_that_rounding_made_alike_are_refused_with_the_cause():
    with pytest.raises(ChoiceNeeded, match="spreadsheet has rounded ids"):
        make_table("t.csv", pl.DataFrame({"id": ["4.00638E+12"] * 2, "name": ["Kettle", "Mixer"]}))


@pytest.mark.parametrize(
    ("name", "misread_as"),
    [
        ("Jürgen Müller", "cp1252"),
        ("L'Oréal à Paris", "latin-1"),
        ("Małgorzata Wójcik", "cp1250"),
        ("Ольга Кузнецова", "cp1251"),
        ("Françoise", "mac-roman"),
        ("東京都", "latin-1"),
    ],
)
def test_text_that_another_system_garbled_is_mended(name, misread_as):
    sound = ["SÃO PAULO", "IRMÃ MARIA", "Conceição", "Åsa Ängström", "Сергей"]
    assert cleaned([name.encode().decode(misread_as), *sound]) == [name, *sound]


def test_null_in_every_column_is_a_placeholder():
    table = make_table("t", pl.DataFrame({"surname": ["NULL", "SMITH"], "town": ["ROME", "NULL"]}))
    assert table.values.rows() == [(None, "ROME"), ("SMITH", None)]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1996.0", "1996", "0.50", "100", ".5"], ["1996", "1996", "0.5", "100", "0.5"]),
        (["1.234,50 €", "1.234", "12,5", "1 234,5", "EUR 3"], ["1234.5", "1234", "12.5", "1234.5", "3"]),
        (["1,234.50", "$ 1,234", "1.234", "1'234.5", "1,23,456"], ["1234.5", "1234", "1.234", "1234.5", "123456"]),
        (["(12.50)", "12.5-", "−3", "-$4", "1.5E+03", "2e-2"], ["-12.5", "-12.5", "-3", "-4", "1500", "0.02"]),
        (["00123", "123456789012345678901234", "12E3"], ["00123", "123456789012345678901234", "12E3"]),
        (["$0.99", "Album Only", "$1.29", "inf"], ["0.99", "Album Only", "1.29", None]),
        (["1993", "1994", "(1995)"], ["1993", "1994", "(1995)"]),
        (["+4915112345678", "+4915187654321"], ["+4915112345678", "+4915187654321"]),
        (["$1,200", "$950"], ["1200", "950"]),
        (["Yes", "no", "Y"], ["true", "false", "true"]),
        (["F", "F"], ["F", "F"]),
    ],
)
def test_numbers_and_truths_are_plain(cells, values):
    assert cleaned(cells) == values


@quick
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=4), st.sampled_from([",.", ".,", " ,", "'."]))
def test_an_amount_is_the_same_however_it_is_written(cents, marks):
    written = [f"{amount / 100:,.2f} €".translate(str.maketrans(",.", marks)) for amount in cents]
    assert cleaned(written) == [f"{amount / 100:.2f}".rstrip("0").rstrip(".") for amount in cents]


@quick
@given(
    st.lists(st.dates(date(1900, 1, 1), date(2099, 1, 1)), max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%A, %B %d, %Y", "%d%b%Y"]),
)
def test_a_date_is_the_same_however_it_is_written(days, form):
    days = [*days, date(2024, 1, 31)]
    assert cleaned([day.strftime(form) for day in days]) == [day.isoformat() for day in days]


@pytest.mark.parametrize(
    ("header", "cells", "values"),
    [
        ("x", ["31-Mar-15", "September 9 , 2011", "soon"], ["2015-03-31", "2011-09-09", "soon"]),
        ("x", ["1. März 1999", "2nd of May 2001", "2020年3月4日"], ["1999-03-01", "2001-05-02", "2020-03-04"]),
        ("dob", ["25/12/45", "01/02/03", "31/02/99"], ["1945-12-25", "2003-02-01", "31/02/99"]),
        ("x", ["1/31/2024 12:05 AM", "2024-01-31T00:00:00Z"], ["2024-01-31 00:05:00", "2024-01-31"]),
        ("x", ["3 août 2020", "3 aout 2020", "3. Mrz 2020"], ["2020-08-03", "2020-08-03", "2020-03-03"]),
        ("x", ["3 października 2020", "3 Şubat 2020"], ["2020-10-03", "2020-02-03"]),
        ("x", ["01.02.2024"], ["2024-02-01"]),
        ("order date", ["45322", "45322.5"], ["2024-01-31", "2024-01-31 12:00:00"]),
        ("added", ["45322"], ["2024-01-31"]),
        ("value added", ["45322"], ["45322"]),
        ("postcode", ["45322", "45323"], ["45322", "45323"]),
        ("account", ["19990101", "83749201", "55512345"], ["19990101", "83749201", "55512345"]),
        ("version", ["1.2.10", "2.4.11"], ["1.2.10", "2.4.11"]),
    ],
)
def test_dates_are_iso_and_other_digits_stay(header, cells, values):
    assert cleaned(cells, header) == values


@pytest.mark.parametrize(
    ("cell", "flags", "readings"),
    [
        ("01/02/2024", "Add --day-first or --month-first.", ["2024-02-01", "2024-01-02"]),
        ("1.234", "Add --decimal-comma or --decimal-point.", ["1234", "1.234"]),
    ],
)
def test_what_nothing_settles_is_asked(cell, flags, readings):
    with pytest.raises(ChoiceNeeded, match=f"t.csv, “x” has values such as “{cell}”") as asked:
        cleaned([cell])
    assert flags_for(asked.value) == flags
    assert [cleaned([cell], **{choice.field: choice.value})[0] for choice in asked.value.choices] == readings


def test_a_column_outweighs_the_option_and_settles_its_neighbours():
    assert cleaned(["01/02/2024", "31/01/2024"], day_first=False) == ["2024-02-01", "2024-01-31"]
    table = make_table("t", pl.DataFrame({"from": ["01/02/2024"], "to": ["01/31/2025"]}))
    assert table.values.row(0) == ("2024-01-02", "2025-01-31")
    assert "month first" in table.notes[-1]


def test_what_one_export_showed_settles_the_next():
    def frame(**columns):
        return pl.DataFrame(columns)

    first = make_table("t", frame(paid=["25/01/2024"], due=["26/02/2024"], sent=["01/27/2024"], sum=["12,5"]))
    small = frame(paid=["01/02/2024"], due=["01/02/2024"], sent=["01/02/2024"], sum=["1.234"])
    assert make_table("t", small, first.lasting_options).values.row(0) == (
        "2024-02-01",
        "2024-02-01",
        "2024-01-02",
        "1234",
    )


def test_the_century_of_a_short_year_does_not_move_with_the_calendar():
    assert cleaned(["15/03/28"], "born", year=2027) == ["1928-03-15"]
    assert cleaned(["15/03/28"], "born", year=2028) == ["2028-03-15"]
    assert make_table("t", pl.DataFrame({"born": ["15/03/28"]})).lasting_options.year == date.today().year


@quick
@given(st.lists(st.text("0123456789./,-:$( eEa٣年", max_size=12), max_size=5), st.sampled_from(["1.5", "31/01/2024"]))
def test_no_cell_upsets_a_column(cells, usual):
    values = cleaned([usual] * 60 + cells, day_first=True, decimal_comma=False)
    assert values[0] in ("1.5", "2024-01-31")
    assert all(value is not None for cell, value in zip(cells, values[60:], strict=True) if "1" in cell)


def test_a_floats_last_digits_are_not_part_of_the_number():
    cells = pl.DataFrame({"price": ["75.98999999999999", "0.30000000000000004", "3.141592653589793", "2.5"]})
    assert make_table("t.csv", cells).values["price"].to_list() == ["75.99", "0.3", "3.141592653589793", "2.5"]
