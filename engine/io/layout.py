"""Finds the table in a grid of cells: below the titles, above the totals, without empty rows and columns."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from engine.data.headers import unique_names
from engine.errors import KatmatchError, quoted
from engine.io.values.numbers import plain_numbers

HEAD_ROWS = 100
Row = Sequence[str | None]

_UNIT = re.compile(r"[(\[].*[)\]]|[-%$€£¥]|[mck]?[mgl]|lbs?|oz|in|ft|pcs|years?|days?|EUR|USD|GBP|°[CF]")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|totale|totaal|合计|总计):?")
_SIGN_OFF = re.compile(r"```|\(\d+ rows?( affected)?\)")


@dataclass(frozen=True, eq=False)
class Sheet:
    """What a reader found in a file."""

    cells: pl.DataFrame
    notes: tuple[str, ...]
    typed: frozenset[str] = frozenset()
    """The columns that the file stores as numbers, in which 1.234 has one meaning."""
    digits: Mapping[str, int] = field(default_factory=dict)
    """The columns whose numbers a workbook shows with leading zeros, and with how many digits."""
    encoding: str | None = None
    warnings: tuple[str, ...] = ()
    damage: str | None = None
    """Like the two before it, as in `Table`."""


def find_header(head: Sequence[Row]) -> int:
    """The first row, among a file's first, that spans the table and is not a detail of the export."""
    rows = [_filled(row) for row in head]
    widest = max(map(len, rows), default=0)
    if widest == 1:  # In a single column, only an empty row sets a title apart.
        filled = [n for n, row in enumerate(rows) if row]
        return filled[1] if len(filled) > 3 and filled[1] > filled[0] + 1 and filled[3] == filled[1] + 2 else filled[0]
    wide = [n for n, row in enumerate(rows) if len(row) > 1 or (widest == 2 and set(row) == {1})]
    header = wide[0] if wide else 0
    for later in wide[1:20]:
        if _outranks(rows, later, header):
            header = later
    return header


def _outranks(rows: list[dict[int, str]], later: int, header: int) -> bool:
    """A wrong yes would lose records, so it takes a clear sign that the rows above `later` are a preamble."""
    above, row = rows[header], rows[later]
    widest_above = max(map(len, rows[header:later]))
    if not _could_be_names(row) or len(row) < widest_above:
        return False
    if _is_detail(above):
        return not _is_detail(row)
    set_apart, heads_digits = not rows[later - 1], _heads_digits(row, rows[later + 1 :])
    if len(row) == widest_above:
        return set_apart and heads_digits and not _could_be_names(above) and later - header < 8
    return (set_apart or heads_digits or len(row) > 2 * widest_above) and not _heads_table(above, rows[header + 1 :])


def _is_detail(row: dict[int, str]) -> bool:
    """Such as “Exported by:, Sales” or “# Source: shop, warehouse”."""
    first, *rest = row.values()
    return bool(re.match(r"#.*:|.*:$", first)) and not (rest and rest[-1].endswith(":"))


def lay_out(
    name: str, grid: pl.DataFrame, header: int, notes: list[str], typed: Sequence[int] = (), digits: Sequence[int] = ()
) -> Sheet:
    """`grid` has numbered columns of text, and the column names in row `header`. `digits` has an entry for each."""
    titles = header - len(_blank_rows(grid.head(header)))
    grid = grid.slice(header)
    grid = _without(grid, _blank_rows(grid))
    if grid.is_empty():
        raise KatmatchError(f"{name} is empty. Check that the export finished.")
    if titles:
        notes.append(f"Skipped {titles} {'row' if titles == 1 else 'rows'} above the column names.")

    top, *below = map(_filled, grid.head(HEAD_ROWS).rows())
    if _is_record(top, below):
        names, body = {}, grid
        notes.append("The first row looks like a record, so the columns are numbered.")
    else:
        names, body = top, _without_repeated_header(grid, notes)
        if below and 0 not in below[0] and all(_UNIT.fullmatch(cell) for cell in below[0].values()):
            body = body.slice(1)
            notes.append("Skipped a row of units below the column names.")
    if label := _footer(body):
        body = body.head(-1)
        notes.append(f"Skipped the last row, “{label}”, which is no record.")

    kept = [n for n, column in enumerate(body) if n in names or column.count()]
    written = [tidy_header(names.get(n, ""), place) for place, n in enumerate(kept)]
    headers = unique_names(written)
    if renamed := [new for old, new in zip(written, headers, strict=True) if old != new]:
        notes.append(f"Repeated column names became {quoted(renamed)}.")
    cells = pl.DataFrame({header: body.to_series(n) for header, n in zip(headers, kept, strict=True)})
    places = dict(zip(headers, kept, strict=True))
    padded = {header: digits[n] for header, n in places.items() if digits and digits[n]}
    return Sheet(cells, tuple(notes), frozenset(header for header, n in places.items() if n in typed), padded)


