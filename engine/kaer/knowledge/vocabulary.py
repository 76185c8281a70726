"""The column types: Sherlock's 78, and those that it lacks. Other names and examples of each are in the CSV file."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib.resources import files


@dataclass(frozen=True)
class ColumnType:
    name: str
    in_sherlock: bool
    holds: str
    """“text”, “number” or “any”."""
    headers: tuple[str, ...]
    examples: tuple[str, ...]


@cache
def column_types() -> tuple[ColumnType, ...]:
    text = (files("engine.kaer.knowledge") / "column_types.csv").read_text(encoding="utf-8")
    return tuple(
        ColumnType(
            row["type"],
            row["source"] == "sherlock",
            row["holds"],
            (row["type"], *filter(None, row["headers"].split("|"))),
            tuple(filter(None, row["examples"].split("|"))),
        )
        for row in csv.DictReader(text.splitlines())
    )
