import csv
import io
import json
import zipfile
from datetime import date, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.table import ReadOptions
from engine.errors import ChoiceNeeded, KatmatchError
from engine.io import limits
from engine.io.cells import read_cells
from engine.schema.tables import read_table
from tests.conftest import ROOT
from ui.commands.reading import flags_for

ROWS = [
    ["id", "name", "city", "price"],
    ["007", "José Müller", "São Paulo, SP", "12.5"],
    ["12345678901234567890", 'Zoë "Z" Peña', "two\nlines", "3"],
    ["A-3", "François", None, "4.25"],
]
CHINESE = [["id", "姓名", "城市"], ["1", "张伟", "北京市朝阳区"], ["2", "王芳", "上海市"]]


def as_csv(rows, separator=",", end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue().replace("\n", end)


def as_rows(cells):
    return [cells.columns, *map(list, cells.rows())]


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for n, row in enumerate(rows):
                    sheet.write_row(n, 0, row)
        return tmp_path / "book.xlsx"

    return workbook


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("\t", "\r"), ("|", "\n")])
def test_encodings_separators_and_line_ends(save, encoding, separator, end):
    assert as_rows(read_cells(save(as_csv(ROWS, separator, end).encode(encoding)))) == ROWS


@pytest.mark.parametrize(
    "names",
    [
        "Nguyễn Thị Hồng,Trần Đức Việt",
        "Jiří Dvořák,Růžena Šťastná",
        "Łukasz Żółć,Małgorzata Wójcik",
        "Çağrı Öztürk,Gülşen Şığın",
        "Þórður Ægisson,Sigríður Ólöf",
        "Hélène Lefèvre,Désirée Noël",
        "Jyväskylä,Hämäläinen",
        "Иван Петров,Мария",
        "Γιώργος,Ελένη",
        "محمد علي,فاطمة",
        "דוד כהן,שרה",
        "佐藤さくら,김민준",
        "สมชาย,प्रिया",
    ],
)
@pytest.mark.parametrize("repeats", [3, 200])
def test_utf_8_in_any_script(save, names, repeats):
    rows = [["a", "b"], *[names.split(",")] * repeats]
    assert as_rows(read_cells(save(as_csv(rows)))) == rows


