import csv
import io
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from engine.errors import KatmatchError
from engine.io import workbook_writing
from engine.io.table_formats import table_bytes, write_pages

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1"]
HARMLESS = ["007", "-3.5", "12345678901234567890", "{=1}", "https://example.com", "<r>a & b</r>", "张伟"]
DEFUSED = ["'" + text for text in FORMULAS] + HARMLESS
FRAME = pl.DataFrame({"=name": FORMULAS + HARMLESS, "^n$": range(-7, 7), "left_id": FORMULAS + HARMLESS})


def sheet_rows(frame):
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(table_bytes(frame, "xlsx")))
    return workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()


def csv_columns(content):
    return list(map(list, zip(*csv.reader(io.StringIO(content.decode("utf-8-sig"))), strict=True)))


def test_a_persons_csv_has_no_formula():
    names, numbers, ids = csv_columns(table_bytes(FRAME, "csv"))
    assert (names, numbers[:2], ids) == (["'=name", *DEFUSED], ["^n$", "-7"], ["left_id", *DEFUSED])


def test_a_programs_csv_has_exact_ids_and_no_formula_among_its_values():
    write_pages(file := io.BytesIO(), [FRAME[:3], FRAME[3:]], "csv")
    names, _, ids = csv_columns(file.getvalue())
    assert (names, ids) == (["'=name", *DEFUSED], ["left_id", *FORMULAS, *HARMLESS])


def test_parquet_and_workbooks_are_exact():
    assert pl.read_parquet(table_bytes(FRAME, "parquet")).equals(FRAME)
    assert sheet_rows(FRAME) == [FRAME.columns, *map(list, FRAME.rows())]
    assert sheet_rows(FRAME[:0]) == [FRAME.columns]


@given(
    st.lists(st.text("a &<>\"'\n\r\t\x01😀", min_size=1) | st.sampled_from(["_x0041_", "]]>", "_x005F_"]), min_size=1)
)
def test_any_text_comes_back_from_a_workbook(texts):
    assert sheet_rows(pl.DataFrame({"<id>": texts})) == [["<id>"], *([text] for text in texts)]


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"n": range(workbook_writing.ROWS + 1)}),
        pl.DataFrame({"t": ["x" * 40_000]}),
        pl.DataFrame({"t": ["😀" * 16_384]}),
    ],
)
def test_workbook_refuses_what_it_would_cut_short(frame):
    with pytest.raises(KatmatchError, match="Choose CSV or Parquet"):
        table_bytes(frame, "xlsx")


def test_a_cell_at_the_limit_is_whole():
    assert sheet_rows(pl.DataFrame({"t": [text := "😀" * 16_383 + "é"]}))[1] == [text]


def test_a_workbook_has_numbers_only_where_nothing_is_lost():
    columns = {"spend": ["20850.08", "-3"], "left_id": ["1", "2"], "zip": ["01234", "7"], "version": ["1.10", "2"]}
    assert sheet_rows(pl.DataFrame(columns))[1:] == [[20850.08, "1", "01234", "1.10"], [-3, "2", "7", "2"]]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (["1980-01-31", "1850-05-06", "1999-02-30"], [date(1980, 1, 31), "1850-05-06", "1999-02-30"]),
        (["2024-01-31 12:30:00", "2024-02-01"], [datetime(2024, 1, 31, 12, 30), date(2024, 2, 1)]),
        (["31/01/2024", "01/02/2024", "01/02/24", "soon"], [date(2024, 1, 31), date(2024, 2, 1), "01/02/24", "soon"]),
        (["01/02/2024", "03/04/2024"], ["01/02/2024", "03/04/2024"]),
        (["2024-01-31T12:00:00+02:00"], ["2024-01-31T12:00:00+02:00"]),
        ([date(2024, 1, 31)], [date(2024, 1, 31)]),
    ],
)
def test_dates_are_dates_unless_that_would_lose_or_guess_something(written, shown):
    assert [cell for (cell,) in sheet_rows(pl.DataFrame({"born": written}))[1:]] == shown


def test_a_long_workbook_tells_its_progress_and_opens_in_another_reader(monkeypatch):
    monkeypatch.setattr(workbook_writing, "_CELLS_AT_ONCE", 8)
    frame, shares = pl.DataFrame({"name": ["Ann", None, "Cy"] * 3, "score": [0.5, 1e-9, float("nan")] * 3}), []
    sheet = openpyxl.load_workbook(io.BytesIO(table_bytes(frame, "xlsx", shares.append))).active
    assert list(sheet.values) == [("name", "score"), *frame.fill_nan(None).rows()]
    assert (sheet["B1"].font.b, sheet.freeze_panes, shares) == (True, "A2", [0, 5 / 9, 1])
