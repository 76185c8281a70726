"""The tables of one run, each with the choices by which it is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.data.batches import in_parallel
from engine.data.log import Log
from engine.data.table import ReadOptions, Table
from engine.data.table_names import require_count, require_names, require_order
from engine.errors import KatmatchError, quoted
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
    require_count(len(contents))
    places = (
        ("the left table", "the right table") if len(contents) < 3 else [f"table {n + 1}" for n in range(len(contents))]
    )
    names = [one.name if isinstance(one, Path) else place for one, place in zip(contents, places, strict=False)]
    found = []
    for place, (name, content) in enumerate(zip(names, contents, strict=True)):
        own = {field: _own(field, one, place, len(contents)) for field, one in given.items() if one not in (None, [])}
        if "id_column" in own:
            own.setdefault("number_rows", False)
        if own.keys() & {"day_first", "decimal_comma"}:
            own["contrary"] = ()
        options = replace(stored[place] if place < len(stored) else ReadOptions(), **own)
        if len(contents) > 2 and options.name is None:
            options = replace(options, name=_stem(content) or f"table{place + 1}")
        found.append(Source(str(content) if names.count(name) > 1 else name, content, options))
    if len(found) > 2:
        require_names(own_names := [one.options.name or "" for one in found])
        require_order(own_names, list(map(_stem, contents)))
    return found


def _own(field: str, value: Any, place: int, count: int) -> Any:
    if not isinstance(value, list):
        return value
    if count > 2 and len(value) not in (1, count):
        raise KatmatchError(
            f"There are {count} tables, but {len(value)} values for the {field.replace('_', ' ')}. "
            "Give one for all of them, or one for each."
        )
    return value[min(place, len(value) - 1)]


def _stem(content: Path | Sheet) -> str:
    return content.stem if isinstance(content, Path) else ""


def without_duplicates(listed: Sequence[Source], named: Sequence[str]) -> list[Source]:
    """Marks the tables that are named, or all of them for “all”."""
    if named and len(listed) == 1:
        raise KatmatchError("One table without duplicates has nothing to match. Add a table, or leave the mark out.")
    sides = ("left", "right") if len(listed) == 2 else ("",) * len(listed)
    names = [one.options.name or _stem(one.content) or side for one, side in zip(listed, sides, strict=True)]
    marked: set[int] = set()
    for name in named:
        places = [at for at, own in enumerate(names) if own == name] or [
            at for at, own in enumerate(sides) if own == name != ""
        ]
        if len(places) > 1:
            raise KatmatchError(
                f"Both tables are called “{name}”. Say “left” or “right” for the one without duplicates."
            )
        if not places and name != "all":
            raise KatmatchError(
                f"“{name}” is said to have no duplicates, but no table has that name. Choose from "
                f"{quoted(names, len(names))}, or “all”."
            )
        marked.update(places or range(len(listed)))
    return [
        replace(one, options=replace(one.options, no_duplicates=True)) if at in marked else one
        for at, one in enumerate(listed)
    ]


def read_tables(listed: Sequence[Source], log: Log) -> tuple[Table, ...]:
    tables = tuple(in_parallel(Source.read, listed))
    for table in tables:
        for warning in table.warnings:
            log.warn(f"{table.name}: {warning}")
    return tables
