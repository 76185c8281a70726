"""Finds the column that identifies records, and those that only count rows. Neither is ever evidence."""

import re

import numpy as np
import polars as pl

from engine.data.arrays import run_starts
from engine.data.headers import find_column, header_key, header_words, is_meaningless, meaning
from engine.errors import Choice, ChoiceNeeded, KatmatchError, quoted
from engine.io.values.codes import rounded_rows
from engine.io.values.dates import is_dates, names_dates
from engine.io.values.text import sample, share
from engine.schema.kinds import named_kind

_ID = re.compile(r"id|(rec|record|row|unique|object)id|u?uid|guid|pk|identifier|编号")
_INDEX = re.compile(r"#|(column|unnamed)\d+|index|idx|indexlevel0|(row|line)(no|num|number)?|no|nr|序号")
_ID_WORDS = {"id", "uuid", "guid", "sku", "key", "ref", "no", "nr", "number", "code"}
# What the world knows a thing by is evidence, however unique: another table may well hold it too.
# That is every column whose header names a kind, and these.
_EVIDENCE = re.compile(r"house(no|num)|street|national|name|year|^age$")
NUMBER_ROWS = Choice("Number the rows", "number_rows", True)


def find_id_column(columns: dict[str, pl.Series]) -> str | None:
    """The likeliest id. One that is clearly meant as the id is returned even if it has repeats or gaps."""
    if len(columns) < 2:
        return None
    if named := [header for header in columns if _ID.fullmatch(header_key(header))]:
        return min(named, key=lambda header: header_key(header) != "id")
    counters = [header for header, column in columns.items() if _counts_rows(header, column)]
    indexes = [header for header in counters if _INDEX.fullmatch(header_key(header))]
    others = {header: column for header, column in columns.items() if header not in indexes}
    for position, (header, column) in enumerate(others.items()):
        if len(others) < 2 or _is_evidence(header):
            continue
        words = header_words(header) or ("",)
        says_id = words[-1] in ("id", "sku") or words[0] == "id"
        if position == 0 and says_id and column.n_unique() > 0.5 * len(column):
            return header
        could_be = position == 0 and (words[-1] in _ID_WORDS or _is_codes(header, column))
        if (says_id or could_be) and _identifies(column):
            return header
    return counters[0] if counters else None


def _is_evidence(header: str) -> bool:
    """“vendor_id” names whose id it is, and not what it holds."""
    kind = named_kind(header)
    of_an_owner = kind in ("organisation", "address", "category") and header_words(header)[-1] in _ID_WORDS
    named = meaning(header) or names_dates(header) or _EVIDENCE.search(header_key(header))
    return bool(named or (kind and not of_an_owner))


def chosen_id_column(table: str, wanted: str, cells: pl.DataFrame) -> str:
    try:
        return find_column(cells.columns, wanted, table, "which should hold its ids")
    except KatmatchError as error:
        raise ChoiceNeeded(str(error), _other_ids({one.name: one.alias("") for one in cells})) from None


def is_bookkeeping(header: str, column: pl.Series) -> bool:
    """Whether a column is an id or a row counter, whichever column serves as the id."""
    return bool(_ID.fullmatch(header_key(header))) or _counts_rows(header, column)


def check_ids(table: str, id_column: str, columns: dict[str, pl.Series]) -> None:
    ids = columns[id_column]
    if _identifies(ids):
        return
    if len(rounded := rounded_rows(id_column, ids)):
        raise ChoiceNeeded(
            f"In {table}, a spreadsheet has rounded ids in “{id_column}”, such as “{ids[rounded[0]]}”. Export them "
            "as text, choose another id column, or number the rows.",
            _other_ids(columns),
        )
    if ids.has_nulls():
        rows = ids.is_null().arg_true() + 1
        problem = f"{len(rows):,} of the records have no id in “{id_column}”, the first being record {rows[0]:,}"
    else:
        repeated = ids.filter(ids.is_duplicated()).unique(maintain_order=True)
        problem = f"“{id_column}” repeats the ids {quoted(repeated.to_list(), 5)}"
    raise ChoiceNeeded(
        f"In {table}, {problem}. Give each record an id of its own, choose another id column, or number the rows.",
        _other_ids(columns),
    )


def _other_ids(columns: dict[str, pl.Series]) -> tuple[Choice, ...]:
    others = [header for header, column in columns.items() if _identifies(column) and _is_codes(header, column)]
    return NUMBER_ROWS, *(Choice(f"Use “{h}”", "id_column", h) for h in others[:5])


def _identifies(column: pl.Series) -> bool:
    return not column.has_nulls() and len(run_starts(np.sort(column.hash().to_numpy()))) == len(column)


def _is_codes(header: str, column: pl.Series) -> bool:
    values = sample(column.alias(""), 200)
    return (
        share(values, r"^\s*[A-Za-z0-9#/:_-]*[0-9][A-Za-z0-9#/:_-]*\s*$") >= 0.95
        and share(values, r"^[0-9]{3}-[0-9]{2,3}-[0-9]{4}$") < 0.5  # Phone and social security numbers.
        and not is_dates(values, header)
    )


def _counts_rows(header: str, column: pl.Series) -> bool:
    if column.has_nulls() or not str(column[0]).strip().isdecimal() or meaning(header):
        return False
    named = bool(_INDEX.fullmatch(header_key(header)))
    if (len(column) < 10 and not named) or column.head(1000).n_unique() < min(len(column), 1000):
        return False
    numbers = column.alias("").str.strip_chars().cast(pl.Int64, strict=False).sort()
    if not _identifies(numbers):
        return False
    # A saved index keeps its name, but not its run, when rows are filtered out.
    saved_index = named and (not is_meaningless(header) or numbers[-1] < 20 * len(numbers))
    return saved_index or bool(numbers[-1] - numbers[0] == len(numbers) - 1)
