"""CSV and its kin."""

import csv
import io
import re
from collections import Counter
from itertools import islice

import polars as pl

from engine.errors import KatmatchError
from engine.io import limits
from engine.io.layout import HEAD_ROWS, Sheet, find_header, lay_out

_SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "pipes"}
_NO_SEPARATOR = "\x1f"
_STRAY_QUOTE = "\ufdd0"  # Unicode reserves this for a program's own use.


def read_delimited(name: str, text: str, encoding: str) -> Sheet:
    declared = re.match(r'\n*"?sep=([,;\t|])"?\n', text)
    start = declared.end() if declared else len(text[:10_000]) - len(text[:10_000].lstrip("\n"))
    skipped_lines, text = text.count("\n", 0, start), text[start:]
    separator = declared[1] if declared else _find_separator(text)

    head = _head(text, separator, padded=False)
    names = head[find_header(head)] if head else []
    padded = len(names) > 1 and all(cell.startswith(" ") for cell in names[1:] if cell) and any(names[1:])
    if padded:
        text = re.sub(rf'({re.escape(separator)}) +(?="[^"])', r"\1", text)
    text, strays = _hide_stray_quotes(text, separator)
    head = _head(text, separator, padded)
    header, width = find_header(head), max(map(len, head), default=1)
    named = len(head[header]) if head else 1
    limits.check_shape(name, text.count("\n") - 1, width)

    try:
        grid = pl.read_csv(
            text.encode(),
            has_header=False,
            separator=separator,
            schema={str(n): pl.String for n in range(width + 1)},
            missing_columns="insert",
            null_values="",
        )
    except pl.exceptions.ComputeError as error:
        raise _uneven(name, text, separator, header, named, skipped_lines) from error
    if any((extra.slice(header).str.strip_chars() != "").any() for extra in grid.get_columns()[named:]):
        raise _uneven(name, text, separator, header, named, skipped_lines)
    grid = grid[:, :named]
    if padded:
        grid = grid.select(pl.all().str.strip_chars_start(" ").replace("", None))
    if strays:
        grid = grid.select(pl.all().str.replace_all(_STRAY_QUOTE, '"', literal=True))
    form = f"separated by {_SEPARATORS[separator]}" if separator in _SEPARATORS else "in one column"
    return lay_out(name, grid, header, [f"Read as {encoding} text, {form}."])


def _head(text: str, separator: str, padded: bool) -> list[list[str]]:
    start = io.StringIO(text[: csv.field_size_limit() - 1])
    return list(islice(csv.reader(start, delimiter=separator, skipinitialspace=padded), HEAD_ROWS))


def _find_separator(text: str) -> str:
    """The one that splits the most rows, and most evenly. `csv.Sniffer` is misled by titles and decimal commas."""
    scores = {_NO_SEPARATOR: (0, 0)}
    for separator in _SEPARATORS:
        rows = [row for row in _head(text, separator, padded=False) if any(map(str.strip, row))]
        split = [row for row in rows if len(row) > 1]
        if not split:
            continue
        width, even = Counter(map(len, split)).most_common(1)[0]
        if len(rows[0]) == 1:  # Either a title, or the name of a single column with values such as “Smith, John”.
            prose = separator in ",;" and all(cell.startswith(" ") for row in split for cell in row[1:])
            if (prose and width < 4) or even < max(2, 0.6 * (len(rows) - rows.index(split[0]))):
                continue
        scores[separator] = (len(split) + even + 2 * (len(rows[0]) == width), width)
    return max(scores, key=scores.__getitem__)


def _hide_stray_quotes(text: str, separator: str) -> tuple[str, bool]:
    """A quote that does not enclose a whole cell is text, as in 24" monitor."""
    if '"' not in text:
        return text, False
    inside = rf"[^{re.escape(separator)}\n]"
    up_to_stray = re.compile(rf'(?:[^"]*+(?<!{inside})"[^"]*+(?:""[^"]*+)*+"(?!{inside}))*+[^"]*+')
    pieces, position = [], 0
    while position <= len(text) and (piece := up_to_stray.match(text, position)):
        pieces.append(piece[0])
        position = piece.end() + 1
    return _STRAY_QUOTE.join(pieces), len(pieces) > 1


def _uneven(name: str, text: str, separator: str, header: int, named: int, skipped_lines: int) -> KatmatchError:
    rows = csv.reader(io.StringIO(text), delimiter=separator)
    try:
        next((row for row in islice(rows, header, None) if len(row) > named + 1 or "".join(row[named:]).strip()), None)
        line = f"line {rows.line_num + skipped_lines:,}"
    except csv.Error:
        line = "a line"
    return KatmatchError(
        f"In {name}, {line} has more cells than the {named} that have column names. Put quotes around values that "
        f"contain {_SEPARATORS.get(separator, 'separators')}, or add the missing name."
    )