@pytest.mark.parametrize(
    "rows",
    [
        [["Customers, all regions"], [], *ROWS],
        [["Report", "", "", ""], ["", "", "", ""], *ROWS],
        [["Exported by:", "Sales"], ["Date:", "2024-01-31"], *ROWS],
        [["Source", "CRM"], ["Rows", "3"], [], *ROWS],
        [["Person", "", "", "Money"], *ROWS],
        [["sep=,"], *ROWS],
        [[], [], *ROWS[:2], [], ["   "], *ROWS[2:], ["", "", "", ""], []],
        [["", *row, ""] for row in ROWS],
        [ROWS[0], *([*row, ""] for row in ROWS[1:])],
        [ROWS[0], ["", "", "", "EUR"], *ROWS[1:]],
        [*ROWS, ["Total", "", "", "19.75"]],
        [*ROWS[:2], ROWS[0], *ROWS[2:]],
        [[f"{name} " for name in ROWS[0]], *ROWS[1:]],
    ],
)
def test_the_table_is_found_among_titles_and_gaps(save, workbook, rows):
    assert as_rows(read_cells(save(as_csv(rows).replace('"sep=,"', "sep=,")))) == ROWS
    assert as_rows(read_cells(workbook(data=rows))) == ROWS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("name\nSmith, John\nDoe, Jane\nLee, Ann\n", [["name"], ["Smith, John"], ["Doe, Jane"], ["Lee, Ann"]]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", [["a", "b"], ["1,5", "2,5"], ["3,5", "4,5"]]),
        ('a,b\n24" TV,"x, y"\n"Big" TV,"open\n', [["a", "b"], ['24" TV', "x, y"], ['"Big" TV', '"open']]),
        ('a, b\nx, "y, z"\n', [["a", "b"], ["x", "y, z"]]),
        ("a,b\n x ,N/A\ny\n", [["a", "b"], [" x ", "N/A"], ["y", None]]),
        ("a,a,,A\nw,x,y,z\n", [["a", "a (2)", "column 3", "A"], ["w", "x", "y", "z"]]),
        (",name\n0,Ann\n1,Bob\n", [["column 1", "name"], ["0", "Ann"], ["1", "Bob"]]),
        ("1,Ann\n2,Bob\n", [["column 1", "column 2"], ["1", "Ann"], ["2", "Bob"]]),
        ("Name:,Town:\nAnn,Rome\nBob,Oslo\n", [["Name:", "Town:"], ["Ann", "Rome"], ["Bob", "Oslo"]]),
        ("a,,c\nAnn,x,y\n\nBob,x,y\n", [["a", "column 2", "c"], ["Ann", "x", "y"], ["Bob", "x", "y"]]),
        ("firm,staff\nShell,90\nTotal,100\n", [["firm", "staff"], ["Shell", "90"], ["Total", "100"]]),
        ("left_id,right_id\n", [["left_id", "right_id"]]),
    ],
)
def test_odd_but_readable_files_lose_nothing(save, text, rows):
    assert as_rows(read_cells(save(text))) == rows


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(*[st.text('a0 ,;|\t"\n.-', min_size=1, max_size=6)] * 2), max_size=5), st.sampled_from(",;\t|")
)
def test_any_ids_come_back_as_written(tmp_path_factory, pairs, separator):
    rows = [["left_id", "right_id", "label"], *([*pair, "1"] for pair in pairs)]
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    path.write_text(as_csv(rows, separator))
    assert as_rows(read_cells(path)) == rows


def test_workbook_cells_keep_their_meaning(workbook):
    rows = [
        ["id", "born", "kg", "ok"],
        [1, date(1990, 2, 1), 1.234, True],
        [2, datetime(2001, 3, 4, 5, 6), 2.5e-5, False],
    ]
    table = read_table(workbook(notes=[["Made by Sales"], ["in May"]], data=rows, spare=[]))
    assert table.ids.to_list() == ["1", "2"]
    assert table.values.rows() == [("1990-02-01", "1.234", "true"), ("2001-03-04 05:06:00", "0.000025", "false")]


def test_numbers_are_compared_with_the_zeros_that_a_workbook_shows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("B2", ["id", "where", "ssn", "price"])
        for row, numbers in enumerate([(7, 2134, 1234567, 5), (8, 501, 12345678, 6)], start=2):
            for column, form in enumerate(["000", "00000", "000\\-00\\-0000", "00.00"]):
                sheet.write(row, column + 1, numbers[column], book.add_format({"num_format": form}))
    table = read_table(tmp_path / "book.xlsx")
    assert table.values.rows() == [("02134", "001234567", "5"), ("00501", "012345678", "6")]
    assert (table.cells["where"][0], table.ids.to_list()) == ("02134", ["7", "8"])


def test_an_old_workbook_opens_though_it_holds_a_zipped_theme(save):
    theme = io.BytesIO()
    with zipfile.ZipFile(theme, "w") as archive:
        archive.writestr("theme/theme1.xml", "<theme/>")
    content = (ROOT / "tests/fixtures/towns.xls").read_bytes() + theme.getvalue().ljust(512, b"\0")
    assert zipfile.is_zipfile(path := save(content, "towns.xls"))
    assert as_rows(read_cells(path)) == [["id", "town"], ["1", "Rome"], ["2", "Oslo"]]


def test_several_sheets_need_a_choice(workbook):
    path = workbook(North=ROWS, **{"South side": CHINESE})
    with pytest.raises(ChoiceNeeded, match="several sheets") as asked:
        read_table(path)
    assert flags_for(asked.value) == "Add --sheet North or --sheet 'South side'."
    assert as_rows(read_table(path, ReadOptions().choosing(asked.value.choices[1])).cells) == CHINESE
    with pytest.raises(ChoiceNeeded, match="no sheet “West”"):
        read_cells(path, sheet="West")


