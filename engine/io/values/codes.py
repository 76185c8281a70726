"""Barcodes, postcodes and other digits that a spreadsheet has treated as numbers."""

import re

import polars as pl

from engine.data.headers import header_key, header_words, meaning
from engine.io.values.text import sample, share

_ROUNDED = r"^[0-9]([.,][0-9]{1,14})?[eE]\+[0-9]{2}$"
_EXCEL_DIGITS = 11
"""Excel writes a number of more digits with an exponent, and a shorter one only if its column is narrow."""
_CODE = re.compile(r"^(ean|upc|gtin|isbn|imei|iban)|code|account|card|serial|tracking|phone|mobile")
_QUANTITY = re.compile(r"amount|price|cost|value|total|revenue|sales|assets|cap$|gdp|budget|balance|size|bytes|mass")
_POSTCODE_WORDS = {"zip", "zipcode", "postcode", "postal", "plz"}


def rounded_rows(header: str, column: pl.Series) -> pl.Series:
    """The cells in which only a code's first digits are left: 4.00638E+12, or 4006380000000 once saved again."""
    key, some = header_key(header), sample(column, 200)
    is_code = bool(_CODE.search(key) or {"id", "no", "nr", "number"} & set(header_words(header)[-1:]))
    is_quantity = _QUANTITY.search(key) or share(some, r"^-?[0-9]+[.,][0-9]+$") > 0.1
    if not is_code and (is_quantity or not share(some, r"[0-9]{8}|[0-9][eE]\+")):
        return pl.Series(dtype=pl.UInt32)
    if is_code and share(some, r"^[0-9]{6}0{6,}$") > share(some, r"^[0-9]{12,}$") / 2:
        return column.str.contains(r"^[0-9]{6}0{6,}$").arg_true()
    rows = column.str.contains(_ROUNDED).arg_true()
    cells = column.gather(rows)
    digits = cells.str.tail(2).cast(pl.Int32) + 1
    kept = cells.str.head(-4).str.count_matches("[0-9]")
    # R writes a round number, such as the postcode 100000, as 1e+05 and loses nothing.
    return rows.filter((kept < digits) & (digits > (7 if is_code else _EXCEL_DIGITS)))


def zero_padded(column: pl.Series, digits: int, least: int = 1) -> pl.Series:
    """Cells of at least `least` digits and nothing else get leading zeros."""
    rows = (column.str.len_bytes() < digits).arg_true()
    rows = rows.filter(column.gather(rows).str.contains(f"^[0-9]{{{least},}}$"))
    return column.clone().scatter(rows, column.gather(rows).str.zfill(digits))


def lost_zeros(header: str, column: pl.Series) -> bool:
    """Whether these are five-digit postcodes among which the short ones stand for those that start with 0."""
    if meaning(header) != "postcode" and not _POSTCODE_WORDS & set(header_words(header)):
        return False
    if share(sample(column), "^[0-9]{5}([- ]?[0-9]{4})?$") <= 0.6:
        return False
    suspects = column.filter((column.str.len_bytes() < 5) | column.str.starts_with("0")).unique()
    short, with_zero = (suspects.filter(suspects.str.contains(form)) for form in ("^[0-9]{3,4}$", "^0[0-9]{4}$"))
    # Beside codes that kept their zero, short ones may be another country's, unless they are mostly the same codes.
    return len(short) > 0 and (
        with_zero.is_empty() or 2 * short.str.zfill(5).is_in(with_zero.implode()).sum() > len(short)
    )
