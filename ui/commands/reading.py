"""The options on how to read tables, which every command that takes tables shares."""

import functools
import inspect
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from engine.errors import Choice, ChoiceNeeded
from ui.commands.options import say

if TYPE_CHECKING:
    from engine.data.table import ReadOptions, Table
    from engine.schema.sources import Source

_TWICE = "If the tables differ, give it once for each."
_UNLESS = "where a column does not show."
_FLAGS = {
    "id_column": ("--id",),
    "number_rows": ("--number-rows",),
    "sheet": ("--sheet",),
    "day_first": ("--day-first", "--month-first"),
    "decimal_comma": ("--decimal-comma", "--decimal-point"),
    "encoding": ("--encoding",),
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    ids: Annotated[list[str] | None, typer.Option("--id", metavar="COLUMN", help=f"The id column. {_TWICE}")] = None
    number_rows: Annotated[bool, typer.Option("--number-rows", help="Use row numbers as ids.")] = False
    sheets: Annotated[
        list[str] | None, typer.Option("--sheet", metavar="NAME", help=f"A workbook's sheet. {_TWICE}")
    ] = None
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help=f"How to read 01/02/2024, {_UNLESS}")
    ] = None
    decimal_comma: Annotated[
        bool | None, typer.Option("--decimal-comma/--decimal-point", help=f"How to read 1.234, {_UNLESS}")
    ] = None
    encodings: Annotated[
        list[str] | None, typer.Option("--encoding", metavar="NAME", help=f"A text file's encoding. {_TWICE}")
    ] = None

    def tables(
        self, paths: Sequence[Path], stored: Sequence["ReadOptions"] = (), no_duplicates_in: list[str] | None = None
    ) -> tuple["Table", ...]:
        from engine.data.log import Log
        from engine.schema.sources import read_tables, without_duplicates

        return read_tables(without_duplicates(self.sources(paths, stored), no_duplicates_in or ()), Log(say, say))

    def sources(self, paths: Sequence[Path], stored: Sequence["ReadOptions"]) -> list["Source"]:
        """The options given overrule `stored`, a rule set's own."""
        from engine.schema.sources import sources

        given = {
            "id_column": self.ids,
            "number_rows": self.number_rows or None,
            "sheet": self.sheets,
            "day_first": self.day_first,
            "decimal_comma": self.decimal_comma,
            "encoding": self.encodings,
        }
        return sources(paths, given, stored)


def flags_for(error: ChoiceNeeded) -> str:
    """How to make each of the error's choices on the command line, as a sentence."""

    def flag(choice: Choice) -> str:
        spelled = _FLAGS[choice.field]
        return (
            f"{spelled[0]} {shlex.quote(choice.value)}" if isinstance(choice.value, str) else spelled[not choice.value]
        )

    if error.choices[0].field == "encoding":
        return f"Add --encoding with one of {', '.join(str(choice.value) for choice in error.choices)}."
    return f"Add {' or '.join(map(flag, error.choices))}."


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of `Reading` in place of the command's parameter `reading`."""
    own, shared = inspect.signature(command).parameters, inspect.signature(Reading).parameters

    @functools.wraps(command)
    def run(**given: Any) -> None:
        reading = Reading(**{name: given.pop(name) for name in shared})
        command(**given, reading=reading)

    parameters = [one for one in (*own.values(), *shared.values()) if one.name != "reading"]
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
