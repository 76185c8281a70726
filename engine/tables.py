"""A table of records, and how its id column is found."""

from dataclasses import dataclass

import polars as pl

from engine.errors import KatmatchError


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    """What messages call this table, usually its file name."""
    cells: pl.DataFrame
    """Every column as text, as the user wrote it. Empty cells are null."""
    values: pl.DataFrame
    """The columns that may be evidence, cleaned, as text: placeholders null, numbers plain, dates ISO."""
    ids: pl.Series
    """Unique text, exactly as written."""
    id_column: str | None
    """None when the rows are numbered from 1."""
    notes: tuple[str, ...] = ()
    """How the file was read, in sentences."""

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices for one file. The defaults leave each to Katmatch."""

    id_column: str | None = None
    number_rows: bool = False
    sheet: str | None = None
    day_first: bool | None = None


def make_table(name: str, cells: pl.DataFrame, options: ReadOptions = ReadOptions()) -> Table:
    id_column = None if options.number_rows else options.id_column or ("id" if "id" in cells.columns else None)
    ids = cells[id_column] if id_column else pl.int_range(1, len(cells) + 1, eager=True).cast(pl.String)
    if ids.is_duplicated().any():
        raise KatmatchError(f"{name} repeats ids.")
    values = cells.drop(id_column or []).select(pl.all().str.strip_chars().str.replace(r"^(\d+)\.0+$", "$1"))
    return Table(name, cells, values, ids, id_column)
