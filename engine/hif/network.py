"""The HIF network (HIF-KAT, section 3.1), from word vectors to one embedding per attribute."""

import math

import torch
from torch import Tensor, nn

from engine.hif.rows import Rows
from engine.hif.settings import Settings


class Network(nn.Module):
    """A record is one row of word vectors, and `owners` gives each word's attribute, or -1 for padding."""

    def __init__(self, attributes: int, settings: Settings) -> None:
        super().__init__()
        words, width, keys = settings.word_size, settings.width, settings.heads * settings.key_size
        self.heads = settings.heads
        self.word_attention = nn.Parameter(torch.zeros(attributes, words))  # a_i
        self.pooled = PerAttribute(attributes, words, width)  # W_ai
        self.query = nn.Linear(width, keys, bias=False)  # Q
        self.key = nn.Linear(width, keys, bias=False)  # K
        self.value = PerAttribute(attributes, width, width)  # V_i
        self.hidden = nn.Linear(2 * width, width)
        self.output = nn.Linear(width, settings.size)
        if settings.start_as_mean:
            self._start_as_mean(words)

    def aggregate(self, words: Tensor, owners: Tensor) -> Tensor:
        """AGG: ReLU(α_i EMB W_ai), where α_i = Softmax(EMB a_i) over the words of attribute i."""
        attributes = torch.arange(len(self.word_attention), device=owners.device)
        scores = (words @ self.word_attention.T).mT.masked_fill(owners[:, None] != attributes[:, None], -math.inf)
        return torch.relu(self.pooled(scores.softmax(-1) @ words))

    def attention(self, values: Tensor) -> Tensor:
        """A_ij = Softmax(q_i · k_j / √m) for each head, with the diagonal, which PROP leaves out, set to zero."""
        count = values.shape[1]
        scores = self._by_head(self.query(values)) @ self._by_head(self.key(values)).mT / math.sqrt(count)
        return scores.softmax(-1) * (1 - torch.eye(count, device=values.device, dtype=values.dtype))

    def propagate(self, values: Tensor) -> Tensor:
        """PROP: ReLU(v_i ‖ Σ_{j≠i} A_ij v_j)."""
        own = self.value(values)
        context = (self.attention(values) @ self._by_head(own)).transpose(1, 2).flatten(2)
        return torch.relu(torch.cat([own, context], -1))

    def forward(self, words: Tensor, owners: Tensor) -> Tensor:
        """HIF = MLP ∘ PROP ∘ AGG, of shape (records, attributes, size)."""
        embeddings: Tensor = self.output(torch.relu(self.hidden(self.propagate(self.aggregate(words, owners)))))
        return embeddings

    def read(self, rows: Rows, vectors: Tensor) -> Tensor:
        """The same for `rows`, whose word vectors are given on the network's device and in its precision."""
        words, owners = (torch.from_numpy(part).to(vectors.device) for part in (rows.words, rows.owners))
        return self.forward(nn.functional.embedding(words, vectors), owners)

    @torch.no_grad()
    def _start_as_mean(self, words: int) -> None:
        """Identity layers, with biases that carry the signal above each ReLU's bend and take it back at the end."""
        attributes, width = self.value.bias.shape
        self.pooled.weight[:, :, :words], self.pooled.bias[:, :words] = torch.eye(words), 1
        self.query.weight[:], self.value.weight[:] = 0, torch.eye(width)
        self.hidden.weight[:words] = torch.cat([torch.eye(words, width), torch.eye(words, width) / 2], 1)
        self.hidden.bias[:words] = -(attributes - 1) / attributes / 2
        self.output.weight[:], self.output.bias[:] = torch.eye(*self.output.weight.shape), -1

    def _by_head(self, vectors: Tensor) -> Tensor:
        return torch.unflatten(vectors, -1, (self.heads, -1)).transpose(1, 2)


class PerAttribute(nn.Module):
    """A linear layer for each attribute."""

    def __init__(self, attributes: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs).repeat(attributes, 1, 1) / math.sqrt(inputs))
        self.bias = nn.Parameter(torch.zeros(attributes, outputs))

    def forward(self, vectors: Tensor) -> Tensor:
        return torch.einsum("rai,aio->rao", vectors, self.weight) + self.bias
