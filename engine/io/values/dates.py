"""Dates as 2024-01-31, with the time of day after a space unless it is midnight."""

import re
from datetime import date, datetime
from functools import cache
from unicodedata import normalize

import polars as pl

from engine.data.headers import header_words, meaning
from engine.data.table import ReadOptions
from engine.io.values.text import sample, share

_LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "sv", "da", "pl", "tr")
_DATE_WORDS = {"date", "datum", "fecha", "day", "created", "updated", "modified", "released", "died", "日期"}
_DATE_WORDS |= {"joined", "hired", "since", "expires", "expiry", "deadline"}

_TIME = r"(?:t|,? )([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,][0-9]+)?)? ?([ap]m)? ?(?:z|utc|gmt|[-+][0-9:]{2,5})?$"
_DAY, _NAME, _YEAR = r"(?<d>[0-9]{1,2})(?:st|nd|rd|th|er)?", r"(?<m>[a-zà-ž]{3,12})", r"(?<y>[0-9]{4}|[0-9]{2})"
_GAP, _WEEKDAY = r"[-/., ]+(?:de |of )?", r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+)?"
_EITHER_ORDER = rf"^(?<d>[0-9]{{1,2}})[-/.] ?(?<m>[0-9]{{1,2}})[-/.] ?{_YEAR}$"
_FORMS = (
    r"^(?<y>[0-9]{4})(?:[-/.]|年) ?(?<m>[0-9]{1,2})(?:[-/.]|月) ?(?<d>[0-9]{1,2})日?$",
    _EITHER_ORDER,
    rf"^{_WEEKDAY}{_DAY}(?:{_GAP})?{_NAME}(?:{_GAP})?{_YEAR}$",
    rf"^{_WEEKDAY}{_NAME}{_GAP}{_DAY}{_GAP}{_YEAR}$",
)
ISO_DATE = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2})?$"
_ROUGHLY = r"^[ -~à-ž]{0,24}[0-9][-/.年 ,a-zA-Zà-ž]+[0-9]{1,4}([-/.月 ,T日].{0,30})?$"
_TWO_NUMBERS_FIRST = r"^[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{2}"
_SERIAL = r"^[0-9]{1,5}(\.[0-9]+)?$"


def is_dates(values: pl.Series, header: str) -> bool:
    """Judged on a sample. Bare digits need more support than written-out dates."""
    if share(values, r"^[0-9]{8}(\.0)?$") > 0.5:
        needed = 0.5 if names_dates(header) else 0.8
        return share(values, r"^(1[5-9]|20)[0-9]{2}(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])") >= needed
    if share(values, ISO_DATE) >= 0.5:
        return True
    if share(values, _ROUGHLY) < 0.5:
        return False
    if share(values, r"^[0-9]+\.[0-9]+\.[0-9]{2}$") > 2 * share(values, r"^[0-9]{2}\.[0-9]{2}\.") and not names_dates(
        header
    ):
        return False  # Version numbers, such as 1.2.10.
    return share(iso_dates(sample(values, 50), True, header), ISO_DATE) >= 0.5


def names_dates(header: str) -> bool:
    words = header_words(header)
    return (
        meaning(header) == "birth date"
        or bool(_DATE_WORDS & set(words))
        or words[-1:] in (("at",), ("on",))
        or words == ("added",)
    )


def is_serials(values: pl.Series) -> bool:
    """Whether these could be a spreadsheet's day counts, mostly from 1914 to 2099."""
    days = values.filter(values.str.contains(_SERIAL)).cast(pl.Float64)
    return len(days) > 0.8 * len(values) and int(days.is_between(5000, 73_050).sum()) > 0.7 * len(days)


def ambiguous_date(column: pl.Series) -> str | None:
    """A value such as 01/02/2024."""
    if not column.str.contains(_TWO_NUMBERS_FIRST).any():
        return None
    parts = _first_two(column)
    either = parts.filter(pl.col("d") <= 12, pl.col("m") <= 12, pl.col("d") != pl.col("m"))
    return str(either["cell"][0]) if len(either) else None


def is_day_first(column: pl.Series) -> bool | None:
    """What the column itself says, if anything. Nobody writes the month first with dots."""
    parts = _first_two(column)
    days, months = (len(parts.filter(pl.col(a).is_between(13, 31), pl.col(b) <= 12)) for a, b in ("dm", "md"))
    if max(days, months) > 9 * min(days, months):
        return days > months
    return True if not days and share(parts["cell"], r"^[0-9]+\.") > 0.9 else None


