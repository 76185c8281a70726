"""A cleaned value for each kind: what is left when all that does not tell records apart is taken away."""

import re
from collections.abc import Callable, Mapping
from functools import cache

import polars as pl

from engine.cleaning.abbreviations import ADDRESSES, ORGANISATIONS, TITLES, UNIT
from engine.data.attribute import Kind
from engine.data.stages import splittable
from engine.data.tokens import SYMBOLS, fold, where
from engine.schema.lexicon import legal_forms

_ALNUM = r"\p{L}\p{M}\p{N}"
_LEADING_FORMS = "ооо|оао|зао|пао|ип|тов|ooo|pt|株式 会社|有限 会社"
_DEGREES = r"-?[0-9]{1,3}(?:\.[0-9]+)?"


@splittable
def cleaned(texts: pl.Series, kind: Kind) -> pl.Series:
    """A value of which cleaning leaves nothing stays as it is, in lower case."""
    folded = fold(texts)
    result = _CLEANERS[kind](folded)
    return folded.zip_with(result.fill_null("") == "", result)


def with_equivalents(texts: pl.Series, equivalents: tuple[tuple[str, str], ...]) -> pl.Series:
    """Whole words and phrases only, in any case."""
    for short, full in equivalents:
        edges = (r"\b" * bool(re.match(r"\w", end)) for end in (short[:1], short[-1:]))
        texts = texts.str.replace_all("(?i)" + pl.escape_regex(short).join(edges), full.replace("$", "$$"))
    return texts


def _plain(texts: pl.Series) -> pl.Series:
    """Words with single spaces between them."""

    def words(some: pl.Series) -> pl.Series:
        return some.str.replace_all("['’]", "").str.extract_all(rf"[{_ALNUM}]+{SYMBOLS}").list.join(" ")

    return where(texts, texts.str.contains("[^a-z0-9 ]|  |^ | $"), words)


def _reworded(texts: pl.Series, words: Mapping[str, str]) -> pl.Series:
    spaced = " " + texts.str.replace_all(" ", "  ", literal=True) + " "
    spaced = spaced.str.replace_many({f" {old} ": f" {new} " if new else "" for old, new in words.items()})
    return spaced.str.replace_all("  ", " ", literal=True).str.strip_chars(" ")


def _dotless(texts: pl.Series) -> pl.Series:
    """K.R.T. is KRT."""
    return where(texts, texts.str.contains(r"\b\p{L}\.\p{L}\b"), lambda some: _joined_initials(_plain(some)))


def _joined_initials(plain: pl.Series) -> pl.Series:
    initials = r"\b\p{Alphabetic}(?: \p{Alphabetic}\b)+"
    return where(
        plain,
        plain.str.contains(initials) & ~plain.str.contains(r"\p{Han}"),
        lambda some: pl.Series([re.sub(r"(?<=\b[^\W\d]) (?=[^\W\d]\b)", "", text) for text in some]),
    )


def _text(texts: pl.Series) -> pl.Series:
    return _plain(_dotless(texts))


def _name(texts: pl.Series) -> pl.Series:
    plain = _plain(texts)
    return where(plain, plain.str.contains(" ", literal=True), lambda some: _reworded(some, TITLES))


def _full_name(texts: pl.Series) -> pl.Series:
    """`Smith, John Jr` is `John Smith Jr`."""
    suffixed = texts.str.replace(r",? (jr|sr|junior|senior|ii|iii|iv)\b\.?(,.*)?$", "$2 $1")
    return _reworded(
        _plain(suffixed.str.replace(r"^([^,]+), ?([^,]+?)( (?:[js]r|junior|senior|iii?|iv))?$", "$2 $1$3")), TITLES
    )


def _organisation(texts: pl.Series) -> pl.Series:
    plain = _plain(texts.str.replace_many({"&": " and ", " + ": " and ", ".": ""}))
    bare = plain.str.replace(rf"(?:(?: and)? (?:{legal_forms()}))+$", "").str.replace(rf"^(?:{_LEADING_FORMS}) ", "")
    return _reworded(_joined_initials(bare), ORGANISATIONS)


