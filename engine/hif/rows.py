"""Records as the network reads them: one padded row of words each, and the attribute that owns every word."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.data.arrays import Bools, Floats, Ints

PAD, BEGIN, END, FIRST_WORD = range(4)
NOBODY = -1
"""The owner of padding, and of a word that is left out."""


@dataclass(frozen=True, eq=False)
class Rows:
    """AGG ignores word order, so all BEG and END markers stand first, and the values share one padding."""

    vectors: Floats
    words: Ints
    """Places in `vectors`."""
    owners: Ints
    attributes: int

    @classmethod
    def of(cls, vectors: Floats, record: Ints, attribute: Ints, word: Ints, shape: tuple[int, int]) -> Self:
        """From one entry for each word of each value. `shape` counts the records and the attributes."""
        count, attributes = shape
        order = np.argsort(record, kind="stable")
        record = record[order]
        column = np.arange(len(record)) - np.searchsorted(record, record)
        words = np.full((count, 2 * attributes + column.max(initial=0) + 1), PAD)
        owners = np.full_like(words, NOBODY)
        words[:, : 2 * attributes] = np.tile([BEGIN, END], attributes)
        owners[:, : 2 * attributes] = np.repeat(np.arange(attributes), 2)
        words[record, 2 * attributes + column], owners[record, 2 * attributes + column] = word[order], attribute[order]
        return cls(vectors, words, owners, attributes)

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, which: Ints | slice) -> "Rows":
        words = self.words[which]
        longest = (words != PAD).sum(axis=1).max()
        return Rows(self.vectors, words[:, :longest], self.owners[which, :longest], self.attributes)

    @property
    def real(self) -> Bools:
        """Where the records' own words stand."""
        return self.words >= FIRST_WORD

    def rearranged(self, targets: Ints, dropped: Bools | bool = False) -> "Rows":
        """With each record's values handed to these attributes, or masked where the target is NOBODY."""
        moved = np.where(dropped, NOBODY, np.take_along_axis(targets, self.owners.clip(min=0), axis=1))
        return Rows(self.vectors, self.words, np.where(self.real, moved, self.owners), self.attributes)

    def fingerprints(self) -> Ints:
        """A number for each record and attribute: the same for values with the same words, and 0 for an empty one."""
        codes = np.random.default_rng(0).integers(1, 2**40, len(self.vectors))[self.words] * self.real
        return np.stack([(codes * (self.owners == one)).sum(axis=1) for one in range(self.attributes)], axis=1)
