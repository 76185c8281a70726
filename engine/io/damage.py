"""Tells a damaged text file from an export that merely leaves off the empty cells at the end of its rows."""

from collections.abc import Sequence

import polars as pl

_SAMPLE = 2000
_RARE = 0.02
"""A kind of value is out of place in a column that has a smaller share of it."""
_ENOUGH = 20
"""Rows that must agree before one that differs from them counts as damaged."""


def cut_off(name: str, inside: str) -> str:
    return f"{name} seems cut off: it ends inside {inside}. Check that the export finished."


def named_lines(lines: Sequence[int]) -> str:
    """Such as “line 7”, or “lines 7, 9, 12 and 40 more”."""
    more = f" and {len(lines) - 3:,} more" if len(lines) > 3 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:3]))}{more}"


def judge_rows(
    name: str, records: pl.DataFrame, widths: pl.Series, lines: pl.Series, ended: bool
) -> tuple[str | None, tuple[str, ...]]:
    """Why the file is damaged, and what to warn of if it is not.

    Each record has `widths` cells and starts on one of `lines`. `ended` says whether a line break follows the last.
    """
    if not ended and _stops_early(records, widths):
        return cut_off(name, f"line {lines[-1]:,}") + " If that line is whole, end it with a line break.", ()
    short = (widths < records.width).arg_true()
    if short.is_empty():
        return None, ()
    fewer = f"fewer cells than the {records.width} that have column names"
    moved = lines.gather(_shifted(records, widths, short.head(_SAMPLE))).to_list()
    # Among the many short rows of an ordinary export, a few look shifted by chance.
    if 2 * len(moved) >= min(len(short), _SAMPLE):
        return (
            f"In {name}, line {moved[0]:,} has {fewer}, and its values would land in the wrong ones. Add the missing "
            "cell, or put quotes around a value that contains a line break."
        ), ()
    warning = (
        f"The last columns were taken as empty in rows with {fewer}: {named_lines(lines.gather(short).to_list())}."
    )
    return None, (warning + (f" Values may be in the wrong columns in {named_lines(moved)}." if moved else ""),)


def _stops_early(records: pl.DataFrame, widths: pl.Series) -> bool:
    """Whether the last record has fewer cells than any other, or falls short of the one length of a last column."""
    if widths[-1] < records.width:
        return not (widths.head(-1) <= widths[-1]).any()
    lengths = records.to_series(-1).tail(_SAMPLE).str.len_chars().fill_null(0)
    return len(lengths) > _ENOUGH and lengths.head(-1).n_unique() == 1 and lengths[-1] < lengths[0]


def _shifted(records: pl.DataFrame, widths: pl.Series, short: pl.Series) -> list[int]:
    """The short rows whose last cell belongs in a later column: they lack a cell before it, or continue a row."""
    own, above = widths.gather(short), widths.shift(fill_value=records.width).gather(short)
    continues = (above < records.width) & (own + above == records.width + 1)
    found: list[int] = []
    for width in own.unique():
        rows, column = short.filter(own == width), records.to_series(width - 1)
        last, others = column.gather(rows), column.filter(widths > width).drop_nulls()
        if others.is_empty():
            continue
        later = [one.drop_nulls().head(_SAMPLE) for one in records.get_columns()[width:]]
        values = pl.concat(later)
        moved = last.is_in(values.filter(values.is_duplicated()).implode()) & ~last.is_in(others.implode())
        letters, address, digits = (_fits_later(last, others.head(_SAMPLE), later, p) for p in (r"\p{L}", "@", "[0-9]"))
        # A street may lack its number, so digits count only where two rows also add up to one.
        found += rows.filter(moved | letters | address | (digits & continues.filter(own == width))).to_list()
    return sorted(found)


def _fits_later(cells: pl.Series, own: pl.Series, later: list[pl.Series], pattern: str) -> pl.Series:
    """Which cells, by having or lacking the pattern, are out of place in their own column and usual in a later one."""

    def share(column: pl.Series, has: bool) -> float:
        return int((column.str.contains(pattern) == has).sum()) / max(len(column), 1)

    kinds = [has for has in (True, False) if share(own, has) < _RARE and any(share(one, has) > 0.5 for one in later)]
    return cells.str.contains(pattern).is_in(kinds).fill_null(False)
