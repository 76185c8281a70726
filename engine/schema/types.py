"""The type of a cleaned column, which decides the measures that it gets."""

import polars as pl

from engine.data.attribute import AttributeType
from engine.data.headers import header_words, meaning
from engine.io.values.dates import ISO_DATE
from engine.io.values.numbers import PLAIN_NUMBER
from engine.io.values.text import sample, share


def value_type(column: pl.Series, header: str) -> AttributeType:
    values = sample(column, 1000)
    if values.is_empty():
        return "word"
    if share(values, ISO_DATE) >= 0.5:
        return "date"
    if values.n_unique() <= 4 and share(values, "^(true|false|0|1)$") == 1:
        return "boolean"
    if share(values, PLAIN_NUMBER) >= 0.8:
        return "word" if _is_codes(values, header) else "number"
    if len(values) >= 20 and values.n_unique() <= 2:
        return "boolean"
    # Chinese and Japanese have no spaces, and about two characters to a word.
    gaps = int(values.str.count_matches(" ", literal=True).sum())
    words = 1 + (gaps + int(values.str.count_matches(r"[\u3040-\u30ff\u4e00-\u9fff]{2}").sum()) * 0.7) / len(values)
    return "word" if words < 1.5 else "short_text" if words <= 5 else "medium_text" if words <= 10 else "long_text"


def _is_codes(values: pl.Series, header: str) -> bool:
    """Postcodes and account numbers are spelled, not counted: being close in size means nothing."""
    if meaning(header) == "price" or share(values, r"[-.]") > 0.1:
        return False
    lengths = values.str.len_bytes()
    usual = int(lengths.mode().sort()[0])
    return (
        meaning(header) in ("postcode", "phone", "model")
        or bool({"id", "code"} & set(header_words(header)))
        or share(values, "^0[0-9]") > 0.02
        or (usual >= 5 and int((lengths == usual).sum()) >= 0.9 * len(values))
    )
