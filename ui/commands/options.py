"""The arguments and options that commands share, and the files behind them."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from engine.errors import KatmatchError

if TYPE_CHECKING:
    import polars as pl

    from engine.tables import ReadOptions, Table

Left = Annotated[Path, typer.Argument(metavar="LEFT", help="A table: CSV, TSV, xlsx, Parquet or JSON Lines.")]
Right = Annotated[
    Path | None, typer.Argument(metavar="[RIGHT]", help="The table to link it to. Leave out to find duplicates.")
]
RulesFile = Annotated[Path, typer.Argument(metavar="RULES", help="A rule set's JSON file.")]

_TWICE = "Give it twice if the two tables differ."
Ids = Annotated[list[str] | None, typer.Option("--id", help=f"The id column. {_TWICE}")]
NumberRows = Annotated[bool, typer.Option("--number-rows", help="Use row numbers as ids.")]
Sheets = Annotated[list[str] | None, typer.Option("--sheet", help=f"A workbook's sheet. {_TWICE}")]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="How to read 01/02/2024, where a column does not show.")
]
DecimalComma = Annotated[
    bool | None,
    typer.Option("--decimal-comma/--decimal-point", help="How to read 1.234, where a column does not show."),
]
Encodings = Annotated[list[str] | None, typer.Option("--encoding", help=f"A text file's encoding. {_TWICE}")]


def read_tables(
    left: Path,
    right: Path | None,
    ids: list[str] | None,
    number_rows: bool,
    sheets: list[str] | None,
    day_first: bool | None,
    decimal_comma: bool | None,
    encodings: list[str] | None,
    defaults: Sequence["ReadOptions"] = (),
) -> tuple["Table", "Table | None"]:
    from engine.batches import in_parallel
    from engine.reading import read_table

    sources = table_sources(left, right, ids, number_rows, sheets, day_first, decimal_comma, encodings, defaults)
    tables = in_parallel(lambda source: read_table(source[1], source[2], source[0]), sources)
    return tables[0], tables[1] if right else None


def table_sources(
    left: Path,
    right: Path | None,
    ids: list[str] | None,
    number_rows: bool,
    sheets: list[str] | None,
    day_first: bool | None,
    decimal_comma: bool | None,
    encodings: list[str] | None,
    defaults: Sequence["ReadOptions"],
) -> list[tuple[str, Path, "ReadOptions"]]:
    """Each table's name, path and options. The options given overrule `defaults`, a rule set's own."""
    from engine.tables import ReadOptions

    sources = []
    for side, path in enumerate([left, right] if right else [left]):
        given: dict[str, Any] = {"day_first": day_first, "decimal_comma": decimal_comma}
        for field, values in (("id_column", ids), ("sheet", sheets), ("encoding", encodings)):
            given[field] = values[-side] if values else None
        given["number_rows"] = number_rows if number_rows or ids else None
        options = defaults[side] if side < len(defaults) else ReadOptions()
        name = str(path) if right and left.name == right.name else path.name
        sources.append((name, path, replace(options, **{k: v for k, v in given.items() if v is not None})))
    return sources


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | None]) -> None:
    """Before any work: no output may replace an input or another output, and each needs its folder."""
    taken = [path.resolve() for path in inputs if path]
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise KatmatchError(f"Writing {path} would replace another file of this command. Choose another name.")
        if not path.parent.is_dir():
            raise KatmatchError(f"The folder {path.parent} does not exist. Create it, or choose another.")
        taken.append(path.resolve())


def write_table(path: Path, frame: "pl.DataFrame") -> int:
    return write_pages(path, frame.iter_slices(100_000) if len(frame) else [frame])


def write_pages(path: Path, pages: Iterable["pl.DataFrame"]) -> int:
    """As Parquet or xlsx if the name says so, else as CSV with exact ids. Gives the number of rows."""
    from engine import writing

    formats: dict[str, writing.TableFormat] = {".parquet": "parquet", ".xlsx": "xlsx"}
    return writing.write_pages(path, pages, formats.get(path.suffix.lower(), "csv"))


def say(message: str) -> None:
    """Progress goes to standard error."""
    print(message, file=sys.stderr)
