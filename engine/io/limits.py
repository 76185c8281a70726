"""How large a file may be. Each limit is checked before the memory for it is taken, where the format allows."""

from pathlib import Path

import polars as pl

from engine.errors import KatmatchError

FILE_BYTES = 4 * 10**9
UNPACKED_BYTES = 10**9
LINE_BYTES = 16 * 10**6
ROWS = 20_000_000
COLUMNS = 2_000
CELLS = 300_000_000
SHEET_CELLS = 30_000_000
CELL_LENGTH = 1_000_000


def check(name: str, amount: int, limit: int, what: str, advice: str) -> None:
    if amount > limit:
        raise KatmatchError(f"{name} is over the limit of {limit:,} {what}. {advice}.")


def check_shape(name: str, rows: int, columns: int) -> None:
    check(name, columns, COLUMNS, "columns", "Export only those that describe the records")
    check(name, rows, ROWS, "rows", "Split it into smaller files")
    check(name, rows * columns, CELLS, "cells", "Export fewer columns, or split it into smaller files")


def check_cells(name: str, cells: pl.DataFrame) -> None:
    for column in cells:
        text = column.alias("")
        if (text.str.len_bytes() > CELL_LENGTH).any() and (over := text.str.len_chars() > CELL_LENGTH).any():
            raise KatmatchError(
                f"In {name}, record {over.arg_true()[0] + 1:,} of “{column.name}” is over the limit of "
                f"{CELL_LENGTH:,} characters in a cell. Shorten it, or leave the column out."
            )


def check_files(name: str, files: list[Path]) -> None:
    size = sum(file.stat().st_size for file in files)
    check(name, size, FILE_BYTES, "bytes", "Export fewer columns, or split it into smaller files")
