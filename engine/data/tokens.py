"""The normalised copies of text that measures compare: folded values, words, codes and letter groups."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from engine.data.arrays import Ints, compacted
from engine.data.batches import in_parallel, slices

_LETTER = r"\p{L}\p{M}"
ODD = np.uint64(0x9E3779B97F4A7C15)
"""Multiplying by this scatters numbers, and loses none of their bits."""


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
    return folded.str.replace_all(rf"[^{_LETTER}\p{{N}}]+", "")


def is_code(vocabulary: pl.Series) -> pl.Series:
    """Words such as model numbers and postcodes: letters mixed with digits, or a long run of digits."""
    mixed = vocabulary.str.contains(r"\d") & vocabulary.str.contains(r"\p{L}") & (vocabulary.str.len_chars() >= 4)
    return mixed | vocabulary.str.contains(r"^\d{5,}$")


def code_points(texts: pl.Series) -> tuple[Ints, Ints]:
    """All the texts' characters end to end, and each text's length."""
    joined = texts.str.join("").item()
    return np.frombuffer(joined.encode("utf-32-le"), np.uint32), texts.str.len_chars().to_numpy().astype(np.int64)


def fingerprints(texts: pl.Series) -> Ints:
    """A number for each text, none of which is empty. Unlike Polars' hash, it is the same in every version."""
    points, lengths = code_points(texts)
    starts = np.cumsum(lengths) - lengths
    mixed = (np.arange(len(points)) - np.repeat(starts, lengths) << 21 | points).view(np.uint64)
    for _ in range(2):
        mixed *= ODD
        mixed ^= mixed >> np.uint64(32)
    return np.asarray(np.add.reduceat(mixed, starts))


def numbered(texts: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct texts, and each text's place among them. Grouping 64-bit hashes is twice as fast as texts."""
    hashes = texts.hash().to_frame("hash").with_row_index("at")
    firsts = hashes.select(pl.col("at").first().over("hash")).to_series().to_numpy()
    holders, numbers = compacted(firsts, len(firsts))
    return texts.gather(holders), numbers


def letter_groups(vocabulary: pl.Series) -> tuple[csr_array, Ints]:
    """Which groups of three letters each word has, counting its two ends, and the groups themselves as numbers."""
    parts = in_parallel(lambda rows: _letter_groups(vocabulary[rows]), slices(len(vocabulary), 50_000))
    groups = np.unique(np.concatenate([own for _, own in parts]))
    wide = [
        csr_array(
            (has.data, groups.searchsorted(own).astype(np.int32)[has.indices], has.indptr), (has.shape[0], len(groups))
        )
        for has, own in parts
    ]
    return vstack(wide, format="csr"), groups


def _letter_groups(vocabulary: pl.Series) -> tuple[csr_array, Ints]:
    points, lengths = code_points(" " + vocabulary + " ")
    alphabet, letters = compacted(points, int(points.max(initial=0)) + 1)
    size, letters = len(alphabet), letters.astype(np.int64)
    inside = points[1:-1] != ord(" ")
    groups, columns = compacted(((letters[:-2] * size + letters[1:-1]) * size + letters[2:])[inside], size**3)
    first, second, third = (alphabet[groups // size**power % size] for power in (2, 1, 0))
    return membership(lengths - 2, columns, len(groups)), first << 42 | second << 21 | third


def listing(lengths: Ints, columns: Ints, width: int) -> csr_array:
    """A true-or-false matrix whose rows hold, in turn, `lengths` of the `columns`, in their order and with repeats."""
    bounds = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
    return csr_array((np.ones(len(columns), bool), columns.astype(np.int32), bounds), shape=(len(lengths), width))


def membership(lengths: Ints, columns: Ints, width: int) -> csr_array:
    """The same, with each row sorted and without repeats."""
    matrix = listing(lengths, columns, width)
    matrix.sum_duplicates()
    return matrix
