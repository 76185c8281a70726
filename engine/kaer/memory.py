"""What happens when the GPU runs out of memory: smaller batches, and a clear message where those cannot help."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch

from engine.data.arrays import Ints
from engine.errors import KatmatchError

T = TypeVar("T")


@dataclass
class BatchLimit:
    """The most pairs to give the encoder at once. It is halved whenever they do not fit, and stays so."""

    size: int

    def run(self, work: Callable[[list[Ints]], T], rows: Ints) -> T:
        """`work` gets the rows in batches. It starts over if memory runs out, so a failed try must leave no trace."""
        while True:
            try:
                return work(np.array_split(rows, range(self.size, len(rows), self.size)))
            except torch.OutOfMemoryError:
                # The next try comes after this block, since the error holds on to the failed one's tensors.
                self.size = min(self.size, len(rows)) // 2
                if not self.size:
                    raise


@contextmanager
def needing_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise KatmatchError(
            "The GPU has too little free memory for this encoder. Choose a smaller one, stop other programs that use "
            "the GPU, or set CUDA_VISIBLE_DEVICES to an empty value to work on the CPU."
        ) from error
