"""Times all of scoring but the encoder, and sums up what the encoder was given. `preparation` runs it on two checkouts.

python benchmarks/kaer/batches.py TRIALS
"""

import hashlib
import json
import statistics
import sys
import time
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.kaer.trials import read_trials
from engine.kaer.batching import Batch
from engine.kaer.matcher import Matcher

REPEATS = 7


class Idle(Matcher):
    def forward(self, batch: Batch, lower: Tensor | None = None) -> Tensor:
        return torch.zeros(len(batch.ids))


def digests(batch: Batch) -> list[bytes]:
    """One for each pair, whatever its padding."""
    rows = torch.stack([batch.ids, batch.segments, batch.marks, batch.soft_positions], dim=2).long().cpu().numpy()
    visible = batch.visible.cpu().numpy()
    return [
        hashlib.sha256(rows[at, :size].tobytes() + visible[at, :size, :size].tobytes()).digest()
        for at, size in enumerate(batch.present.sum(dim=1).tolist())
    ]


def main(path: Path) -> None:
    for trial in read_trials(path):
        matcher, seconds, seen = Idle(trial.settings), [], list[bytes]()
        for _ in range(REPEATS):
            started = time.process_time()
            matcher.probabilities(trial.entries, trial.pairs)
            seconds.append(time.process_time() - started)
        matcher.register_forward_pre_hook(lambda _, given, seen=seen: seen.extend(digests(given[0])))
        matcher.probabilities(trial.entries, trial.pairs)
        inputs = hashlib.sha256(b"".join(sorted(seen))).hexdigest()
        print(json.dumps({"seconds": statistics.median(seconds), "inputs": inputs}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
