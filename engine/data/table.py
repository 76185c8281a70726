"""A table of records: its cells, its cleaned values and its ids."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from engine.data.arrays import Ints
from engine.data.batches import once
from engine.errors import Choice


@dataclass(frozen=True)
class ReadOptions:
    """The user's choices for one file. The defaults leave each to Katmatch."""

    id_column: str | None = None
    number_rows: bool = False
    sheet: str | None = None
    day_first: bool | None = None
    """For columns that do not show it themselves, like `decimal_comma`."""
    decimal_comma: bool | None = None
    encoding: str | None = None
    contrary: tuple[str, ...] = ()
    """Columns that go against `day_first` or `decimal_comma`, in a table that mixes conventions."""
    year: int | None = None
    """The year from which the century of two-digit years is judged. By default, the present one."""
    name: str | None = None
    """Among three or more tables, what label, match and cluster files call this one."""
    no_duplicates: bool = False
    """Whether no two of its records are the same thing."""

    def choosing(self, choice: Choice) -> "ReadOptions":
        change: dict[str, Any] = {choice.field: choice.value}
        return replace(self, **change)


@dataclass(frozen=True, eq=False)
class Table:
    """Column names may be any text, so fetch columns with `frame[name]`: `pl.col` takes some names for patterns."""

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
    options: ReadOptions = ReadOptions()
    """Those given, with all that was inferred from the cells."""
    warnings: tuple[str, ...] = ()
    """What was lost, or may be wrong, in sentences. Unlike the notes, they belong in a nightly job's log."""
    damage: str | None = None
    """Why its file would be refused, if it was read all the same."""
    encoding: str | None = None
    """Python's name for it. None unless the file is text."""

    def __len__(self) -> int:
        return len(self.ids)

    @once
    def copy_numbers(self) -> Ints:
        """For each row, how many earlier ones have the same values."""
        hashes = self.values.hash_rows().to_frame("hash")
        return hashes.select(pl.int_range(pl.len()).over("hash")).to_series().to_numpy()

    @property
    def lasting_options(self) -> ReadOptions:
        """How to read the next export. It may have another encoding, but must not lose its ids unnoticed."""
        return replace(self.options, id_column=self.id_column, encoding=None)
