"""A table as an Excel workbook: text as text, and numbers and dates as such where nothing is lost by it.

XlsxWriter makes the workbook. It would take half a minute over a million records' matches, a cell at a time, so
Polars spells the rows.
"""

import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from typing import IO

import polars as pl
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from engine.errors import KatmatchError
from engine.io.values import dates
from engine.io.values.text import sample, share

ROWS, COLUMNS, CELL_LENGTH = 1_048_575, 16_384, 32_767
"""Excel's limits. It measures a cell in UTF-16, in which an emoji counts twice."""

_SHEET = "xl/worksheets/sheet1.xml"
_STYLES = {
    "header": {"bold": True},
    "day": {"num_format": "yyyy-mm-dd"},
    "moment": {"num_format": "yyyy-mm-dd hh:mm:ss"},
}
_CELLS_AT_ONCE = 200_000
_PLAIN_NUMBER = r"^(0|-?[1-9][0-9]{0,8})(\.[0-9]?[1-9])?$"
_WRITTEN_DATE = r"^([^:]*[^0-9:][0-9]{4}|[0-9]{4}[^0-9:][^:]*)$"
"""With its century, and with no time of day, whose zone would be lost."""
_FIRST_DAY, _DAY_ZERO = datetime(1900, 3, 1), datetime(1899, 12, 30)
"""Excel shows no date before 1900, and takes that year for a leap year."""
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), *range(11, 32), 0xFFFE, 0xFFFF)
}


def write_workbook(
    file: IO[bytes], frame: pl.DataFrame, keys: Collection[str], progress: Callable[[float], object]
) -> None:
    """The columns named in `keys` stay text, whatever they hold."""
    _check_fit(frame)
    # Without the ZIP64 extension a sheet ends at 2 GB, and with it some programs open none.
    huge = 2 * frame.estimated_size() + 80 * frame.height * frame.width > zipfile.ZIP64_LIMIT
    with (
        _empty_workbook(frame.width) as empty,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for part in empty.namelist():
            if part != _SHEET:
                book.writestr(part, empty.read(part))
        before, after = re.split("<sheetData>.*</sheetData>", empty.read(_SHEET).decode())
        before = re.sub(
            '<dimension ref="[^"]*', f'<dimension ref="A1:{xl_rowcol_to_cell(frame.height, frame.width - 1)}', before
        )
        with book.open(_SHEET, "w", force_zip64=huge) as sheet:
            sheet.write(f"{before}<sheetData>".encode())
            for rows, done in _rows(frame, keys):
                sheet.write(rows)
                progress(done)
            sheet.write(f"</sheetData>{after}".encode())


def _check_fit(frame: pl.DataFrame) -> None:
    if frame.height > ROWS or frame.width > COLUMNS:
        raise KatmatchError(
            f"An Excel sheet holds {ROWS:,} rows of {COLUMNS:,} columns, and this table has "
            f"{frame.height:,} of {frame.width:,}. Choose CSV or Parquet."
        )
    for column in frame:
        text = column.alias("")
        for row in (text.str.len_bytes() > CELL_LENGTH).arg_true() if text.dtype == pl.String else ():
            if len(text[row].encode("utf-16-le")) > 2 * CELL_LENGTH:
                raise KatmatchError(
                    f"An Excel cell holds {CELL_LENGTH:,} characters, and “{column.name}” has a longer value in row "
                    f"{row + 2:,}. Choose CSV or Parquet."
                )


def _empty_workbook(width: int) -> zipfile.ZipFile:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, width - 1, 20)
        for place, style in enumerate(_STYLES.values()):  # They are numbered from 1, in the order of their first use.
            sheet.write_blank(0, place, None, workbook.add_format(style))
    return zipfile.ZipFile(buffer)


