"""What HIF learns from, without labels: the paper's masked values (section 3.3), and a contrast between copies."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from engine.arrays import Bools
from engine.hif.rows import Rows


class Guesser(nn.Module):
    """The MLP that predicts a value's words. It scores a word by that word's own vector, so it needs no vocabulary."""

    def __init__(self, size: int, width: int, word_size: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(size, width), nn.ReLU(), nn.Linear(width, word_size))

    def forward(self, embeddings: Tensor, words: Tensor) -> Tensor:
        scores: Tensor = self.layers(embeddings) @ words.T / math.sqrt(words.shape[1])
        return scores


def recovery_loss(guesser: Guesser, embeddings: Tensor, vectors: Tensor, rows: Rows, masked: Bools) -> Tensor:
    """CrossEntropy(MLP(HIF(T′)), WBOW) for the masked values of `rows`, among the words of the batch."""
    record, attribute = np.nonzero(masked)
    value, column = np.nonzero((rows.owners[record] == attribute[:, None]) & rows.real[record])
    among = np.unique(rows.words[rows.real])
    bags = np.zeros((len(record), len(among)), np.float32)
    np.add.at(bags, (value, among.searchsorted(rows.words[record[value], column])), 1 / np.bincount(value)[value])
    scores: Tensor = guesser(embeddings[record, attribute], vectors[among])
    return -(scores.log_softmax(-1) * torch.from_numpy(bags).to(scores)).sum() / max(len(record), 1)


def contrast_loss(first: Tensor, second: Tensor, counted: Bools, alike: Bools, temperature: float) -> Tensor:
    """InfoNCE: in each group, a record must pick its own second copy from those of the whole batch.

    `first` and `second` are (groups, records, size). `counted` (groups, records) says who has to pick, and `alike`
    (groups, records, records) which other copies would be no mistake, and are left out.
    """
    scores = normalize(first, dim=-1) @ normalize(second, dim=-1).mT / temperature
    hidden = torch.from_numpy(alike & ~np.eye(alike.shape[-1], dtype=bool)).to(scores.device)
    own = scores.masked_fill(hidden, -math.inf).log_softmax(-1).diagonal(dim1=1, dim2=2)
    return -(own * torch.from_numpy(counted).to(own)).sum() / max(int(counted.sum()), 1)
