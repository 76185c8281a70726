"""How the matcher reads and learns, and the defaults that suit each encoder."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Prompting = Literal["space", "slash", "constrained"]
WarmStart = Literal["none", "copies", "guide", "both"]
Progress = Callable[[float, str], None]
"""Told the share of the work that is done, and what is happening."""

SMALL_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
SMALL_MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PAPER_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"


@dataclass(frozen=True)
class Settings:
    encoder: str = SMALL_ENCODER
    """A name on the Hugging Face hub, or a folder."""
    prompting: Prompting = "slash"
    marks: bool = True
    """Tell the encoder which words the two records share. Not in the paper."""
    max_length: int = 256
    batch_size: int = 16
    learning_rate: float = 1e-4
    epochs: int = 5
    seed: int = 0


def default_encoder(*, gpu: bool, latin: bool) -> str:
    if gpu:
        return PAPER_ENCODER if latin else MULTILINGUAL_ENCODER
    return SMALL_ENCODER if latin else SMALL_MULTILINGUAL_ENCODER


def settings_for(encoder: str, *, width: int, gpu: bool) -> Settings:
    """Encoders as wide as RoBERTa get the paper's settings (appendix A), and smaller batches on a CPU."""
    if width < 768:
        return Settings(encoder)
    if gpu:
        return Settings(encoder, max_length=512, batch_size=64, learning_rate=3e-5, epochs=20)
    return Settings(encoder, batch_size=8, learning_rate=3e-5)


def silent(fraction: float, message: str) -> None:
    """The progress callback of a caller who does not watch."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for one stretch of a longer piece of work."""
    return lambda fraction, message: progress(start + fraction * (stop - start), message)


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes < 2:
        return "under a minute" if seconds < 50 else "about a minute"
    return f"about {minutes} minutes" if minutes < 120 else f"about {round(minutes / 60)} hours"