def _rows(frame: pl.DataFrame, keys: Collection[str]) -> Iterator[tuple[bytes, float]]:
    """The sheet's rows as XML, a few thousand at a time, and the share that is then done."""
    header = pl.DataFrame([[name] for name in frame.columns], orient="col")
    yield _spelled(header, [_text(pl.nth(n), header.to_series(n), _style("header")) for n in range(frame.width)], 1), 0
    columns, cells = dict[str, pl.Series](), []
    for n, column in enumerate(frame):
        own, cell = _typed(column.alias(str(n)), column.name, column.name in keys)
        columns |= {one.name: one for one in own}
        cells.append(cell)
    body, step = pl.DataFrame(columns), _CELLS_AT_ONCE // frame.width + 1
    for at in range(0, len(body), step):
        yield _spelled(body.slice(at, step), cells, at + 2), min((at + step) / len(body), 1)


def _spelled(rows: pl.DataFrame, cells: list[pl.Expr], first: int) -> bytes:
    """Each of `cells` is an element from after its address on, or null."""
    row, buffer = pl.col("row"), io.BytesIO()
    placed = [pl.concat_str(pl.lit(f'<c r="{xl_col_to_name(n)}'), row, cell) for n, cell in enumerate(cells)]
    numbered = rows.with_columns(row=pl.int_range(first, first + len(rows)).cast(pl.String))
    elements = numbered.select(pl.concat_str(pl.format('<row r="{}">', row), *placed, ignore_nulls=True))
    elements.write_csv(buffer, include_header=False, quote_style="never", line_terminator="</row>")
    return buffer.getvalue()


def _typed(column: pl.Series, header: str, is_key: bool) -> tuple[list[pl.Series], pl.Expr]:
    """The columns from which this one's cells are spelled, and how."""
    own = pl.col(column.name)
    if column.dtype.is_numeric():
        return [column], pl.when(own.is_finite()).then(pl.format('"><v>{}</v></c>', own))
    if column.dtype == pl.Datetime:
        column = column.dt.replace_time_zone(None).dt.to_string("%Y-%m-%d %H:%M:%S")
    column = column.cast(pl.String)
    if not is_key and column.str.contains(_PLAIN_NUMBER).all():
        return [column], pl.format('"><v>{}</v></c>', own)
    days = None if is_key else _day_numbers(column, header)
    if days is None:
        return [column], _text(own, column)
    style = _style("day" if (days == days.floor()).all() else "moment")
    day = pl.format(f'"{style}><v>{{}}</v></c>', pl.col(days.name))
    return [column, days], day.fill_null(_text(own, column))


def _text(own: pl.Expr, column: pl.Series, style: str = "") -> pl.Expr:
    if column.str.contains(r"[&<>\x00-\x1f\ufffe\uffff]|_x").any():
        own = own.str.replace_all("_(x[0-9A-Fa-f]{4})", "_x005F_${1}").str.replace_many(_ESCAPES)
    spaces = ' xml:space="preserve"' if column.str.contains(r"^\s|\s$").any() else ""
    return pl.format(f'"{style} t="inlineStr"><is><t{spaces}>{{}}</t></is></c>', own)


def _day_numbers(column: pl.Series, header: str) -> pl.Series | None:
    """For a column of dates. A cell gets none if Excel could not show it, or if it could be read in two ways."""
    some = sample(column, 200)
    if share(some, "[0-9]") < 0.5 or not dates.is_dates(some, header):
        return None
    iso = column
    if share(some, dates.ISO_DATE) < 1:
        day_first = dates.is_day_first(column)
        if day_first is not None or not dates.ambiguous_date(column):
            written = column.str.contains(_WRITTEN_DATE).fill_null(False)
            iso = dates.iso_dates(column, bool(day_first), header).zip_with(written, column)
    text = pl.first()
    whole = pl.when(text.str.len_bytes() == 10).then(text + " 00:00:00").otherwise(text)
    moment = whole.str.replace(r"\.0+$", "").str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False)
    days = pl.when(moment >= _FIRST_DAY).then((moment - _DAY_ZERO).dt.total_seconds() / 86_400)
    return iso.to_frame().select(days.alias(f"days {column.name}")).to_series()


def _style(name: str) -> str:
    return f' s="{list(_STYLES).index(name) + 1}"'
