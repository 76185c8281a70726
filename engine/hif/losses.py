"""What HIF learns from, without labels: the paper's masked values (section 3.3), and a contrast between copies."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import kl_div, normalize

from engine.data.arrays import Bools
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


def contrast_loss(first: Tensor, second: Tensor, alike: Bools, offered: Bools, temperature: float) -> Tensor:
    """InfoNCE: in each group, a record must pick the second copies that are like it from those of the whole batch.

    `first` and `second` are (groups, records, size). `alike` (groups, records, copies) marks the right picks, which
    count equally, among the copies that are `offered` (groups, copies).
    """
    scores = normalize(first, dim=-1) @ normalize(second, dim=-1).mT / temperature
    scores = scores.masked_fill(torch.from_numpy(~offered[:, None]).to(scores.device), -1e4)
    right = (alike & offered[:, None]).astype(np.float32)
    counts = right.sum(axis=-1, keepdims=True)
    shares = torch.from_numpy(right / counts.clip(min=1)).to(scores)
    return kl_div(scores.log_softmax(-1), shares, reduction="sum") / max(int(np.count_nonzero(counts)), 1)
