"""Excel workbooks."""

import re
import zipfile
import zlib
from datetime import datetime
from pathlib import Path
from statistics import mode
from warnings import catch_warnings

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from engine.errors import Choice, ChoiceNeeded, KatmatchError, quoted
from engine.io import limits
from engine.io.layout import HEAD_ROWS, Sheet, find_header, lay_out

_SHARED_TEXT = re.compile(rb"""\st=["']s["'][^>]*>\s*<(?:\w+:)?v>([0-9]{1,9})<""")
_ZEROS = re.compile(r"00[-0 /\\()\"]*")
"""A display format such as 00000 or 000\\-00\\-0000."""


def read_workbook(name: str, path: Path, sheet: str | None) -> Sheet:
    far = "Clear any stray cells far from the table, or save it as CSV"
    try:
        with path.open("rb") as file:
            zipped = file.read(2) == b"PK"  # `zipfile.is_zipfile` would also find the theme inside an .xls file.
            if zipped:
                _check_size(name, path)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as workbook:
                chosen = _choose(name, workbook, sheet)
        limits.check(name, chosen.height * chosen.width, limits.SHEET_CELLS, "cells in a sheet", far)
        digits = _digits_shown(path, chosen) if zipped else []
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        if "Cell limit exceeded" in str(error):  # Calamine's own limit, which is higher.
            limits.check(name, limits.SHEET_CELLS + 1, limits.SHEET_CELLS, "cells in a sheet", far)
        raise KatmatchError(
            f"{name} is damaged, protected by a password, or no Excel workbook. Save it again as .xlsx or CSV."
        ) from error
    limits.check_shape(name, chosen.height, chosen.width)
    columns = list(zip(*chosen.to_python(), strict=True)) or [()]
    grid = pl.DataFrame({str(n): pl.Series(map(_text, column), dtype=pl.String) for n, column in enumerate(columns)})
    # A column counts as typed unless some of its numbers are text that could be read in two ways.
    typed = [n for n, c in enumerate(columns) if not any(type(v) is str and re.search(r"\d[.,]\d{3}", v) for v in c)]
    header = find_header(grid.head(HEAD_ROWS).rows())
    return lay_out(name, grid, header, [f"Read the sheet “{chosen.name}” of an Excel workbook."], typed, digits)


def _digits_shown(path: Path, sheet: CalamineSheet) -> list[int]:
    """For each column, the digits to which a format such as 00000 fills numbers, or 0. Calamine reads no formats."""
    with zipfile.ZipFile(path) as archive:
        styles = archive.read("xl/styles.xml") if "xl/styles.xml" in archive.namelist() else b""
    if b'formatCode="00' not in styles or not sheet.start:  # Spares most workbooks a second, slow reading.
        return []
    import openpyxl

    top, left = (place + 1 for place in sheet.start)
    with path.open("rb") as file, catch_warnings(action="ignore"):
        cells = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet.name]
        rows = list(cells.iter_rows(top, top + 2 * HEAD_ROWS, left, left + sheet.width - 1))
    formats = [
        mode([cell.number_format for cell in column if type(cell.value) in (int, float)] or [""])
        for column in zip(*rows, strict=True)
    ]
    return [form.count("0") if _ZEROS.fullmatch(form) else 0 for form in formats]


def _check_size(name: str, path: Path) -> None:
    """A tiny file could take all memory, since calamine copies a shared text to each cell that shows it."""
    too_large = ("bytes for an unpacked workbook", "Save it as CSV")
    with zipfile.ZipFile(path) as archive:
        parts = archive.namelist()
        if "xl/workbook.xml" not in parts:
            raise KatmatchError(f"{name} is an archive, but no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(name, unpacked, limits.UNPACKED_BYTES, *too_large)
        shared = archive.read("xl/sharedStrings.xml") if "xl/sharedStrings.xml" in parts else b""
        long_texts = {n: len(text) for n, text in enumerate(re.split(rb"[/:]si>", shared)) if len(text) > 300}
        for part in parts if long_texts else ():
            with archive.open(part) as file:
                while block := file.read(2**22):
                    unpacked += sum(long_texts.get(int(n), 0) for n in _SHARED_TEXT.findall(block))
                    limits.check(name, unpacked, limits.UNPACKED_BYTES, *too_large)


def _choose(name: str, workbook: CalamineWorkbook, wanted: str | None) -> CalamineSheet:
    def load(title: str) -> CalamineSheet:
        return workbook.get_sheet_by_name(title, load_merged_cells=False)

    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets]
    problem = f"has no sheet “{wanted}”. It has"
    if wanted is None:
        titles = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or titles
        if len(titles) > 1:
            # Beside a table, an empty sheet or a few lines of notes are no rival.
            sizes = {title: (sheet.height, sheet.width) for title in titles for sheet in [load(title)]}
            filled = [title for title in titles if sizes[title][0] > 1]
            tables = [title for title in filled if sizes[title][1] > 1 or sizes[title][0] > 10]
            titles = tables or filled or titles[:1]
        if len(titles) == 1:
            return load(titles[0])
        problem = "has several sheets with data:"
    for title in titles:
        if wanted is not None and title.strip().casefold() == wanted.strip().casefold():
            return load(title)
    raise ChoiceNeeded(
        f"{name} {problem} {quoted(titles)}. Choose the one that holds the records.",
        tuple(Choice(title, "sheet", title) for title in titles),
    )


def _text(value: object) -> str | None:
    if type(value) is str:
        return value or None
    if type(value) is float:  # Excel keeps every number as a float, and shows 15 digits of it.
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if type(value) is datetime:
        return value.isoformat(" ", "seconds")
    return str(value).upper() if type(value) is bool else str(value)
