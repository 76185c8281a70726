"""Sequences of like length become padded batches, with the visible matrix of equation 4."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from engine.data.arrays import Ints
from engine.kaer.tokens import Sequenced

_BATCHES_SORTED_TOGETHER = 16


@dataclass(frozen=True, eq=False)
class Batch:
    ids: Tensor
    segments: Tensor
    marks: Tensor
    link: Tensor
    knowledge: Tensor
    soft_positions: Tensor
    present: Tensor
    """False for padding."""

    @property
    def visible(self) -> Tensor:
        """Who sees whom. The records' own tokens see each other; knowledge sees, and is seen by, only its head."""
        own = self.present & ~self.knowledge
        linked = (self.link[:, :, None] == self.link[:, None, :]) & (self.link > 0)[:, None, :]
        return (~self.knowledge[:, :, None] & own[:, None, :]) | linked


def collate(sequences: Sequence[Sequenced], device: torch.device) -> Batch:
    padded = np.zeros((7, len(sequences), max(map(len, sequences))), np.int64)
    for row, one in enumerate(sequences):
        padded[:6, row, : len(one)] = one.ids, one.segments, one.marks, one.link, one.knowledge, one.soft_positions
        padded[6, row, : len(one)] = 1
    ids, segments, marks, link, knowledge, positions, present = torch.from_numpy(padded).to(device)
    return Batch(ids, segments, marks, link, knowledge > 0, positions, present > 0)


def shuffled_batches(rows: Ints, lengths: Ints, size: int, random: np.random.Generator) -> list[Ints]:
    """Random batches of these rows that need little padding."""
    rows = random.permutation(rows)
    groups = np.arange(len(rows)) // (size * _BATCHES_SORTED_TOGETHER)
    batches = np.array_split(rows[np.lexsort((lengths[rows], groups))], range(size, len(rows), size))
    return [batches[at] for at in random.permutation(len(batches))]
