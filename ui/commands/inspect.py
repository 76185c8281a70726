"""`katmatch inspect`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ui.commands.reading import Reading, with_reading


@with_reading
def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A table.")],
    *,
    values: Annotated[bool, typer.Option("--values", help="Print it as CSV, as the engine understands it.")] = False,
    reading: Reading,
) -> None:
    """Show how a file is read.

    Example: katmatch inspect customers.xlsx --sheet Europe
    """
    from engine.io.table_formats import write_pages
    from engine.schema.profiles import profiles

    (table,) = reading.tables([file])
    if values:
        write_pages(sys.stdout.buffer, [table.values.clone().insert_column(0, table.ids)], "csv", (table.ids.name,))
        return
    print(f"{table.name}: {len(table):,} records", *table.notes, "", sep="\n")
    rows = [("Column", "Type", "Kind", "Filled", "Distinct", "Example")]
    rows += [
        (p.name, p.type.replace("_", " "), p.kind, f"{p.fill_rate:.0%}", f"{p.distinct:,}", p.example[:50])
        for p in profiles(table)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
