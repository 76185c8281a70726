"""How the matcher reads and learns, and the defaults that suit each encoder and number of labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal

Prompting = Literal["space", "slash", "constrained"]
WarmStart = Literal["none", "copies", "guide", "both"]
Progress = Callable[[float, str], None]
"""Told the share of the work that is done, and what is happening."""

SMALL_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
SMALL_MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PAPER_ENCODER = "FacebookAI/roberta-base"
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"

ENOUGH_SEEN = 10_000
"""Thousands of labels get only as many epochs as it takes to have seen this many pairs."""
MANY_LABELS = 2000
"""The paper's settings need thousands of labels: with 100 they lose 8 to 17 points of F1."""
WARM_PAIRS = 2000
"""Twice as many when all layers learn."""


@dataclass(frozen=True)
class Settings:
    encoder: str = SMALL_ENCODER
    """A name on the Hugging Face hub, or a folder."""
    prompting: Prompting = "slash"
    marks: bool = True
    """Tell the encoder which words the two records share. Not in the paper."""
    trained_layers: int | None = 2
    """How many of the last layers learn. None, and any encoder outside the BERT and RoBERTa families, trains all."""
    max_length: int = 256
    batch_size: int = 16
    learning_rate: float = 3e-4
    epochs: int = 5
    seed: int = 0


def default_encoder(*, latin: bool) -> str:
    """The same on any hardware. RoBERTa on a GPU did no better with 100 labels, nor on abt-buy with 5,743."""
    return SMALL_ENCODER if latin else SMALL_MULTILINGUAL_ENCODER


def paper_settings(encoder: str) -> Settings:
    """Appendix A."""
    return Settings(encoder, trained_layers=None, max_length=512, batch_size=64, learning_rate=3e-5, epochs=20)


def settings_for(encoder: str, *, width: int, gpu: bool, labels: int) -> Settings:
    """Only an encoder as wide as RoBERTa depends on the hardware, since a CPU is too slow to train all of it."""
    if width >= 768 and gpu:
        paper = paper_settings(encoder)
        return (
            paper if labels >= MANY_LABELS else replace(paper, batch_size=Settings.batch_size, epochs=Settings.epochs)
        )
    epochs = min(Settings.epochs, ceil(ENOUGH_SEEN / max(labels, 1)))
    return Settings(encoder, epochs=epochs, learning_rate=Settings.learning_rate if width < 768 else 1e-4)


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
