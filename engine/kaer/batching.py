"""Sequences of like length become padded batches, with the soft positions and the visible matrix of equation 4."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from engine.data.arrays import Ints
from engine.kaer.sequences import Sequences

_BATCHES_SORTED_TOGETHER = 16


@dataclass(frozen=True, eq=False)
class Batch:
    ids: Tensor
    segments: Tensor
    marks: Tensor
    link: Tensor
    knowledge: Tensor
    present: Tensor
    """False for padding."""

    @property
    def soft_positions(self) -> Tensor:
        """The records' own tokens count on as if there were no knowledge, which counts on from its head."""
        own, places = ~self.knowledge, torch.arange(self.ids.shape[1], device=self.ids.device)
        return (own.cumsum(1) - 1 + places - (places * own).cummax(1).values) * self.present

    @property
    def visible(self) -> Tensor:
        """Who sees whom. The records' own tokens see each other; knowledge sees, and is seen by, only its head."""
        own = self.present & ~self.knowledge
        linked = (self.link[:, :, None] == self.link[:, None, :]) & (self.link > 0)[:, None, :]
        return (~self.knowledge[:, :, None] & own[:, None, :]) | linked


def collate(sequences: Sequences, rows: Ints, device: torch.device) -> Batch:
    starts = sequences.bounds[rows, None]
    sizes = sequences.bounds[rows + 1, None] - starts
    places = np.arange(sizes.max())
    padded = np.empty((6, len(rows), len(places)), np.int32)
    padded[5] = places < sizes
    np.multiply(sequences.tokens.take(starts + places, axis=1, mode="clip"), padded[5], out=padded[:5])
    ids, segments, marks, link, knowledge, present = torch.from_numpy(padded).to(device).unbind()
    return Batch(ids, segments, marks, link, knowledge.bool(), present.bool())


def shuffled_batches(rows: Ints, lengths: Ints, size: int, random: np.random.Generator) -> list[Ints]:
    """Random batches of these rows that need little padding."""
    rows = random.permutation(rows)
    groups = np.arange(len(rows)) // (size * _BATCHES_SORTED_TOGETHER)
    batches = np.array_split(rows[np.lexsort((lengths[rows], groups))], range(size, len(rows), size))
    return [batches[at] for at in random.permutation(len(batches))]
