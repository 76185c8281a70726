"""Where the public benchmark sets are, and how they are read."""

import os
from pathlib import Path

from engine.data.table import Table
from engine.schema.tables import read_table

DATA = Path(os.environ.get("KATMATCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


def read_set(name: str) -> tuple[Table, Table | None]:
    """A set by its name, or any folder of left.csv and perhaps right.csv."""
    right = DATA / name / "right.csv"
    return read_table(DATA / name / "left.csv"), read_table(right) if right.exists() else None
