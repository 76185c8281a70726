"""Random columns, and the slips that people make when they copy them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import polars as pl

Column = pl.Series | pl.Expr
LETTERS = "abcdefghijklmnopqrstuvwxyz"


@dataclass(frozen=True)
class Dice:
    """Draws one value for each of `rows` rows."""

    rng: np.random.Generator
    rows: int

    def chance(self, share: float) -> pl.Series:
        return pl.Series(self.rng.random(self.rows, dtype=np.float32) < share)

    def between(self, low: int, high: int) -> pl.Series:
        return pl.Series(self.rng.integers(low, high + 1, self.rows))

    def skewed(self, count: int, head: float) -> pl.Series:
        """Ranks below `count` by Zipf's law. The smaller `head`, the more the first ranks dominate."""
        ranks = head * (1 + count / head) ** self.rng.random(self.rows) - head
        return pl.Series(ranks.astype(np.int64).clip(0, count - 1))

    def pick(self, words: Sequence[str], head: float = 1e9) -> pl.Series:
        return pl.Series(list(words)).gather(self.skewed(len(words), head))

    def sometimes(self, share: float, then: Column | None, otherwise: Column | None) -> pl.Expr:
        return pl.when(self.chance(share)).then(then).otherwise(otherwise)

    def typos(self, column: pl.Series, share: float, alphabet: str = LETTERS) -> pl.Series:
        """Drops, swaps, replaces or adds a character in a share of the values."""
        rows = (self.chance(share) & (column.str.len_chars() > 3)).arg_true()
        few = Dice(self.rng, len(rows))
        frame = pl.DataFrame({"text": column.gather(rows), "kind": few.between(0, 3), "at": few.between(0, 1000)})
        text, kind, stray = pl.col("text"), pl.col("kind"), few.pick(alphabet)
        at = 1 + pl.col("at") % (text.str.len_chars() - 2)
        this, following = text.str.slice(at, 1), text.str.slice(at + 1, 1)
        middle = (
            pl.when(kind == 0)
            .then(following)
            .when(kind == 1)
            .then(following + this)
            .when(kind == 2)
            .then(pl.concat_str(stray, following))
            .otherwise(pl.concat_str(this, stray, following))
        )
        return column.clone().scatter(rows, frame.select(text.str.head(at) + middle + text.str.slice(at + 2))["text"])


def compounds(*parts: str) -> list[str]:
    """Every word made of one piece from each list (_ is no piece), in a fixed, scrambled order."""
    words = sorted({"".join(pieces).replace("_", "") for pieces in product(*(part.split() for part in parts))})
    return [words[n] for n in np.random.default_rng(0).permutation(len(words))]


def words(*parts: Column | None) -> pl.Expr:
    return pl.concat_str(*parts, separator=" ", ignore_nulls=True)
