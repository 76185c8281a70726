"""Loads a model and its tokenizer by hub name or from a folder: safetensors only, and never the model's own code."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers

from engine.io.model_hub import from_hub


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """Bfloat16 where the hardware computes in it. Elsewhere it would be emulated, and slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def load_config(name: str) -> Any:
    with loading(name):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_pretrained(kind: Any, name: str, **options: Any) -> tuple[Any, Any]:
    """The model, on the best device and ready to predict, and its tokenizer. `kind` is an `AutoModel…` class."""
    with loading(name):
        model = kind.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, trust_remote_code=False, **options
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    return model.to(best_device()).eval(), tokenizer


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Quietly, and with a clear message on failure."""
    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    advice = "Try again, or give a folder or a name on the hub that holds an encoder with safetensors weights."
    with from_hub(name, f"Could not load the model “{name}”", advice):
        yield
