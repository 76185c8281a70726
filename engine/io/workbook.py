"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from engine.errors import Choice, ChoiceNeeded, KatmatchError, quoted
from engine.io import limits
from engine.io.layout import HEAD_ROWS, Sheet, find_header, lay_out

_FILLED_CELL = re.compile(rb"""[<:]c\s(?:[^>]*?\s)?r=["']([A-Z]+)([0-9]+)["'][^>]*+(?<!/)>""")
_SHARED_TEXT = re.compile(rb"""\st=["']s["'][^>]*>\s*<(?:\w+:)?v>([0-9]{1,9})<""")


def read_workbook(name: str, path: Path, sheet: str | None) -> Sheet:
    try:
        if zipfile.is_zipfile(path):
            _check_size(name, path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            chosen = _choose(name, workbook, sheet)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise KatmatchError(
            f"{name} is damaged, protected by a password, or no Excel workbook. Save it again as .xlsx or CSV."
        ) from error
    limits.check_shape(name, chosen.height, chosen.width)
    columns = list(zip(*chosen.to_python(), strict=True)) or [()]
    grid = pl.DataFrame({str(n): pl.Series(map(_text, column), dtype=pl.String) for n, column in enumerate(columns)})
    # A column counts as typed unless some of its numbers are text that could be read in two ways.
    typed = [n for n, c in enumerate(columns) if not any(type(v) is str and re.search(r"\d[.,]\d{3}", v) for v in c)]
    header = find_header(grid.head(HEAD_ROWS).rows())
    return lay_out(name, grid, header, [f"Read the sheet “{chosen.name}” of an Excel workbook."], typed)


def _check_size(name: str, path: Path) -> None:
    """A tiny file could take all memory: calamine fills whole rectangles, and copies shared text to each cell."""
    too_large = ("bytes for an unpacked workbook", "Save it as CSV")
    with zipfile.ZipFile(path) as archive:
        parts = archive.namelist()
        if "xl/workbook.xml" not in parts:
            raise KatmatchError(f"{name} is an archive, but no .xlsx workbook. Unpack it, or save it as .xlsx or CSV.")
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check(name, unpacked, limits.UNPACKED_BYTES, *too_large)
        shared = archive.read("xl/sharedStrings.xml") if "xl/sharedStrings.xml" in parts else b""
        long_texts = {n: len(text) for n, text in enumerate(re.split(rb"[/:]si>", shared)) if len(text) > 300}
        for part in parts:
            rows = columns = 0
            for block in _blocks(archive, part):
                if cells := _FILLED_CELL.findall(block):
                    letters, numbers = zip(*cells, strict=True)
                    rows = max(rows, *(int(number[:12]) for number in set(numbers)))
                    columns = max(columns, *map(_column_number, set(letters)))
                if long_texts:
                    unpacked += sum(long_texts.get(int(n), 0) for n in _SHARED_TEXT.findall(block))
                limits.check(name, unpacked, limits.UNPACKED_BYTES, *too_large)
                advice = "Clear any stray cells far from the table, or save it as CSV"
                limits.check(name, rows * columns, limits.SHEET_CELLS, "cells in a sheet", advice)


def _blocks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    """They overlap, so that no tag is cut in two."""
    with archive.open(part) as file:
        overlap = b""
        while block := file.read(2**22):
            yield overlap + block
            overlap = block[-1000:]


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters[:8])))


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
