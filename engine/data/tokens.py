"""The normalised copies of text that measures compare: folded values, words, codes and letter groups."""

import unicodedata
from collections.abc import Callable

import numpy as np
import polars as pl
from anyascii import anyascii
from scipy.sparse import csr_array, vstack

from engine.data.arrays import Ints, compacted, first_places
from engine.data.batches import in_parallel, slices

_LETTER = r"\p{L}\p{M}"
SYMBOLS = r"(?:[+#]{1,2}\B)?"
ODD = np.uint64(0x9E3779B97F4A7C15)
"""Multiplying by this scatters numbers, and loses none of their bits."""
LONGEST_SPELLING = 300
"""Comparing spellings takes time with the square of their length, so only this many characters are read."""


_OPTIONAL_MARKS = (
    r"[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u093c\u09bc\u200c\u200d]"
)
"""Accents, Hebrew and Arabic vowel points, and joiners. The vowel signs of Indic scripts and Thai are not optional."""
_FORMS = dict(zip("ςيىئېۍےكڪةہھۀەٱځڤךםןףץґ", "σییییییککهههههاحفכמנפצг", strict=True))
"""Letters that are written in more than one way, by place in a word or by keyboard."""
_KATAKANA, _TO_HIRAGANA = range(0x30A1, 0x30F7), 0x60


def fold(texts: pl.Series) -> pl.Series:
    """Lower case, and one form of each letter. Chinese, written without spaces, gets them between its words."""
    return where(texts.str.to_lowercase(), texts.str.len_bytes() != texts.str.len_chars(), _fold_letters)


def where(texts: pl.Series, which: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Changes only these texts, which spares the many that need nothing."""
    rows = which.arg_true()
    return texts.clone().scatter(rows, change(texts[rows])) if len(rows) else texts


def _fold_letters(texts: pl.Series) -> pl.Series:
    plain = texts.str.normalize("NFKD").str.replace_all(_OPTIONAL_MARKS, "").str.normalize("NFC").str.to_lowercase()
    letters = plain.str.extract_all(r"[^\x00-\x7f]").explode(empty_as_null=False).drop_nulls().unique()
    if forms := {letter: form for letter in letters if (form := _usual_form(letter)) != letter}:
        plain = plain.str.replace_many(forms)
    if plain.str.contains(r"\p{Han}").any():
        import rjieba

        plain = pl.Series([" ".join(" ".join(rjieba.cut(text)).split()) if _has_han(text) else text for text in plain])
    return plain


def _usual_form(letter: str) -> str:
    if ord(letter) in _KATAKANA:
        return chr(ord(letter) - _TO_HIRAGANA)
    if letter.isdecimal() or unicodedata.name(letter, "").startswith("LATIN"):
        return anyascii(letter).lower()
    return _FORMS.get(letter, letter)


def _has_han(text: str) -> bool:
    return any("\u3400" <= letter <= "\u9fff" for letter in text)


def words(folded: pl.Series) -> pl.Series:
    """Each value's words. Punctuation inside a code or a date joins it (`ps-lx350h` is `pslx350h`).

    A plus or a sharp that ends a word belongs to it: `c`, `c++` and `c#` are three words.
    """
    part = rf"[{_LETTER}]*\d[{_LETTER}\d]*"
    code = rf"(?:[{_LETTER}]{{1,4}}-)?{part}(?:[-/][{_LETTER}\d]{{1,4}}\b|[-/.]{part})*"
    found = folded.str.replace_all(r"['’]", "").str.extract_all(rf"(?:{code}|[{_LETTER}\p{{N}}]+){SYMBOLS}")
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
    return np.asarray(np.add.reduceat(scattered(mixed), starts))


def scattered(numbers: Ints) -> Ints:
    """A hash of each unsigned 64-bit number."""
    for _ in range(2):
        numbers = numbers * ODD
        numbers ^= numbers >> np.uint64(32)
    return numbers


def numbered(texts: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct texts, and each text's place among them. Their 64-bit hashes are grouped, which is far faster."""
    holders, numbers = compacted(first_places(texts.hash().to_numpy()), len(texts))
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


def spread_over(records: Ints, count: int, salt: int = 0) -> Ints:
    """So many of these records, as if at random, in the order of the draw."""
    luck = scattered(records.astype(np.uint64) + np.uint64(1 + (salt << 40)))
    drawn = np.argpartition(luck, count)[:count] if count < len(records) else np.arange(len(records))
    return records[drawn[np.argsort(luck[drawn])]]