def iso_dates(column: pl.Series, day_first: bool, header: str, year: int | None = None) -> pl.Series:
    """Cells that are no date keep their text. `day_first` settles only those that could be either.

    A two-digit year is at most twenty years after `year`, and a birth is never after it.
    """
    rows = (~column.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")).arg_true()
    if rows.is_empty():
        return column
    written = column.gather(rows)
    distinct = written.unique()
    latest_year = (year or date.today().year) + (0 if meaning(header) == "birth date" else 20)
    dates = _iso(_moments(distinct, day_first, latest_year)).fill_null(distinct)
    return column.clone().scatter(rows, written.replace_strict(distinct, dates))


def serials_as_dates(column: pl.Series) -> pl.Series:
    days = pl.when(pl.first().str.contains(_SERIAL)).then(pl.first().cast(pl.Float64, strict=False))
    moment = pl.lit(datetime(1899, 12, 30)) + pl.duration(seconds=(days * 86_400).round().cast(pl.Int64))
    return _iso(column.to_frame().select(moment).to_series()).fill_null(column).alias(column.name)


def as_dates(column: pl.Series, header: str, options: ReadOptions = ReadOptions()) -> pl.Series:
    """A cleaned column that is known, from its partner, to hold dates."""
    values = sample(column)
    if share(values, ISO_DATE) >= 0.5:
        return column
    if is_serials(values):
        return serials_as_dates(column)
    day_first = next(way for way in (is_day_first(column), options.day_first, True) if way is not None)
    return iso_dates(column, day_first, header, options.year)


def _first_two(column: pl.Series) -> pl.DataFrame:
    cells = column.filter(column.str.contains(_TWO_NUMBERS_FIRST)).unique(maintain_order=True)
    numbers = cells.str.extract_groups(r"^(?<d>[0-9]+)[-/.] ?(?<m>[0-9]+)").struct.unnest()
    return numbers.cast(pl.Int32).with_columns(cell=cells)


def _moments(written: pl.Series, day_first: bool, latest_year: int) -> pl.Series:
    text = written.str.to_lowercase()
    clock: pl.Expr = pl.duration(seconds=0)
    if text.str.contains(":", literal=True).any():
        hour, minute, second, half = text.str.extract_groups(_TIME).struct.unnest()
        hours = pl.lit(hour).cast(pl.Int32)
        hours = pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * (half == "pm").cast(pl.Int32))
        seconds = hours * 3600 + minute.cast(pl.Int32) * 60 + second.cast(pl.Int32).fill_null(0)
        clock = pl.duration(seconds=seconds.fill_null(0))
        text = text.str.replace(_TIME, "")

    days = text.str.extract(r"^((?:1[5-9]|2[01])[0-9]{6})(?:\.0)?$").str.to_date("%Y%m%d", strict=False, cache=False)
    for form in _FORMS:
        if not (days.is_null() & text.str.contains(r"[^0-9]")).any():
            break
        if (fits := text.str.contains(form)).any():
            parts = text.filter(fits).str.extract_groups(form).struct.unnest()
            days.scatter(fits.arg_true(), _days(parts, form == _EITHER_ORDER, day_first, latest_year))
    return pl.select(pl.lit(days).cast(pl.Datetime) + clock).to_series()


def _days(parts: pl.DataFrame, either_order: bool, day_first: bool, latest_year: int) -> pl.Series:
    day, year = pl.col("d").cast(pl.Int32), pl.col("y").cast(pl.Int32)
    month = pl.col("m")
    if parts["m"].str.contains("[^0-9]").any():
        month = month.str.normalize("NFKD").str.replace_all("[^a-zı]", "").replace(_months())
    month = month.cast(pl.Int32, strict=False)
    if either_order:
        swap = (month > 12) | ((day <= 12) & (not day_first))
        day, month = pl.when(swap).then(month).otherwise(day), pl.when(swap).then(day).otherwise(month)
    year = pl.when(pl.col("y").str.len_bytes() == 2).then(latest_year - (latest_year - year) % 100).otherwise(year)
    return parts.select(pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)).to_series()


@cache
def _months() -> dict[str, str]:
    """Each month's number by its names without accents, whole or cut to three or four letters."""
    from babel.dates import get_month_names

    names = [("mrz", 3), ("maerz", 3)]  # As Excel, and people without an ä, write March in German.
    for language in _LANGUAGES:
        for months in (get_month_names("wide", locale=language), get_month_names("abbreviated", locale=language)):
            names += [(name, number) for number, name in months.items()]
    return {
        re.sub("[^a-zı]", "", normalize("NFKD", name.lower()))[:length]: str(number)
        for name, number in names
        for length in (3, 4, None)
    }


def _iso(moments: pl.Series) -> pl.Series:
    return moments.cast(pl.String).str.head(19).str.strip_suffix(" 00:00:00")
