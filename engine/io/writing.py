"""Tables become files: never half-written, and never with a formula made of a user's text."""

import errno
import io
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Literal

import polars as pl

from engine.errors import KatmatchError

TableFormat = Literal["csv", "xlsx", "parquet"]

XLSX_ROWS, XLSX_COLUMNS, XLSX_CELL_LENGTH = 1_048_575, 16_384, 32_767
_FORMULA_START = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
_PLAIN_NUMBER = r"^(0|-?[1-9][0-9]{0,8})(\.[0-9]?[1-9])?$"
_SIGNED_NUMBER = r"^-[0-9]+(\.[0-9]+)?$"


def table_bytes(frame: pl.DataFrame, format: TableFormat, *, spreadsheet_safe: bool) -> bytes:
    """A table as a file's content.

    `spreadsheet_safe` is for a file that a person will open. In CSV, text that a spreadsheet would run gets a
    leading apostrophe, and a byte-order mark announces UTF-8. Workbooks and Parquet type their cells, so they are
    always both safe and exact; a person's workbook has numbers as numbers.
    """
    buffer = io.BytesIO()
    if format == "xlsx":
        _write_workbook(pl.DataFrame(list(map(_summable, frame))) if spreadsheet_safe else frame, buffer)
    elif format == "parquet":
        frame.write_parquet(buffer)
    elif spreadsheet_safe:
        header = pl.DataFrame([[name] for name in _defused(pl.Series(frame.columns, dtype=pl.String))], orient="col")
        header.write_csv(buffer, include_header=False, include_bom=True, quote_style="always")
        body = pl.DataFrame([_defused(column).alias(str(n)) for n, column in enumerate(frame)])
        body.write_csv(buffer, include_header=False, quote_style="non_numeric")
    else:
        frame.write_csv(buffer)
    return buffer.getvalue()


def write_pages(path: Path, pages: Iterable[pl.DataFrame], format: TableFormat) -> int:
    """Writes one or more frames as one exact table, a frame at a time, and gives its number of rows."""
    rest = iter(pages)
    first, rows = next(rest), 0
    with _writing(path) as file, ExitStack() as closing:
        if format == "xlsx":
            whole = pl.concat([first, *rest])
            file.write(table_bytes(whole, format, spreadsheet_safe=False))
            return len(whole)
        if format == "parquet":
            from pyarrow.parquet import ParquetWriter

            parquet = closing.enter_context(ParquetWriter(file, first.to_arrow().schema, compression="zstd"))
        for number, page in enumerate(chain([first], rest)):
            if format == "parquet":
                parquet.write_table(page.to_arrow())
            else:
                file.write(page.write_csv(include_header=not number).encode())
            rows += len(page)
    return rows


def write_atomically(path: Path, data: bytes) -> None:
    """Afterwards `path` holds all of `data`, or what it held before."""
    with _writing(path) as file:
        file.write(data)


@contextmanager
def _writing(path: Path) -> Iterator[BinaryIO]:
    try:
        # /dev/stdout must be neither replaced nor emptied, even where it leads to a file.
        special = path.parent == Path("/dev") or (path.exists() and not path.is_file())
        with path.open("ab") if special else _replacing(path.resolve()) as file:
            yield file
    except OSError as error:
        advice = {
            errno.ENOSPC: "the disk is full. Free some space and try again",
            errno.EDQUOT: "your disk quota is used up. Free some space and try again",
            errno.ENOENT: f"the folder {path.parent} does not exist. Create it, or choose another",
            errno.EISDIR: "it is a folder. Give a file name",
        }.get(error.errno or 0, f"{error.strerror}. Choose another place")
        raise KatmatchError(f"Could not write {path}: {advice}.") from error


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():  # A private file stays private.
                partial.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _defused(column: pl.Series) -> pl.Series:
    if not isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum):
        return column
    text = column.cast(pl.String)
    runs = text.str.contains(_FORMULA_START) & ~text.str.contains(_SIGNED_NUMBER)
    return pl.select(pl.when(runs).then("'" + text).otherwise(text)).to_series()


def _summable(column: pl.Series) -> pl.Series:
    """Numbers as numbers, where a spreadsheet shows each just as it was written. Ids and rule names stay text."""
    named = column.name in ("id", "left_id", "right_id", "rule")
    if named or column.dtype != pl.String or not column.str.contains(_PLAIN_NUMBER).all():
        return column
    return column.cast(pl.Float64)


def _write_workbook(frame: pl.DataFrame, buffer: io.BytesIO) -> None:
    import xlsxwriter

    if frame.height > XLSX_ROWS or frame.width > XLSX_COLUMNS:
        raise KatmatchError(
            f"An Excel sheet holds {XLSX_ROWS:,} rows of {XLSX_COLUMNS:,} columns, and this table has "
            f"{frame.height:,} of {frame.width:,}. Choose CSV or Parquet."
        )
    columns = [c if c.dtype.is_numeric() else c.cast(pl.String) for c in frame]
    for column in columns:
        if column.dtype == pl.String and (column.str.len_chars() > XLSX_CELL_LENGTH).any():
            raise KatmatchError(
                f"An Excel cell holds {XLSX_CELL_LENGTH:,} characters, and “{column.name}” has a longer value. "
                "Choose CSV or Parquet."
            )
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, frame.width - 1, 20)
        bold, plain = workbook.add_format({"bold": True}), workbook.add_format()

        def write_text(row: int, position: int, text: str, style: object = None) -> None:
            # Unlike `write`, these make no formula or link. XlsxWriter copies <r>…</r> as XML unless given in pieces.
            if text.startswith("<r>") and text.endswith("</r>"):
                sheet.write_rich_string(row, position, text[0], plain, text[1:])
            else:
                sheet.write_string(row, position, text, style)

        for position, column in enumerate(columns):
            write_text(0, position, column.name, bold)
            write = write_text if column.dtype == pl.String else sheet.write_number
            for row, value in enumerate(column, start=1):
                if value is not None:
                    write(row, position, value)
