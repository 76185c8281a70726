"""The tables of one run, each with the choices by which it is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.data.batches import in_parallel
from engine.data.log import Log
from engine.data.table import ReadOptions, Table
from engine.io.layout import Sheet
from engine.schema.tables import make_table, read_table


@dataclass(frozen=True, eq=False)
class Source:
    """A table that is yet to be read."""

    name: str
    content: Path | Sheet
    options: ReadOptions = ReadOptions()

    def read(self) -> Table:
        if isinstance(self.content, Path):
            return read_table(self.content, self.options, self.name)
        return make_table(self.name, self.content.cells, self.options, typed=self.content.typed)


def sources(
    contents: Sequence[Path | Sheet], given: Mapping[str, Any], stored: Sequence[ReadOptions] = ()
) -> list[Source]:
    """`given` are fields of `ReadOptions`, each one value or a list with one for each table. They overrule `stored`."""
    places = ("left", "right") if len(contents) < 3 else range(1, len(contents) + 1)
    names = [
        one.name if isinstance(one, Path) else f"the {place} table"
        for one, place in zip(contents, places, strict=False)
    ]
    found = []
    for side, (name, content) in enumerate(zip(names, contents, strict=True)):
        own = {
            field: one[min(side, len(one) - 1)] if isinstance(one, list) else one
            for field, one in given.items()
            if one not in (None, [])
        }
        if "id_column" in own:
            own.setdefault("number_rows", False)
        if own.keys() & {"day_first", "decimal_comma"}:
            own["contrary"] = ()
        options = replace(stored[side] if side < len(stored) else ReadOptions(), **own)
        found.append(Source(str(content) if names.count(name) > 1 else name, content, options))
    return found


def read_tables(listed: Sequence[Source], log: Log) -> tuple[Table, ...]:
    tables = tuple(in_parallel(Source.read, listed))
    for table in tables:
        for warning in table.warnings:
            log.warn(f"{table.name}: {warning}")
    return tables
