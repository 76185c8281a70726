"""How alike two columns' contents are, whatever they are called."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.data.arrays import Floats
from engine.io.values.dates import ISO_DATE
from engine.io.values.numbers import PLAIN_NUMBER
from engine.io.values.text import sample, share

_WORD = r"\p{Han}|[\p{L}--\p{Han}]+|[0-9]+"
_BUCKETS = 2**15
_ANCHORS = 300


@dataclass(frozen=True, eq=False)
class Sketch:
    """Hashed counts per value. Adding two gives the sketch of their columns joined."""

    words: Floats
    pieces: Floats
    """The starts and ends of words, which overlap even where the words do not; for numbers, their sizes."""
    shapes: Floats
    """Where values have letters, digits and signs, and how long they are."""
    kind: str

    def __add__(self, other: "Sketch") -> "Sketch":
        return Sketch(self.words + other.words, self.pieces + other.pieces, self.shapes, "text")


def sketch(column: pl.Series) -> Sketch:
    values = sample(column, 1500).str.head(200).str.to_lowercase()
    kind = "date" if share(values, ISO_DATE) >= 0.5 else "number" if share(values, PLAIN_NUMBER) >= 0.8 else "text"
    if kind == "date":
        words, pieces = values.str.head(7), values.str.head(3)
    elif kind == "number":
        words = values.str.replace(r"\..*", "")
        pieces = (values.cast(pl.Float64, strict=False).abs().log1p() * 3).floor().cast(pl.String)
    else:
        words = _words(values).explode(empty_as_null=False)
        pieces = pl.concat([words.str.head(3), words.str.tail(3)])
    outline = values.str.replace_all(r"\p{L}[\p{L} ,.'-]*", "a").str.replace_all(r"[0-9]+", "0").str.head(4)
    length = (values.str.len_chars().log(2) * 1.5).floor().cast(pl.String)
    weight = column.count() / len(column) / max(len(values), 1)
    return Sketch(_counts(words) * weight, _counts(pieces) * weight, _counts(pl.concat([outline, length])), kind)


def resemblance(left: Sequence[Sketch], right: Sequence[Sketch]) -> Floats:
    """From 0 to 1 for each pair of columns. Shape alone never gives more than 0.15."""
    words, pieces, shapes = (
        _overlap([getattr(s, part) for s in left], [getattr(s, part) for s in right])
        for part in ("words", "pieces", "shapes")
    )
    same_kind = np.array([[a.kind == b.kind for b in right] for a in left])
    scores: Floats = (0.5 * words + 0.35 * pieces + 0.15 * shapes) * np.where(same_kind, 1, 0.5)
    return scores


def vocabulary_overlap(a: Sketch, b: Sketch) -> float:
    return float(_overlap([a.words], [b.words])[0, 0] + _overlap([a.pieces], [b.pieces])[0, 0]) / 2


def agreement(
    left: Sequence[pl.Series], right: Sequence[pl.Series], keys: Sequence[tuple[pl.Series, pl.Series]]
) -> Floats:
    """How much more often than by chance each pair of columns is equal, in records that share a rare key.

    This tells apart columns with the same kind of content, such as a billing and a delivery town.
    """
    scores = np.zeros((len(left), len(right)))
    anchors = pl.concat([_anchors(*key) for key in keys]) if keys else pl.DataFrame()
    if len(anchors) < 5:
        return scores
    theirs = np.array([_hashes(column.gather(anchors["row_right"])) for column in right])
    for n, column in enumerate(left):
        ours = _hashes(column.gather(anchors["row"]))
        matched, chance = (((ours == t) & (t != 0)).sum(axis=1) for t in (theirs, np.roll(theirs, 1, axis=1)))
        scores[n] = (matched - chance) / (((ours != 0) & (theirs != 0)).sum(axis=1) + 5)
    return scores.clip(0)


def position_in(whole: pl.Series, part: pl.Series) -> float | None:
    """Where in `whole`'s values the words of `part` tend to stand, counted in words."""
    known = _words(sample(part, 1500).str.to_lowercase()).explode(empty_as_null=False)
    words = _words(sample(whole).str.to_lowercase()).to_frame("word")
    placed = words.with_columns(place=pl.int_ranges(pl.col("word").list.len())).explode(
        "word", "place", empty_as_null=False
    )
    places = placed.filter(pl.col("word").is_in(known.implode()))["place"]
    return int(places.sum()) / len(places) if len(places) else None


def _words(values: pl.Series) -> pl.Series:
    return values.str.extract_all(_WORD)


def _counts(tokens: pl.Series) -> Floats:
    buckets = (tokens.drop_nulls().hash() % _BUCKETS).to_numpy().astype(np.int64)
    return np.bincount(buckets, minlength=_BUCKETS).astype(np.float32)


def _overlap(left: list[Floats], right: list[Floats]) -> Floats:
    """Bhattacharyya's coefficient between each two distributions."""
    a, b = (np.sqrt(m / m.sum(axis=1, keepdims=True).clip(1e-9)) for m in (np.array(left), np.array(right)))
    overlap: Floats = a @ b.T
    return overlap


def _hashes(values: pl.Series) -> np.ndarray[tuple[int], np.dtype[np.uint64]]:
    folded = values.str.to_lowercase().str.replace_all(r"\W", "")
    return np.where(folded.is_null().to_numpy(), np.uint64(0), folded.hash().to_numpy())


def _anchors(left: pl.Series, right: pl.Series) -> pl.DataFrame:
    """Rows of the two tables with a value that no other row has."""
    ours, theirs = (
        column.head(200_000)
        .str.to_lowercase()
        .to_frame("key")
        .with_row_index("row")
        .drop_nulls()
        .unique("key", keep="none")
        for column in (left, right)
    )
    return ours.join(theirs, on="key").sort("key").head(_ANCHORS)
