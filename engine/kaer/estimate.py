"""A rough idea of how long training and scoring will take, before either starts."""

from dataclasses import dataclass
from time import perf_counter

from engine.data.records import Records
from engine.kaer.options import TrainOptions, is_latin, sample_texts, with_options
from engine.kaer.settings import SMALL_ENCODER, SMALL_MULTILINGUAL_ENCODER, default_encoder

_SHAPES = {SMALL_ENCODER: (6, 384), SMALL_MULTILINGUAL_ENCODER: (12, 384)}
_BASE_SHAPE = 12, 768
"""Layers and width. Any other encoder is taken to be of RoBERTa's size."""
_EFFICIENCY, _LEAST_STEP, _LOADING = 0.6, 0.03, 15
_BYTES_PER_TOKEN = 3.7


@dataclass(frozen=True)
class Hardware:
    gpu: bool
    flops: float
    """Of a matrix product, per second."""


def measure_hardware() -> Hardware:
    import torch

    from engine.kaer.pretrained import best_device, mixed_precision

    device = best_device()
    size = 1024 if device.type == "cpu" else 4096
    square = torch.ones(size, size, device=device)

    def seconds() -> float:
        started = perf_counter()
        with mixed_precision(device):
            (square @ square)[0, 0].item()
        return perf_counter() - started

    return Hardware(device.type == "cuda", 2 * size**3 / min(seconds() for _ in range(8)))


def estimate_seconds(records: Records, options: TrainOptions, hardware: Hardware, labels: int, scored: int) -> float:
    """It leaves out downloads, the search for entity types, and whatever else the machine is doing."""
    encoder = options.encoder or default_encoder(latin=is_latin(records))
    layers, width = _SHAPES.get(encoder, _BASE_SHAPE)
    settings = with_options(options, encoder, width=width, gpu=hardware.gpu, labels=labels)
    sizes = sample_texts(records).str.len_bytes().to_numpy()
    tokens = min(settings.max_length, 2 * (sizes.mean() / _BYTES_PER_TOKEN + 4 * len(records.attributes)))
    one_layer = 24 * width**2 * tokens / (_EFFICIENCY * hardware.flops)
    trained = min(settings.trained_layers or layers, layers)
    # The last layer is worked out for one token only, and frozen ones once for each pair.
    step = max(3 * (trained - 1) * one_layer, _LEAST_STEP / settings.batch_size)
    warm = options.warm_count(settings)
    training = (labels + warm) * (layers - trained) * one_layer + (labels * settings.epochs + warm) * step
    return float(_LOADING + training + scored * (layers - 1) * one_layer)
