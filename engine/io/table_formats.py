"""Tables become CSV, Excel or Parquet, never with a formula made of a user's text."""

import io
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path
from typing import IO, Literal

import polars as pl

TableFormat = Literal["csv", "xlsx", "parquet"]

KEYS = ("id", "left_id", "right_id", "query_id", "cluster", "previous", "rule")
"""The columns by which programs join a result to their own tables. Any other may hold a user's values."""

_FORMULA_START = r"^(\s*[=+\-@＝＋－＠]|[\t\r\n])"
_SIGNED_NUMBER = r"^-[0-9]+(\.[0-9]+)?$"


def format_of(path: Path) -> TableFormat:
    formats: dict[str, TableFormat] = {".parquet": "parquet", ".xlsx": "xlsx"}
    return formats.get(path.suffix.lower(), "csv")


def table_bytes(
    frame: pl.DataFrame, format: TableFormat, progress: Callable[[float], object] = lambda share: None
) -> bytes:
    """A table as a file that a person will open. `progress` is told the share of a workbook that is done.

    In CSV, any text that a spreadsheet would run gets a leading apostrophe, and a byte-order mark announces UTF-8.
    Workbooks and Parquet type their cells, so they are both safe and exact.
    """
    buffer = io.BytesIO()
    if format == "xlsx":
        from engine.io.workbook_writing import write_workbook

        write_workbook(buffer, frame, KEYS, progress)
    elif format == "parquet":
        frame.write_parquet(buffer)
    else:
        _header(frame).write_csv(buffer, include_header=False, include_bom=True, quote_style="always")
        _body(frame, exact=()).write_csv(buffer, include_header=False, quote_style="non_numeric")
    return buffer.getvalue()


def write_pages(
    file: IO[bytes], pages: Iterable[pl.DataFrame], format: TableFormat, keys: tuple[str, ...] = KEYS
) -> int:
    """One or more frames as one table for a program, in which `keys` are exact. Gives the number of rows."""
    rest = iter(pages)
    first, rows = next(rest), 0
    if format == "xlsx":
        whole = pl.concat([first, *rest])
        file.write(table_bytes(whole, format))
        return len(whole)
    if format == "parquet":
        from pyarrow.parquet import ParquetWriter

        with ParquetWriter(file, first.to_arrow().schema, compression="zstd") as parquet:
            for page in chain([first], rest):
                parquet.write_table(page.to_arrow())
                rows += len(page)
        return rows
    file.write(_header(first).write_csv(include_header=False).encode())
    for page in chain([first], rest):
        file.write(_body(page, keys).write_csv(include_header=False).encode())
        rows += len(page)
    return rows


def _header(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([[name] for name in _defused(pl.Series(frame.columns, dtype=pl.String))], orient="col")


def _body(frame: pl.DataFrame, exact: tuple[str, ...]) -> pl.DataFrame:
    return pl.DataFrame([(one if one.name in exact else _defused(one)).alias(str(n)) for n, one in enumerate(frame)])


def _defused(column: pl.Series) -> pl.Series:
    if not isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum):
        return column
    text = column.alias("").cast(pl.String)
    runs = text.str.contains(_FORMULA_START) & ~text.str.contains(_SIGNED_NUMBER)
    return pl.select(pl.when(runs).then("'" + text).otherwise(text)).to_series()