def test_json_lines_and_arrays(save):
    records = [{"id": 12345678901234567890, "kg": 1.234, "at": {"city": "Oslo"}}, {"id": "007", "tags": ["a", 1]}]
    for text in ("\n\n".join(map(json.dumps, records)), json.dumps(records, indent=2)):
        table = read_table(save(text))
        assert table.ids.to_list() == ["12345678901234567890", "007"]
        assert as_rows(table.values) == [["kg", "at.city", "tags"], ["1.234", "Oslo", None], [None, None, "a, 1"]]


def test_parquet_file_and_partitioned_folder(tmp_path):
    frame = pl.DataFrame({"id": [1.0, 2.0], "kg": [1.234, float("nan")], "at": [{"day": date(2020, 2, 1)}, None]})
    for n, area in enumerate(["01", "02"]):
        (tmp_path / f"area={area}").mkdir()
        frame[n].write_parquet(tmp_path / f"area={area}" / "part[0].parquet")
    table = read_table(tmp_path)
    assert table.ids.to_list() == ["1", "2"]
    assert as_rows(table.values) == [["kg", "at.day", "area"], ["1.234", "2020-02-01", "01"], [None, None, "02"]]
    assert read_cells(tmp_path / "area=01" / "part[0].parquet").shape == (1, 3)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (" \n,,\n", "is empty"),
        ("id,name\n", "no records"),
        ("id,name\n1,Ann\n2,Smith, John\n3,Bob\n", "line 3 has more cells"),
        ("id,name\n" + "1,Ann\n" * 200 + "2,a,,b\n", "line 202 has more cells"),
        ('{"id": 1}\n{"id": \n', "line 2 is not valid JSON"),
        ('{"id": 1}\n{"id": 2, "name": "An', "seems cut off"),
        ('[{"id": 1},\n{"id": 2}', "seems cut off"),
        ('{"a":' * 5000, "endlessly nested"),
        ("<!DOCTYPE html><p>Sign in</p>", "web page"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\x15 cut short", "as Parquet"),
        (bytes(range(256)) * 9 + b"\x81", "Save it as CSV in UTF-8"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_bad_files_get_a_message(save, content, cause):
    with pytest.raises(KatmatchError, match=f"export.csv.*{cause}"):
        read_table(save(content), name="export.csv")


def test_absent_files_get_a_message(tmp_path):
    with pytest.raises(KatmatchError, match="No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(KatmatchError, match="folder with no"):
        read_table(tmp_path)


def test_limits_of_text_files(save):
    huge = save("a,b\n")
    with huge.open("ab") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(KatmatchError, match="limit of 4,000,000,000 bytes"):
        read_table(huge)
    for content, what in [
        ("a\n" + "\n" * (limits.ROWS + 9), "rows"),
        ("a," * limits.COLUMNS + "a\n", "columns"),
        ("a," * 999 + "a\n" + "1\n" * 400_000, "cells"),
        ("a,b\n1," + "x" * (limits.CELL_LENGTH + 1), "characters in a cell"),
        ("x" * (limits.LINE_BYTES + 9), "bytes in a line"),
    ]:
        with pytest.raises(KatmatchError, match=f"over the limit of [0-9,]+ {what}"):
            read_table(save(content))


def test_limits_of_workbooks(tmp_path, workbook, monkeypatch):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "stray")
    with pytest.raises(KatmatchError, match="stray cells"):
        read_table(tmp_path / "far.xlsx")

    with pytest.raises(KatmatchError, match="unpacked workbook"):
        read_table(workbook(data=[["x" * 32_000] * 8] * 4000))

    path = workbook(data=ROWS)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1_000_000)
    with pytest.raises(KatmatchError, match="unpacked workbook"):
        read_table(path)
