"""The arguments and options that commands share, and the files behind them."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import KatmatchError

Tables = Annotated[
    list[Path],
    typer.Argument(
        metavar="TABLES...",
        help="CSV, TSV, xlsx, Parquet or JSON Lines. One to find its duplicates, two to link, or up to 20 to combine.",
    ),
]
NoDuplicates = Annotated[
    list[str] | None,
    typer.Option(
        "--no-duplicates-in",
        metavar="NAME|all",
        help="A table, by its file's stem, of which a cluster holds at most one record. Give it once for each.",
    ),
]
RulesFile = Annotated[Path, typer.Argument(metavar="RULES", help="A rule set's JSON file.")]

_NOT_WRITTEN = (".tsv", ".json", ".jsonl", ".ndjson", ".xls", ".ods", ".pq", ".gz", ".bz2", ".xz", ".zst", ".zip")


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Before any work: no output may replace an input or another output, and each needs its folder."""
    taken = [path.resolve() for path in inputs if path]
    for path in filter(None, outputs):
        if path == Path("-"):
            raise KatmatchError("“-” is not a file name. To write to standard output, give /dev/stdout.")
        if path.resolve() in taken:
            raise KatmatchError(f"Writing {path} would replace another file of this command. Choose another name.")
        if folders := [one for one in taken if one in path.resolve().parents and one.is_dir()]:
            raise KatmatchError(f"{path} is inside {folders[0]}, which this command reads. Choose another place.")
        if not path.parent.is_dir():
            raise KatmatchError(f"The folder {path.parent} does not exist. Create it, or choose another.")
        taken.append(path.resolve())


def check_table_names(outputs: Sequence[Path | None]) -> None:
    """Each must be a file. A name that promises another format would mislead whatever reads it next."""
    for path in filter(None, outputs):
        if path.is_dir():
            raise KatmatchError(f"Could not write {path}: it is a folder. Give a file name.")
        if path.suffix.lower() in _NOT_WRITTEN:
            raise KatmatchError(f"Katmatch does not write {path.suffix} files. Use .csv, .xlsx or .parquet.")


def say(message: str) -> None:
    """Progress goes to standard error."""
    print(message, file=sys.stderr)
