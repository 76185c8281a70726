"""Stage 1: files become tables of text."""

from pathlib import Path

import polars as pl

from engine.tables import ReadOptions, Table, make_table


def read_cells(path: Path, name: str | None = None, sheet: str | None = None) -> pl.DataFrame:
    """Every cell of a file as text. `name` is what messages call the file."""
    return pl.read_csv(path, infer_schema=False)


def read_table(path: Path, options: ReadOptions = ReadOptions(), name: str | None = None) -> Table:
    return make_table(name or path.name, read_cells(path, name, options.sheet), options)