def record_rows(grid: pl.DataFrame, header: int) -> pl.Series:
    """The rows below the header that are neither blank nor a footer."""
    body = grid.slice(header + 1)
    rows = pl.int_range(header + 1, len(grid), eager=True)
    rows = _without(rows.to_frame(), blank := _blank_rows(body)).to_series()
    return rows.head(-1) if _footer(_without(body, blank)) else rows


def _blank_rows(grid: pl.DataFrame) -> pl.Series:
    # Looking at every cell is slow, so only rows with an empty first cell are tried.
    suspects = (grid.to_series().str.strip_chars().fill_null("") == "").arg_true()
    if suspects.is_empty():
        return suspects
    blank = pl.all_horizontal(pl.all().str.strip_chars().fill_null("") == "")
    return suspects.filter(grid[suspects].select(blank).to_series())


def tidy_header(header: str, position: int) -> str:
    return " ".join(unicodedata.normalize("NFC", header).replace("\ufeff", "").split()) or f"column {position + 1}"


def _filled(row: Row) -> dict[int, str]:
    return {n: cell.strip() for n, cell in enumerate(row) if cell and cell.strip()}


def _has_digit(cell: str) -> bool:
    return bool(re.search(r"\d", cell))


def _could_be_names(row: dict[int, str]) -> bool:
    return all(re.match(r"#|\W*[^\W\d]", cell) and not re.search(r"\d{3}|@", cell) for cell in row.values())


def _digit_columns(rows: list[dict[int, str]]) -> dict[int, list[str]]:
    columns: dict[int, list[str]] = {}
    for row in rows[:30]:
        for n, cell in row.items():
            columns.setdefault(n, []).append(cell)
    return {n: cells for n, cells in columns.items() if sum(map(_has_digit, cells)) >= 0.6 * len(cells)}


def _heads_digits(row: dict[int, str], below: list[dict[int, str]]) -> bool:
    """Words above every column of numbers or codes are the surest sign of a header."""
    columns = _digit_columns(below)
    return bool(columns) and all(n in row and not _has_digit(row[n]) for n in columns)


def _heads_table(row: dict[int, str], below: list[dict[int, str]]) -> bool:
    """Whether the next row is a record, which makes this one the header even though some names are blank."""
    records = [other for other in below if other]
    return _could_be_names(row) and _is_record(records[0], records[1:])


def _is_record(row: dict[int, str], below: list[dict[int, str]]) -> bool:
    if list(row.values()) == [str(n) for n in range(len(row))]:  # The names that pandas gives.
        return False
    columns = {n: cells for n, cells in _digit_columns(below).items() if n in row}
    return all(_has_digit(row[n]) for n in columns) and any(
        re.sub(r"\d+", "0", row[n]) in {re.sub(r"\d+", "0", cell) for cell in cells} for n, cells in columns.items()
    )


def _without(grid: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    return grid.filter(pl.repeat(True, len(grid), eager=True).scatter(rows, False)) if len(rows) else grid


def _without_repeated_header(grid: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Exports that were joined end to end repeat it."""
    top, body = grid.row(0), grid.slice(1)
    if sum(cell is not None for cell in top) < 2:
        return body
    suspects = body.to_series().eq_missing(top[0]).arg_true()
    repeats = suspects.filter(
        body[suspects].select(pl.all_horizontal(pl.nth(n).eq_missing(c) for n, c in enumerate(top))).to_series()
    )
    if len(repeats):
        notes.append(f"Skipped {len(repeats):,} repeats of the row of column names.")
    return _without(body, repeats)


def _footer(body: pl.DataFrame) -> str | None:
    """The first cell of the last row, if that row is no record."""
    if len(body) < 2:
        return None
    (_, label), *figures = _filled(body.row(-1)).items() or [(0, "")]
    # Total is also a company, so the figures must add up.
    is_total = _TOTAL.fullmatch(label) and any(_adds_up(body.to_series(n)) for n, _ in figures)
    return label if is_total or (_SIGN_OFF.fullmatch(label) and not figures) else None


def _adds_up(column: pl.Series) -> bool:
    for decimal_comma in (False, True):
        numbers = plain_numbers(column.str.normalize("NFKC").str.strip_chars(), decimal_comma).cast(
            pl.Float64, strict=False
        )
        if numbers[-1] and abs(numbers.head(-1).sum() - numbers[-1]) <= 1e-4 * abs(numbers[-1]):
            return True
    return False
