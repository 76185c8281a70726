"""An encoder as two halves: a frozen one that reads the tokens, and one that learns. Marks are added between them."""

from typing import Any, Protocol

import torch
from torch import Tensor

from engine.kaer.batching import Batch

_BERT_LIKE = ("bert", "roberta", "xlm-roberta")


class Halves(Protocol):
    mark_scale: float
    """Brings marks to the size of the vectors that they join."""
    frozen_layers: int

    def lower(self, batch: Batch) -> Tensor:
        """A vector for each token. Training never changes it."""

    def upper(self, vectors: Tensor, batch: Batch) -> Tensor:
        """The log-odds of a match, for each pair."""


def split(encoder: Any, trained_layers: int | None, *, constrained: bool) -> Halves:
    if trained_layers and encoder.config.model_type in _BERT_LIKE:
        return TopLayers(encoder, trained_layers, constrained)
    return AllLayers(encoder, constrained)


def first_position(encoder: Any) -> int:
    """RoBERTa and its kin count positions from just after their padding token."""
    return int(getattr(getattr(encoder.base_model, "embeddings", None), "padding_idx", -1) + 1)


class AllLayers:
    """Any encoder. Only its table of words is frozen, since few labels meet few words."""

    mark_scale, frozen_layers = 1.0, 0

    def __init__(self, encoder: Any, constrained: bool) -> None:
        self.encoder, self.constrained = encoder, constrained
        self.words = encoder.get_input_embeddings().requires_grad_(False)

    def lower(self, batch: Batch) -> Tensor:
        vectors: Tensor = self.words(batch.ids)
        return vectors

    def upper(self, vectors: Tensor, batch: Batch) -> Tensor:
        mask = _mask(batch, constrained=True) if self.constrained else batch.present
        places = _places(self.encoder, batch, self.constrained)
        logits: Tensor = self.encoder(inputs_embeds=vectors, attention_mask=mask, **places).logits
        return logits[:, 0]


class TopLayers:
    """A BERT or RoBERTa of which only the last layers learn, which is what makes training bearable on a CPU."""

    mark_scale = 20.0

    def __init__(self, encoder: Any, trained: int, constrained: bool) -> None:
        self.encoder, self.constrained = encoder, constrained
        layers = encoder.base_model.encoder.layer
        self.frozen, self.trained = layers[:-trained], layers[-trained:]
        self.frozen_layers = len(self.frozen)
        for part in (encoder.base_model.embeddings, self.frozen):
            part.requires_grad_(False)
            _no_dropout(part)
        # Dropout inside attention rules out the fused attention kernel on a CPU.
        for layer in self.trained:
            _no_dropout(layer.attention.self)

    def lower(self, batch: Batch) -> Tensor:
        mask = _mask(batch, constrained=self.constrained)
        vectors: Tensor = self.encoder.base_model.embeddings(
            batch.ids, **_places(self.encoder, batch, self.constrained)
        )
        for layer in self.frozen:
            vectors = layer(vectors, mask)
        return vectors

    def upper(self, vectors: Tensor, batch: Batch) -> Tensor:
        mask = _mask(batch, constrained=self.constrained)
        for layer in self.trained[:-1]:
            vectors = layer(vectors, mask)
        first = _first_token(self.trained[-1], vectors, mask)
        pooler = self.encoder.base_model.pooler
        logits: Tensor = self.encoder.classifier(first if pooler is None else pooler(first))
        return logits[:, 0]


def _first_token(layer: Any, vectors: Tensor, mask: Tensor) -> Tensor:
    """What the layer makes of the first token, the only one that the classifier reads.

    With one query, the keys' and values' weights can be applied to it instead of to every token.
    """
    attention, first = layer.attention.self, vectors[:, :1]
    heads = attention.num_attention_heads, attention.attention_head_size
    query = attention.query(first[:, 0]).unflatten(1, heads) * attention.scaling
    # The keys' bias adds the same to every token's score, so the softmax drops it.
    wanted = torch.einsum("bhd,hdw->bhw", query, attention.key.weight.unflatten(0, heads))
    seen = (wanted @ vectors.mT + mask[:, 0, :1]).softmax(-1) @ vectors
    values = torch.einsum("bhw,hdw->bhd", seen, attention.value.weight.unflatten(0, heads))
    attended = layer.attention.output(values.flatten(1)[:, None] + attention.value.bias, first)
    output: Tensor = layer.feed_forward_chunk(attended)
    return output


def _places(encoder: Any, batch: Batch, constrained: bool) -> dict[str, Tensor]:
    places = {"position_ids": batch.soft_positions + first_position(encoder)} if constrained else {}
    return places | ({"token_type_ids": batch.segments} if getattr(encoder.config, "type_vocab_size", 0) > 1 else {})


def _mask(batch: Batch, *, constrained: bool) -> Tensor:
    """Additive: transformers takes a matrix of zeros and ones without complaint, and hides nothing."""
    visible = batch.visible if constrained else batch.present[:, None]
    return torch.where(visible, 0.0, torch.finfo(torch.bfloat16).min)[:, None]


def _no_dropout(part: torch.nn.Module) -> None:
    for one in part.modules():
        if isinstance(one, torch.nn.Dropout):
            one.p = 0.0
