"""The arguments and options that commands share, and the files behind them."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import KatmatchError

if TYPE_CHECKING:
    import polars as pl

Left = Annotated[Path, typer.Argument(metavar="LEFT", help="A table: CSV, TSV, xlsx, Parquet or JSON Lines.")]
Right = Annotated[
    Path | None, typer.Argument(metavar="[RIGHT]", help="The table to link it to. Leave out to find duplicates.")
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
        if not path.parent.is_dir():
            raise KatmatchError(f"The folder {path.parent} does not exist. Create it, or choose another.")
        taken.append(path.resolve())


def check_table_names(outputs: Sequence[Path | None]) -> None:
    """A name that promises another format would mislead whatever reads the file next."""
    for path in filter(None, outputs):
        if path.suffix.lower() in _NOT_WRITTEN:
            raise KatmatchError(f"Katmatch does not write {path.suffix} files. Use .csv, .xlsx or .parquet.")


def write_table(path: Path, frame: "pl.DataFrame") -> int:
    return write_pages(path, frame.iter_slices(100_000) if len(frame) else [frame])


def write_pages(path: Path, pages: Iterable["pl.DataFrame"]) -> int:
    """As Parquet or xlsx if the name says so, else as CSV with exact ids. Gives the number of rows."""
    from engine.io import writing

    formats: dict[str, writing.TableFormat] = {".parquet": "parquet", ".xlsx": "xlsx"}
    return writing.write_pages(path, pages, formats.get(path.suffix.lower(), "csv"))


def say(message: str) -> None:
    """Progress goes to standard error."""
    print(message, file=sys.stderr)