def _address(texts: pl.Series) -> pl.Series:
    """The unit comes first, so that `Flat 2, 3 High St`, `3 High Street #2` and `2/3 High St` are one address."""
    spelled = texts.str.replace_many({"#": f" {UNIT} ", "strasse": " str", "straat": " str", "str.": " str "})
    plain = _reworded(_plain(spelled), ADDRESSES)
    return where(
        plain,
        plain.str.contains(UNIT, literal=True),
        lambda some: (
            some.str.replace(rf"^(.*?) ?\b(?:{UNIT} )+(\S+)", "$2 $1").str.replace_all(" {2,}", " ").str.strip_chars()
        ),
    )


def _each(texts: pl.Series, separator: str, clean: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """For cells that may hold several values."""

    def several(some: pl.Series) -> pl.Series:
        items = (
            some.str.replace_all(separator, "$before\n$after")
            .str.split("\n")
            .to_frame("item")
            .with_row_index()
            .explode("item")
        )
        items = items.with_columns(item=clean(items["item"].str.strip_chars()))
        kept = pl.col("item").filter(pl.col("item") != "").unique().sort().str.join(" ")
        return items.group_by("index", maintain_order=True).agg(kept)["item"]

    which = texts.str.contains(separator)
    rows = which.arg_true()
    return clean(texts).scatter(rows, several(texts[rows])) if len(rows) else clean(texts)


@cache
def _country_codes() -> str:
    from phonenumbers import COUNTRY_CODE_TO_REGION_CODE

    return "|".join(map(str, COUNTRY_CODE_TO_REGION_CODE))


def _phone(texts: pl.Series) -> pl.Series:
    """The national number. Parsing each with `phonenumbers` needs its country, and half a minute for a million."""

    def national(numbers: pl.Series) -> pl.Series:
        dialled = where(
            numbers,
            numbers.str.contains("[x#]"),
            lambda some: some.str.replace(r"([0-9]),? ?(?:x|ext|#)\.? ?[0-9]{1,5}$", "$1"),
        )
        dialled = dialled.str.replace_all(r"[^0-9+]+", "")
        prefixed = dialled.str.contains(r"^[+0]|^[18].{10}$")
        return where(
            dialled,
            prefixed,
            lambda some: some.str.replace(rf"^(?:(?:\+|00)(?:{_country_codes()}))?0*", "").str.replace(
                r"^[18]([0-9]{10})$", "$1"
            ),
        )

    return _each(
        texts, r"[;|]|, ?| or |(?<before>[0-9][-0-9 .]{6,}[0-9]) ?/ ?(?<after>[(+0-9][-0-9 .()]{8,})", national
    )


def _email(texts: pl.Series) -> pl.Series:
    def addresses(some: pl.Series) -> pl.Series:
        return (
            some.str.extract_all(r"[^\s<>,;:|()\"]+@[^\s<>,;:|()\"/]*[^\s<>,;:|()\"/.]")
            .list.unique()
            .list.sort()
            .list.join(" ")
        )

    return where(texts, texts.str.contains(r"[\s<,;:|/]|\.$"), addresses)


def _code(texts: pl.Series) -> pl.Series:
    """Leading zeros go too, since spreadsheets drop them."""
    bare = where(texts, texts.str.contains("[^a-z0-9]"), lambda some: some.str.replace_all(rf"[^{_ALNUM}+]+|^\+", ""))
    return where(bare, bare.str.starts_with("0"), lambda some: some.str.replace(r"^0+([0-9]+)$", "$1"))


def _place(texts: pl.Series) -> pl.Series:
    """Latitude and longitude, to about a metre."""
    degrees = texts.str.extract_groups(rf"^\(?({_DEGREES})[,; ]+({_DEGREES})\)?$").struct.unnest().cast(pl.Float64)
    return degrees.select(pl.concat_str(pl.all().round(5).replace(-0.0, 0.0), separator=" ")).to_series()


_CLEANERS: dict[Kind, Callable[[pl.Series], pl.Series]] = {
    "given_name": _name,
    "surname": _name,
    "full_name": _full_name,
    "organisation": _organisation,
    "address": _address,
    "phone": _phone,
    "email": _email,
    "identifier": lambda texts: _each(texts, r"[;|]|, | / ", _code),
    "postcode": lambda texts: _each(texts, r"[;|]|, ", _code),
    "date": lambda texts: texts.str.head(10).zip_with(texts.str.contains(r"^[0-9-]{10} "), texts),
    "amount": lambda texts: texts,
    "place": _place,
    "category": _text,
    "text": _text,
}
