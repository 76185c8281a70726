"""Where the public benchmark sets are, and how they are read."""

import os
from pathlib import Path

from engine.data.table import ReadOptions, Table
from engine.schema.tables import read_table

DATA = Path(os.environ.get("KATMATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))
WITHOUT_DUPLICATES = {"settlements"}
"""The sets of three or more tables that are run with `--no-duplicates-in all`."""


def table_files(name: str) -> list[Path]:
    """A set by its name, or any folder: its left.csv and perhaps right.csv, or else all its tables."""
    sides = [path for side in ("left", "right") if (path := DATA / name / f"{side}.csv").exists()]
    return sides or sorted(path for path in (DATA / name).glob("*.csv") if path.name != "matches.csv")


def read_set(name: str) -> tuple[Table, ...]:
    options = ReadOptions(no_duplicates=name in WITHOUT_DUPLICATES)
    return tuple(read_table(path, options) for path in table_files(name))
