"""The sizes of the HIF network, and how it is trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Comments give the paper's symbol and value (HIF-KAT, appendix B)."""

    word_size: int = 128  # d_e, 200
    width: int = 160  # d_a, 100
    size: int = 128  # d, 64
    heads: int = 4
    key_size: int = 16  # 16
    spelling: float = 1.0
    """The weight of a word's letter groups in its vector, beside the pretrained meaning. The paper has none."""
    start_as_mean: bool = True
    """Start the network as a mean of word vectors, which tells values apart from the first step."""

    mask: float = 0.15  # p, 0.4
    drop: float = 0.1
    """The chance that a word is left out."""
    move: float = 0.25
    """The chance that a value moves to another attribute."""
    twins: float = 0.7
    """The chance that a record's second copy is its twin, if it has one."""
    recovery: float = 0.1
    """The weight of the paper's loss, on the words of masked values."""
    contrast: float = 1.0
    """The weight of the loss that tells a record's second copy from other records."""
    temperature: float = 0.05

    rate: float = 0.003  # 0.01
    decay: float = 1e-5  # 1e-5
    batch: int = 128
    steps: int = 20
    """In each round, after which the held-out loss is taken."""
    rounds: int = 16
    patience: int = 3
    """Training stops after this many rounds without a better held-out loss."""
    sample: int = 10_000
    """Records drawn for training at most. Their twins come on top."""


@dataclass(frozen=True)
class Round:
    """One point of the loss curve."""

    training: float
    held_out: float
