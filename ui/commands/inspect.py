"""`katmatch inspect`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from engine.errors import KatmatchError
from ui.commands.reading import Reading, with_reading


@with_reading
def inspect(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="A table, or several to line up.")],
    *,
    values: Annotated[bool, typer.Option("--values", help="Print it as CSV, as the engine understands it.")] = False,
    reading: Reading,
) -> None:
    """Show how files are read, and how the columns of several line up.

    Example: katmatch inspect customers.xlsx --sheet Europe
    """
    if values and len(files) > 1:
        raise KatmatchError("--values prints one table. Give one file.")
    from engine.io.table_formats import write_pages
    from engine.schema.column_pairing import pair_columns
    from engine.schema.profiles import profiles

    tables = reading.tables(files)
    if values:
        (table,) = tables
        write_pages(sys.stdout.buffer, [table.values.clone().insert_column(0, table.ids)], "csv", (table.ids.name,))
        return
    for table in tables:
        print(f"{table.name}: {len(table):,} records", *table.notes, "", sep="\n")
        rows = [
            (p.name, p.type.replace("_", " "), p.kind, f"{p.fill_rate:.0%}", f"{p.distinct:,}", p.example[:50])
            for p in profiles(table)
        ]
        _print_rows(("Column", "Type", "Kind", "Filled", "Distinct", "Example"), *rows)
        print(end="\n" * (len(tables) > 1))
    if len(tables) > 1:
        print("The columns that are compared:\n")
        lined_up = [(*(" + ".join(own) or "-" for own in one.columns), one.kind) for one in pair_columns(tables)]
        _print_rows((*(table.name for table in tables), "Kind"), *lined_up)


def _print_rows(*rows: tuple[str, ...]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
