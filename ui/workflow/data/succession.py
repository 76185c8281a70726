"""What a new file takes over from the one that it replaces: the choices in reading it, and its columns' pairing."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.data.attribute import Attribute
from engine.data.headers import header_key
from engine.data.table import ReadOptions, Table
from engine.errors import ChoiceNeeded, KatmatchError
from engine.io.encoding import decode
from engine.schema.column_pairing import pair_columns


def inherited(own: ReadOptions, earlier: ReadOptions, path: Path, read: Callable[[ReadOptions], Table]) -> ReadOptions:
    """`own`, with each earlier choice that it does not make itself and that suits the file."""
    choices: dict[str, Any] = {
        field: value
        for field in ("sheet", "day_first", "decimal_comma", "encoding")
        if (value := getattr(earlier, field)) is not None and getattr(own, field) is None
    }
    if not (own.id_column or own.number_rows):
        choices |= {"number_rows": True} if earlier.number_rows else {"id_column": earlier.id_column}
    if "encoding" in choices and (choices["encoding"].startswith("utf") or _is_unicode(path)):
        del choices["encoding"]
    while True:
        try:
            read(options := replace(own, **choices))
            return options
        except ChoiceNeeded as error:
            if not (unsuited := choices.keys() & _asked_about(error)):
                return options
            choices = {field: value for field, value in choices.items() if field not in unsuited}


def _asked_about(error: ChoiceNeeded) -> set[str]:
    return {"id_column" if choice.field == "number_rows" else choice.field for choice in error.choices}


def _is_unicode(path: Path) -> bool:
    """Such a file shows its encoding itself, whatever last month's had."""
    content = path.read_bytes()
    with suppress(ChoiceNeeded):
        return not content.isascii() and decode(path.name, content, None).encoding.startswith("utf")
    return False


def renamed_columns(old: Table, new: Table) -> dict[str, str]:
    """The new name of each column that has gone, where a new one holds the same kind of values."""
    was, now = ({header_key(name) for name in table.cells.columns} for table in (old, new))
    if was <= now or now <= was:
        return {}
    with suppress(KatmatchError):
        return {
            one.left[0]: one.right[0]
            for one in pair_columns([old, new])
            if len(one.left) == len(one.right) == 1
            and header_key(one.left[0]) not in now
            and header_key(one.right[0]) not in was
        }
    return {}


def with_names(attribute: Attribute, sides: tuple[str, ...], renamed: Mapping[str, str]) -> Attribute:
    """It keeps its own name, by which the rules know it."""
    names = {header_key(old): new for old, new in renamed.items()}
    update = {side: tuple(names.get(header_key(name), name) for name in getattr(attribute, side)) for side in sides}
    return attribute.model_copy(update=update)
