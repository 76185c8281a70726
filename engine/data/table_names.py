"""What files call each table: “left” and “right”, or a name of its own when there are three or more."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from engine.data.table import ReadOptions, Table
from engine.errors import KatmatchError

MOST_TABLES = 20


def table_names(tables: Sequence[Table]) -> tuple[str, ...]:
    if len(tables) < 3:
        return ("left", "right")[: len(tables)]
    return tuple(table.options.name or PurePath(table.name).stem for table in tables)


def lasting_reading(tables: Sequence[Table]) -> tuple[ReadOptions, ...]:
    """One table or two have no names, and a limit on partners says whether two have duplicates."""
    if len(tables) < 3:
        return tuple(replace(table.lasting_options, name=None, no_duplicates=False) for table in tables)
    return tuple(replace(one.lasting_options, name=name) for one, name in zip(tables, table_names(tables), strict=True))


def require_count(count: int) -> None:
    if count > MOST_TABLES:
        raise KatmatchError(
            f"Katmatch takes at most {MOST_TABLES} tables, not {count}. Put those with the same columns into one file."
        )


def require_names(names: Sequence[str]) -> None:
    """Each must tell its table from the others in NAME:ID, also for a spreadsheet, which ignores case."""
    for place, name in enumerate(names):
        if ":" in name or not name or name != name.strip():
            raise KatmatchError(
                f"“{name}” cannot name a table, since its records are written as NAME:ID. Give it a name that has no "
                "colon, and no space at either end."
            )
        if (first := [one.casefold() for one in names].index(name.casefold())) < place:
            raise KatmatchError(
                f"Tables {first + 1} and {place + 1} are both called “{name}”, so their records could not be told "
                "apart. Rename one of them."
            )


def require_order(names: Sequence[str], given: Sequence[str]) -> None:
    """Tables are known by position. Where those `given` have the known `names` in another order, that is a slip."""
    for place, name in enumerate(given):
        if name in names and given[names.index(name)] != name:
            raise KatmatchError(
                f"“{name}” is given as table {place + 1}, but is known as table {names.index(name) + 1}. "
                f"Give the tables in this order: {', '.join(names)}."
            )
