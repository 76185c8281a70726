import csv
import io
from pathlib import Path

import polars as pl
import pytest
from python_calamine import CalamineWorkbook

from engine.errors import KatmatchError
from engine.io.cells import read_cells
from engine.io.writing import XLSX_ROWS, table_bytes, write_atomically, write_pages

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1"]
HARMLESS = ["007", "-3.5", "12345678901234567890", "{=1}", "https://example.com", "<r>a & b</r>", "张伟"]
FRAME = pl.DataFrame({"=id": FORMULAS + HARMLESS, "^n$": range(-7, 7)})


def test_spreadsheet_csv_has_no_formula():
    header, *rows = csv.reader(io.StringIO(table_bytes(FRAME, "csv", spreadsheet_safe=True).decode("utf-8-sig")))
    assert header == ["'=id", "^n$"]
    assert [row[0] for row in rows] == ["'" + text for text in FORMULAS] + HARMLESS
    assert rows[0][1] == "-7"


def test_machine_readable_output_is_exact():
    assert pl.read_parquet(table_bytes(FRAME, "parquet", spreadsheet_safe=False)).equals(FRAME)
    assert pl.read_csv(table_bytes(FRAME, "csv", spreadsheet_safe=False), schema=FRAME.schema).equals(FRAME)


def test_workbook_keeps_text_as_text():
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(table_bytes(FRAME, "xlsx", spreadsheet_safe=True)))
    assert workbook.get_sheet_by_index(0, load_merged_cells=False).to_python() == [
        FRAME.columns,
        *map(list, FRAME.rows()),
    ]


@pytest.mark.parametrize("frame", [pl.DataFrame({"n": range(XLSX_ROWS + 1)}), pl.DataFrame({"t": ["x" * 40_000]})])
def test_workbook_refuses_what_it_would_cut_short(frame):
    with pytest.raises(KatmatchError, match="Choose CSV or Parquet"):
        table_bytes(frame, "xlsx", spreadsheet_safe=True)


def test_writing_replaces_a_file_and_keeps_it_private(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(0o600)
    write_atomically(path, b"new")
    assert (path.read_bytes(), path.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (b"new", 0o600, [path])


def test_missing_folder_is_named(tmp_path):
    with pytest.raises(KatmatchError, match="nowhere does not exist"):
        write_atomically(tmp_path / "nowhere" / "out.csv", b"x")


def test_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = Path(tmp_path, "out.csv")
    path.write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(KatmatchError, match="disk is full"):
        write_atomically(path, b"new")
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_pages_become_one_table_or_leave_the_old_file(tmp_path, format):
    path, frame = tmp_path / f"out.{format}", pl.DataFrame({"id": ["007", "8", "9"], "rule": ["1", "1", "2"]})
    assert write_pages(path, [frame[:0], frame[:2], frame[2:]], format) == 3

    def failing():
        yield frame[:1]
        raise KatmatchError("A page was lost.")

    with pytest.raises(KatmatchError):
        write_pages(path, failing(), format)
    assert read_cells(path).equals(frame) and list(tmp_path.iterdir()) == [path]


def test_a_persons_workbook_has_numbers_only_where_nothing_is_lost():
    columns = {"spend": ["20850.08", "-3"], "left_id": ["1", "2"], "zip": ["01234", "7"], "version": ["1.10", "2"]}
    content = table_bytes(pl.DataFrame(columns), "xlsx", spreadsheet_safe=True)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    rows = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert rows[1:] == [[20850.08, "1", "01234", "1.10"], [-3, "2", "7", "2"]]
