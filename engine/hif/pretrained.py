"""Reads the input-embedding table and the tokenizer of a pretrained model, by hub name or from a folder."""

from pathlib import Path

import numpy as np
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from safetensors import safe_open
from tokenizers import Tokenizer

from engine.data.arrays import Floats, Ints
from engine.io.model_hub import from_hub

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_TABLES = ("word_embeddings.weight", "embed_tokens.weight", "wte.weight", "shared.weight", "embeddings")


def load_pretrained(name: str, size: int) -> tuple[Ints, Tokenizer]:
    """One vector of `size` small integers for each of the tokenizer's pieces."""
    advice = (
        "Try again, or set KATMATCH_EMBEDDING to a folder that holds a model's tokenizer.json and model.safetensors. "
        "Everything else works without HIF."
    )
    with from_hub(name, f"HIF could not load the word embeddings “{name}”", advice):
        tokenizer = Tokenizer.from_file(_find(name, "tokenizer.json"))
        with safe_open(_find(name, "model.safetensors"), "pt") as file:
            keys = [key for key in sorted(file.keys()) if key.endswith(_TABLES)]
            if not keys:
                raise ValueError("it has no table of word embeddings")
            table = file.get_tensor(keys[0])[: tokenizer.get_vocab_size()].float().numpy()
    tokenizer.no_padding()
    return _compressed(table, size), tokenizer


def _find(name: str, file: str) -> str:
    if Path(name).is_dir():
        return str(Path(name) / file)
    if isinstance(cached := try_to_load_from_cache(name, file), str):
        return cached
    get_hf_file_metadata(hf_hub_url(name, file))  # Fails at once offline, where a download keeps trying.
    return hf_hub_download(name, file)


def _compressed(table: Floats, size: int) -> Ints:
    """The whitened principal components, so that unrelated words start out nearly orthogonal."""
    sample = table[:: len(table) // 40_000 + 1].astype(np.float64)
    variances, axes = np.linalg.eigh(np.cov(sample.T))
    kept = np.flatnonzero(variances > variances[-1] * 1e-6)[::-1][:size]
    projection = np.zeros((table.shape[1], size), np.float32)
    projection[:, : len(kept)] = axes[:, kept] / np.sqrt(variances[kept])
    whitened = table @ projection - sample.mean(axis=0).astype(np.float32) @ projection
    compressed: Ints = (24 * whitened).round().clip(-127, 127).astype(np.int8)
    return compressed
