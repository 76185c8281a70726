"""Where the public benchmark sets are, and how they are read."""

import os
from pathlib import Path

from engine.data.table import Table
from engine.schema.tables import read_table

DATA = Path(os.environ.get("KATMATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


def table_files(name: str) -> list[Path]:
    """A set by its name, or any folder of left.csv and perhaps right.csv."""
    return [path for side in ("left", "right") if (path := DATA / name / f"{side}.csv").exists()]


def read_set(name: str) -> tuple[Table, ...]:
    return tuple(map(read_table, table_files(name)))
