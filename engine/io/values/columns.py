"""Cells as people wrote them become values that can be compared. Case is kept."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from statistics import mode
from typing import Literal

import polars as pl

from engine.data.table import ReadOptions
from engine.errors import Choice, ChoiceNeeded
from engine.io.values import codes, dates, numbers
from engine.io.values.text import sample, share, tidy_columns

_TRUE, _FALSE = "true|yes|y|t|wahr|ja|vrai|oui|sí|是", "false|no|n|f|falsch|nein|faux|non|否"
_EITHER = f"(?i)^({_TRUE}|{_FALSE})$"

Form = Literal["dates", "numbers", "booleans", "text"]


@dataclass(frozen=True)
class _Convention:
    """Something that a file's writer chose, and that single cells may not show."""

    find_ambiguous: Callable[[pl.Series], str | None]
    infer: Callable[[pl.Series], bool | None]
    question: str
    choices: tuple[Choice, Choice]
    """For True, then for False."""


_DATE_ORDER = _Convention(
    dates.ambiguous_date,
    dates.is_day_first,
    "whether the day or the month comes first",
    (
        Choice("Day first (31/01/2024)", "day_first", True),
        Choice("Month first (01/31/2024)", "day_first", False),
    ),
)
_DECIMAL_MARK = _Convention(
    numbers.ambiguous_number,
    numbers.uses_decimal_comma,
    "whether decimals follow a comma or a point",
    (
        Choice("Decimal comma (1.234,50)", "decimal_comma", True),
        Choice("Decimal point (1,234.50)", "decimal_comma", False),
    ),
)


@dataclass(frozen=True, eq=False)
class Cleaned:
    columns: dict[str, pl.Series]
    notes: tuple[str, ...]
    """What was decided."""
    warnings: tuple[str, ...]
    """What could not be used."""
    options: ReadOptions
    """They make the same decisions for the next export."""


def clean_columns(
    table: str,
    columns: dict[str, pl.Series],
    options: ReadOptions,
    typed: Collection[str] = (),
    forms: Mapping[str, Form] | None = None,
) -> Cleaned:
    """`typed` columns were numbers in the file, not text. Give the `forms` of columns too short to show their own."""
    year = options.year or date.today().year
    values = tidy_columns(columns)
    dated, numeric, notes, warnings = {}, {}, list[str](), []
    for header, column in values.items():
        form = forms[header] if forms else None
        if form == "booleans":
            values[header] = column.zip_with(~column.str.contains(_EITHER), _truths(column).cast(pl.String))
        if form in ("text", "booleans"):
            continue
        some = sample(column, 200)
        if not form and share(some, "[0-9]") < 0.5:
            values[header] = _plain_booleans(column, some)
            continue
        if len(rounded := codes.rounded_rows(header, column)):
            warnings.append(
                f"A spreadsheet has rounded {len(rounded):,} of the codes in “{header}”, such as "
                f"“{column[rounded[0]]}”, so they count as empty. Export that column as text."
            )
            column = values[header] = column.clone().scatter(rounded, None)
        if form == "dates" or (not form and dates.is_dates(some, header)):
            dated[header] = column
        elif form or numbers.is_numbers(some):
            numeric[header] = column

    orders = _settle(_DATE_ORDER, table, dated, options.day_first, options.contrary, notes)
    for header, column in dated.items():
        values[header] = dates.iso_dates(column, orders.get(header, True), header, year)
    written = {header: column for header, column in numeric.items() if header not in typed}
    marks = _settle(_DECIMAL_MARK, table, written, options.decimal_comma, options.contrary, notes)
    for header, column in numeric.items():
        values[header] = numbers.plain_numbers(column, marks.get(header, False))
        if dates.names_dates(header) and dates.is_serials(sample(values[header])):
            values[header] = dates.serials_as_dates(values[header])
            notes.append(f"“{header}” holds a spreadsheet's day numbers, which were read as dates.")
        elif codes.lost_zeros(header, values[header]):
            values[header] = codes.zero_padded(values[header], 5, least=3)
            notes.append(f"Short codes in “{header}” got back the leading zero that spreadsheets drop.")
    day_first, decimal_comma = _usual(orders, options.day_first), _usual(marks, options.decimal_comma)
    contrary = tuple(
        h for ways, usual in ((orders, day_first), (marks, decimal_comma)) for h in ways if ways[h] != usual
    )
    options = replace(options, day_first=day_first, decimal_comma=decimal_comma, contrary=contrary, year=year)
    return Cleaned(values, tuple(notes), tuple(warnings), options)


def form_of(cleaned: pl.Series) -> Form:
    """As what a column was read."""
    some = sample(cleaned, 200)
    patterns: dict[Form, str] = {"dates": dates.ISO_DATE, "numbers": numbers.PLAIN_NUMBER, "booleans": "^(true|false)$"}
    return next((form for form, pattern in patterns.items() if share(some, pattern) >= 0.5), "text")


def _settle(
    convention: _Convention,
    table: str,
    columns: dict[str, pl.Series],
    chosen: bool | None,
    contrary: Collection[str],
    notes: list[str],
) -> dict[str, bool]:
    """For each column: what it shows itself. If it has ambiguous cells, else the choice, else what the others show."""
    settled = {}
    for header, column in columns.items():
        example = convention.find_ambiguous(column)
        answer = convention.infer(sample(column) if example is None else column)
        if example is not None:
            if answer is None and chosen is not None:
                answer = chosen != (header in contrary)
            if answer is None:
                others = {convention.infer(other) for other in columns.values()} - {None}
                answer = others.pop() if len(others) == 1 else None
            if answer is None:
                raise ChoiceNeeded(
                    f"In {table}, “{header}” has values such as “{example}”, and nothing shows {convention.question}. "
                    "Choose which.",
                    convention.choices,
                )
            notes.append(f"“{header}” was read with the {convention.choices[not answer].label.lower()}.")
        if answer is not None:
            settled[header] = answer
    return settled


def _usual(settled: dict[str, bool], chosen: bool | None) -> bool | None:
    return mode(settled.values()) if chosen is None and settled else chosen


def _plain_booleans(column: pl.Series, some: pl.Series) -> pl.Series:
    if share(some, "^.{1,6}$") < 1 or share(some, _EITHER) < 1 or share(column, _EITHER) < 1:
        return column
    truths = _truths(column)
    # A column of nothing but F or NO is more likely a gender or a country.
    sure = (truths.any() and not truths.all()) or share(some, "(?i)^(true|false)$") == 1
    return truths.cast(pl.String) if sure else column


def _truths(column: pl.Series) -> pl.Series:
    return column.str.contains(f"(?i)^({_TRUE})$")
