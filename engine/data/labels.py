"""People's answers about pairs."""

from dataclasses import dataclass

import numpy as np

from engine.data.arrays import Bools, Ints
from engine.data.pairs import NO_PAIRS, Pairs
from engine.errors import KatmatchError


@dataclass(frozen=True, eq=False)
class Labels:
    pairs: Pairs
    match: Bools

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, which: Ints | Bools | slice) -> "Labels":
        return Labels(self.pairs[which], self.match[which])

    def __add__(self, other: "Labels") -> "Labels":
        return Labels(self.pairs + other.pairs, np.concatenate([self.match, other.match]))

    def require_both_kinds(self) -> None:
        if not len(self):
            raise KatmatchError("There are no labels to learn from. Label some matches and some non-matches first.")
        if self.match.all() or not self.match.any():
            have, need = ("match", "non-matches") if self.match.all() else ("no match", "matches")
            raise KatmatchError(
                f"All {len(self):,} labels say “{have}”. Rules are learned from both kinds, so label some {need} too."
            )


NO_LABELS = Labels(NO_PAIRS, np.zeros(0, bool))
