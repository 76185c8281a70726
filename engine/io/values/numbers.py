"""Numbers in one plain form. They stay text throughout, so no digit is lost."""

from decimal import Decimal

import polars as pl

from engine.io.values.text import share

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|NZD|INR|SEK|NOK|DKK|PLN|BRL|MXN|kr\.?|zł|元|円)"
_WITH_POINT = (
    r"(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:[, '’][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]+)?|\.[0-9]+)"
)
_WITH_COMMA = r"(?:[0-9]+|[1-9][0-9]{0,2}(?:[. '’][0-9]{3})+)(?:,[0-9]+)?"
_EXPONENT = r"[0-9](?:[.,][0-9]+[eE][-+]?|[eE][-+])[0-9]{1,2}"
_EITHER = r"[1-9][0-9]{0,2}[.,][0-9]{3}"
_SIGN = "[-−–]"


def _whole_cell(digits: str) -> str:
    """With a currency on either side and any way of writing a minus. No plus: that marks a phone number."""
    amount = rf"(?:{_CURRENCY} ?)?{_SIGN}?(?:{digits})(?: ?{_CURRENCY})?"
    return rf"^(?:{_SIGN} ?{amount}|{amount}{_SIGN}?|(?:{_CURRENCY} ?)?\({amount}\))$"


NUMBER = _whole_cell(f"{_WITH_POINT}|{_WITH_COMMA}|{_EXPONENT}")
PLAIN_NUMBER = r"^-?[0-9]+(\.[0-9]+)?$"
INFINITE = r"(?i)^[-+]?(inf|infinity|∞)$"


def is_numbers(values: pl.Series) -> bool:
    # The full pattern takes milliseconds to compile, which most columns need not pay.
    if share(values, r"^[^0-9]{0,5}[0-9][-0-9.,'’ eE+]*[^0-9]{0,5}$") < 0.5 or share(values, r"[0-9]-[0-9]") > 0.5:
        return False
    return share(values, PLAIN_NUMBER) >= 0.5 or share(values, NUMBER) >= 0.5


def ambiguous_number(column: pl.Series) -> str | None:
    """A value such as 1.234, which is a thousand times larger in some countries than in others."""
    either = column.filter(column.str.contains(rf"^[^0-9.,]*{_EITHER}[^0-9.,]*$"))
    either = either.filter(either.str.contains(NUMBER)) if len(either) else either
    return str(either[0]) if len(either) else None


def uses_decimal_comma(column: pl.Series) -> bool | None:
    """What the column itself says, if anything."""
    marked = column.filter(column.str.contains(r"[.,]"))
    point, comma = (marked.str.contains(_whole_cell(digits)) for digits in (_WITH_POINT, _WITH_COMMA))
    points, commas = int((point & ~comma).sum()), int((comma & ~point).sum())
    if max(points, commas) > 9 * min(points, commas):
        return commas > points
    if points or commas or marked.is_empty():
        return None
    if share(marked, r"^-?[$£¥]") == 1:
        return False
    # 987 beside 1.234 and 2.500, with never one or two decimals: the mark groups thousands.
    if marked.n_unique() >= 5 and share(column, r"^[0-9]{3}$") and not share(column, r"[0-9]{4}"):
        return {0.0: False, 1.0: True}.get(share(marked, r"\."))
    return None


def plain_numbers(column: pl.Series, decimal_comma: bool) -> pl.Series:
    """Cells that are no number keep their text. `decimal_comma` settles only those that could be either."""
    column = _without_float_noise(column)
    rows = (~column.str.contains(r"^-?[0-9]+(\.([0-9]?[1-9]|[0-9]{3,}[1-9]))?$")).arg_true()
    if rows.is_empty():
        return column
    written = column.gather(rows)
    distinct = written.unique()
    return column.clone().scatter(rows, written.replace_strict(distinct, _plain(distinct, decimal_comma)))


def _without_float_noise(column: pl.Series) -> pl.Series:
    """75.98999999999999 is how a program wrote 75.99."""
    rows = column.str.contains(r"^-?[0-9]{1,6}\.[0-9]{0,4}(0{8,}|9{8,})[0-9]{1,2}$").arg_true()
    if rows.is_empty():
        return column
    return column.clone().scatter(
        rows, column.gather(rows).cast(pl.Float64).round(6).cast(pl.Decimal(38, 6)).cast(pl.String)
    )


def _plain(written: pl.Series, decimal_comma: bool) -> pl.Series:
    if not decimal_comma and share(written, PLAIN_NUMBER) == 1:
        return _without_trailing_zeros(written)
    cell = pl.first()
    digits = cell.str.replace(r"(^|[^\p{L}0-9])\.", "${1}0.").str.extract(r"[0-9](?:.*[0-9])?", 0)
    point, comma = (digits.str.contains(f"^(?:{pattern})$") for pattern in (_WITH_POINT, _WITH_COMMA))
    unsigned = (
        pl.when(comma & (~point | decimal_comma))
        .then(digits.str.replace_all(r"[^0-9,]", "").str.replace(",", "."))
        .when(point)
        .then(digits.str.replace_all(r"[^0-9.]", ""))
        .otherwise(digits.str.replace(",", "."))
    )
    sign = pl.when(cell.str.contains(rf"^[^0-9]*(\(|{_SIGN})|{_SIGN}$")).then(pl.lit("-")).otherwise(pl.lit(""))
    is_number = cell.str.contains(NUMBER) & ~cell.str.contains(r"^\((19|20)[0-9]{2}\)$")  # A citation's year.
    numbers = written.to_frame().select(pl.when(is_number).then(sign + unsigned)).to_series()
    exponents = numbers.str.contains("[eE]").arg_true()
    if len(exponents):
        numbers.scatter(exponents, [f"{Decimal(text):f}" for text in numbers.gather(exponents)])
    kept = written.clone().scatter(written.str.contains(INFINITE).arg_true(), None)
    return _without_trailing_zeros(numbers).fill_null(kept)


def _without_trailing_zeros(numbers: pl.Series) -> pl.Series:
    return numbers.str.replace(r"\.0+$|(\.[0-9]*[1-9])0+$", "$1").str.replace("^-0$", "0")
