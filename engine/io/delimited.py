"""CSV and its kin."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import polars as pl

from engine.errors import KatmatchError
from engine.io import limits
from engine.io.damage import cut_off, judge_rows
from engine.io.layout import HEAD_ROWS, Sheet, find_header, lay_out, record_rows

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
    content = text.encode()
    limits.check_shape(name, count_byte(content, "\n") - 1, width)

    cut = cut_off(name, "a quoted value") if strays and _ends_in_open_quote(text, separator) else None
    try:
        grid = pl.read_csv(
            content,
            has_header=False,
            separator=separator,
            schema={str(n): pl.String for n in range(width + 1)},
            missing_columns="insert",
            null_values="",
        )
    except pl.exceptions.ComputeError as error:
        raise KatmatchError(cut or _uneven(name, text, separator, header, named, skipped_lines)) from error
    if any((extra.slice(header).drop_nulls().str.strip_chars() != "").any() for extra in grid.get_columns()[named:]):
        raise KatmatchError(cut or _uneven(name, text, separator, header, named, skipped_lines))
    grid = grid[:, :named]
    if padded:
        grid = grid.select(pl.all().str.strip_chars_start(" ").replace("", None))
    if strays:
        grid = grid.select(pl.all().str.replace_all(_STRAY_QUOTE, '"', literal=True))
    form = f"separated by {_SEPARATORS[separator]}" if separator in _SEPARATORS else "in one column"
    sheet = lay_out(name, grid, header, [f"Read as {encoding} text, {form}."])

    if cut:
        return replace(sheet, damage=cut)
    ended = text.endswith("\n")
    if ended and (
        not grid.to_series(-1).has_nulls() or _separators(content, separator, grid) == (named - 1) * len(grid)
    ):
        return sheet
    rows = record_rows(grid, header)
    if rows.is_empty():
        return sheet
    widths, lines = _row_shapes(content, separator)[rows].get_columns()
    damage, warnings = judge_rows(name, grid[rows], widths, lines + skipped_lines, ended or rows[-1] < len(grid) - 1)
    return replace(sheet, damage=damage, warnings=warnings)


def count_byte(content: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`, in pieces that stay in the processor's cache."""
    codes, step = np.frombuffer(content, np.uint8), 2**18
    return sum(int(np.count_nonzero(codes[at : at + step] == ord(character))) for at in range(0, len(codes), step))


def _separators(content: bytes, separator: str, grid: pl.DataFrame) -> int:
    """How many stand between cells. If that is what whole rows need, the rows need not be measured one by one."""
    inside = grid.select(pl.all().str.count_matches(separator, literal=True).sum()).row(0) if b'"' in content else ()
    return count_byte(content, separator) - int(sum(inside))


def _row_shapes(content: bytes, separator: str) -> pl.DataFrame:
    """Each row's number of cells and first line. Polars reads a missing cell and an empty one alike."""
    lines = pl.scan_lines(content, name="text", row_index_name="line", row_index_offset=1)
    text = pl.col("text")
    if b'"' not in content:
        return lines.select(width=text.str.count_matches(separator, literal=True) + 1, line="line").collect()
    odd = text.str.count_matches('"', literal=True) % 2
    continued = (odd.cum_sum() - odd) % 2 == 1
    unquoted = pl.when(continued).then('"' + text).otherwise(text).str.replace_all('"[^"]*("|$)', "")
    lines = lines.select("line", row=(~continued).cum_sum(), marks=unquoted.str.count_matches(separator, literal=True))
    rows = lines.group_by("row", maintain_order=True).agg(width=pl.col("marks").sum() + 1, line=pl.col("line").first())
    return rows.drop("row").collect()


def _ends_in_open_quote(text: str, separator: str) -> bool:
    """A quote left open above an unfinished last line counts only if the file's other quotes are all in order."""
    opened = re.compile(
        rf'(?<![^{re.escape(separator)}\n]){_STRAY_QUOTE}([^"{_STRAY_QUOTE}]|{_STRAY_QUOTE}{{2}}|"")*+\Z'
    )
    return bool(
        opened.search(text, text.rfind("\n") + 1) or ('"' in text and opened.match(text, text.find(_STRAY_QUOTE)))
    )


def _head(text: str, separator: str, padded: bool) -> list[list[str]]:
    start = io.StringIO(text[: csv.field_size_limit() - 1])
    return list(islice(csv.reader(start, delimiter=separator, skipinitialspace=padded), HEAD_ROWS))


def _find_separator(text: str) -> str:
    """The one that splits the most rows, and most evenly.

    `csv.Sniffer` is misled by titles and decimal commas, and CleverCSV by single columns such as “Smith, John”.
    """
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
    """A quote that does not enclose a whole cell is text, as in 24" monitor. Parsers drop it or read past it."""
    if '"' not in text:
        return text, False
    inside = rf"[^{re.escape(separator)}\n]"
    up_to_stray = re.compile(rf'(?:[^"]*+(?<!{inside})"[^"]*+(?:""[^"]*+)*+"(?!{inside}))*+[^"]*+')
    pieces, position = [], 0
    while position <= len(text) and (piece := up_to_stray.match(text, position)):
        pieces.append(piece[0])
        position = piece.end() + 1
    return _STRAY_QUOTE.join(pieces), len(pieces) > 1


def _uneven(name: str, text: str, separator: str, header: int, named: int, skipped_lines: int) -> str:
    rows = csv.reader(io.StringIO(text), delimiter=separator)
    try:
        next((row for row in islice(rows, header, None) if len(row) > named + 1 or "".join(row[named:]).strip()), None)
        line = f"line {rows.line_num + skipped_lines:,}"
    except csv.Error:
        line = "a line"
    return (
        f"In {name}, {line} has more cells than the {named} that have column names. Put quotes around values that "
        f"contain {_SEPARATORS.get(separator, 'separators')}, or add the missing name."
    )
