"""The normalised copies of text that measures compare: folded values, words, codes and letter groups."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from engine.arrays import Ints

_LETTER = r"\p{L}\p{M}"


def fold(texts: pl.Series) -> pl.Series:
    """Lower case without accents. Chinese, which is written without spaces, gets them between its words."""
    folded = texts.str.to_lowercase()
    foreign = (folded.str.len_bytes() != folded.str.len_chars()).arg_true()
    if foreign.is_empty():
        return folded
    plain = folded[foreign].str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f]", "").str.normalize("NFC")
    plain = plain.str.replace_many(["ß", "ø", "æ", "œ", "ł", "đ", "ı"], ["ss", "o", "ae", "oe", "l", "d", "i"])
    if plain.str.contains(r"\p{Han}").any():
        import rjieba

        plain = pl.Series([" ".join(" ".join(rjieba.cut(text)).split()) if _has_han(text) else text for text in plain])
    return folded.scatter(foreign, plain)


def _has_han(text: str) -> bool:
    return any("\u3400" <= letter <= "\u9fff" for letter in text)


def words(folded: pl.Series) -> pl.Series:
    """Each value's words. Punctuation inside a code or a date joins it (`ps-lx350h` is `pslx350h`)."""
    part = rf"[{_LETTER}]*\d[{_LETTER}\d]*"
    code = rf"(?:[{_LETTER}]{{1,4}}-)?{part}(?:[-/][{_LETTER}\d]{{1,4}}\b|[-/.]{part})*"
    found = folded.str.replace_all(r"['’]", "").str.extract_all(rf"{code}|[{_LETTER}\p{{N}}]+")
    return found.list.eval(pl.element().str.replace_all(r"\.0+$|[-/]", ""))


def squash(folded: pl.Series) -> pl.Series:
    """Letters and digits only, in which a code is found however it was spaced."""
    return folded.str.replace_all(rf"[^{_LETTER}\p{{N}}]", "")


def is_code(vocabulary: pl.Series) -> pl.Series:
    """Words such as model numbers and postcodes: letters mixed with digits, or a long run of digits."""
    mixed = vocabulary.str.contains(r"\d") & vocabulary.str.contains(r"\p{L}") & (vocabulary.str.len_chars() >= 4)
    return mixed | vocabulary.str.contains(r"^\d{5,}$")


def code_points(texts: pl.Series) -> tuple[Ints, Ints]:
    """All the texts' characters end to end, and each text's length."""
    joined = texts.str.join("").item()
    return np.frombuffer(joined.encode("utf-32-le"), np.uint32), texts.str.len_chars().to_numpy().astype(np.int64)


def letter_groups(vocabulary: pl.Series) -> tuple[csr_array, Ints]:
    """Which groups of three letters each word has, counting its two ends, and the groups themselves as numbers."""
    points, lengths = code_points(" " + vocabulary + " ")
    starts = np.arange((lengths - 2).sum()) + 2 * np.repeat(np.arange(len(lengths)), lengths - 2)
    wide = points.astype(np.int64)
    groups, columns = np.unique(wide[starts] << 42 | wide[starts + 1] << 21 | wide[starts + 2], return_inverse=True)
    return membership(lengths - 2, columns, len(groups)), groups


def membership(lengths: Ints, columns: Ints, width: int) -> csr_array:
    """A true-or-false matrix whose rows hold, in turn, `lengths` of the `columns`."""
    bounds = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    matrix = csr_array((np.ones(len(columns), bool), columns.astype(np.int32), bounds), shape=(len(lengths), width))
    matrix.sum_duplicates()
    return matrix
