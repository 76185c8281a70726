"""Text without stray characters, and placeholders as missing."""

import polars as pl

from engine.data.headers import meaning

_PLACEHOLDERS = (
    *("n/a", "n.a.", "n.a", "none", "(none)", "(null)", "<null>", "[null]", "<na>", "(blank)", "(empty)", "\\n"),
    *("unknown", "not available", "not applicable", "undefined", "k.a.", "未知", "暂无", "0000-00-00", "00/00/0000"),
    *("#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!", "#nv"),
    *("", "-", "--", "---", "–", "—", "?", "??", "???", "."),
)
_ALWAYS = sorted({case(word) for word in _PLACEHOLDERS for case in (str.lower, str.upper, str.title, str.capitalize)})
_ALWAYS += ["NaN", "NaT"]
DOUBTFUL = ["null", "NULL", "Null", "na", "NA", "Na", "nan", "NAN", "Nan"]
"""Placeholders in some columns, and names or codes in others."""
_UNTIDY = r"[^ -~]|  |^[ =]| $"
_GARBLED = r"[Â-ðĂĹ][[^ -~]--[À-ÿ]]|[ÂÃ] |[√├‚][^ -~]|[РСГв][[^ -~]--[А-яёі]]"
"""How UTF-8 begins when it is read in an older encoding. It only spares clean text the time that ftfy takes."""


def sample(column: pl.Series, size: int = 500) -> pl.Series:
    """Values from all over a column, to base decisions on."""
    filled = column.drop_nulls()
    return filled.gather_every(len(filled) // size + 1)


def share(column: pl.Series, pattern: str) -> float:
    return int(column.str.contains(pattern).sum()) / max(column.count(), 1)


def tidy_columns(columns: dict[str, pl.Series]) -> dict[str, pl.Series]:
    """The results are unnamed, because Polars takes some names for patterns."""
    frame = pl.DataFrame({str(n): column for n, column in enumerate(columns.values())})
    # Most cells need nothing, so one parallel pass finds the few that do.
    suspects = frame.select(pl.all().str.contains(_UNTIDY) | pl.all().is_in(_ALWAYS + DOUBTFUL))
    tidied, doubtful = {}, {}
    for header, column, suspect in zip(columns, frame, suspects, strict=True):
        tidied[header] = column.alias("")
        if suspect.any():
            rows = suspect.arg_true()
            mended = _tidy(_ungarbled(column.gather(rows)))
            tidied[header].scatter(rows, mended)
            doubtful[header] = set(mended.filter(mended.is_in(DOUBTFUL)).unique())
    for header, words in doubtful.items():
        elsewhere = set().union(*(found for other, found in doubtful.items() if other != header))
        column = tidied[header]
        if missing := [word for word in words if not _is_value(word, header, column, word in elsewhere)]:
            tidied[header] = column.scatter(column.is_in(missing).arg_true(), None)
    return tidied


def _ungarbled(column: pl.Series) -> pl.Series:
    """MÃ¼ller is Müller, after some program on the way misread it."""
    suspects = column.filter(column.str.contains(_GARBLED)).unique()
    if suspects.is_empty():
        return column
    import ftfy

    return column.replace(suspects, [ftfy.fix_encoding(text) for text in suspects])


def _tidy(column: pl.Series) -> pl.Series:
    text = (
        pl.first()
        .str.replace_all(r"\x1b\[[0-9;]*m|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]", "")
        .str.replace_all(r"[™℠¼-¾⅐-⅞]", " $0")  # NFKC alone would turn 2½ into 21⁄2.
        .str.normalize("NFKC")
        .str.replace_many(list("‘’“”‐–—"), list("''\"\"---"))  # What word processors make of typed text.
        .str.replace_all(r"[\s\p{Cc}]{2,}|[[\s\p{Cc}]--[ ]]", " ")
        .str.replace(r'^="(.*)"$', "$1")  # How exports keep leading zeros from Excel.
        .str.strip_chars()
    )
    return column.to_frame().select(text.replace(_ALWAYS, None)).to_series()


def _is_value(word: str, header: str, column: pl.Series, elsewhere: bool) -> bool:
    """Whether a doubtful word fits its column. `elsewhere`: other columns have it too, as they would a placeholder."""
    others = sample(column.filter(~column.is_in(DOUBTFUL)))
    if share(others, r"\p{L}") < 0.5 and meaning(header) != "country":
        return False
    if word.istitle():
        return True
    if word.lower() == "na" and (meaning(header) in ("country", "state") or share(others, r"^\p{L}{2,4}$") > 0.8):
        return share(others, r"^\p{L}{2,4}$") > 0.5 or not elsewhere
    same_case = share(others, r"\p{Ll}" if word.isupper() else r"\p{Lu}") < 0.2
    return meaning(header) in ("first name", "last name") and same_case and not elsewhere
