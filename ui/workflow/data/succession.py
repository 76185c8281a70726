"""What outlasts a change of tables: the choices in reading a file that is replaced, and the pairing of columns."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.data.attribute import Attribute, Columns, column_fields
from engine.data.headers import header_key, unique_names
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


def with_names(attribute: Attribute, places: tuple[int, ...], renamed: Mapping[str, str]) -> Attribute:
    """It keeps its own name, by which the rules know it."""
    names = {header_key(old): new for old, new in renamed.items()}
    columns = [
        tuple(names.get(header_key(name), name) for name in own) if place in places else own
        for place, own in enumerate(attribute.columns)
    ]
    return attribute.changed(**column_fields(columns))


def with_table(saved: Sequence[Attribute], suggested: Sequence[Attribute]) -> tuple[Attribute, ...]:
    """The `saved` attributes with a new table's columns, as `suggested` for all tables, and those that it brings."""

    def overlap(one: Attribute, other: Attribute) -> bool:
        return any(set(ours) & set(theirs) for ours, theirs in zip(one.columns, other.columns, strict=False))

    def further(one: Attribute) -> Columns:
        return tuple(name for new in suggested if overlap(new, one) for name in new.columns[-1])

    # A whole name draws together the parts that were compared apart, so it takes their place.
    merged = [new for new in suggested if new.columns[-1] and sum(overlap(new, one) for one in saved) > 1]
    kept = [
        one.changed(further=(*one.further, further(one)))
        for one in saved
        if not any(overlap(one, new) for new in merged)
    ]
    brought = [new for new in suggested if new.columns[-1] and not any(overlap(new, one) for one in kept)]
    names = unique_names(one.name for one in (*kept, *brought))
    return tuple(one.changed(name=name) for one, name in zip((*kept, *brought), names, strict=True))


def without_table(saved: Sequence[Attribute], place: int) -> tuple[Attribute, ...]:
    """Those that two of the other tables still have."""
    rows = ((one, one.columns[:place] + one.columns[place + 1 :]) for one in saved)
    return tuple(one.changed(**column_fields(row)) for one, row in rows if sum(map(bool, row)) > 1)
