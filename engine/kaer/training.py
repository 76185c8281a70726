"""Fine-tunes the matcher on labelled pairs (equation 1), with the warm start's pairs mixed in."""

from collections.abc import Callable
from time import monotonic

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from engine.data.arrays import Ints
from engine.kaer.batching import collate, shuffled_batches
from engine.kaer.matcher import Matcher
from engine.kaer.serialise import Lessons
from engine.kaer.settings import Progress, duration, silent
from engine.kaer.tokens import Sequenced

MARKS_RATE = 1e-3
"""Marks start from nothing, so they learn faster than the pretrained weights."""
_RAMP = 0.1
_KEPT_BYTES = 2**30


def train(matcher: Matcher, lessons: Lessons, progress: Progress = silent) -> None:
    settings = matcher.settings
    sequences = matcher.sequences(lessons.entries, lessons.pairs)
    batches = _plan(lessons, np.array([len(one) for one in sequences]), matcher)
    targets = torch.tensor(lessons.targets, dtype=torch.float32, device=matcher.device)
    weights = [one for one in matcher.encoder.parameters() if one.requires_grad]
    optimiser = torch.optim.AdamW(weights, settings.learning_rate, fused=True)
    optimiser.add_param_group({"params": [matcher.marks], "lr": MARKS_RATE})
    ramp = max(1, round(_RAMP * len(batches)))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / ramp, (len(batches) - step) / max(1, len(batches) - ramp))
    )
    lower = _lower_half(matcher, sequences, lessons.labelled)
    matcher.train()
    started = monotonic()
    for step, rows in enumerate(batches, start=1):
        batch = collate([sequences[row] for row in rows], matcher.device)
        logits = matcher(batch, pad_sequence([lower(row) for row in rows.tolist()], batch_first=True).float())
        loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets[rows], reduction="sum")
        (loss / settings.batch_size).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        left = (monotonic() - started) / step * (len(batches) - step)
        progress(step / len(batches), f"Training, {duration(left)} left" if step > 3 else "Training")
    matcher.eval()


def _lower_half(matcher: Matcher, sequences: list[Sequenced], labelled: int) -> Callable[[int], Tensor]:
    """The frozen half's vectors for a lesson. Labels come back every epoch, so theirs are kept while there is room."""
    kept: dict[int, Tensor] = {}
    room = _KEPT_BYTES

    def lower(row: int) -> Tensor:
        nonlocal room
        if row in kept:
            return kept[row]
        vectors = matcher.lower(collate([sequences[row]], matcher.device))[0].bfloat16()
        if row < labelled and vectors.nbytes <= room:
            kept[row], room = vectors, room - vectors.nbytes
        return vectors

    return lower


def _plan(lessons: Lessons, lengths: Ints, matcher: Matcher) -> list[Ints]:
    """Every batch, in order. Each epoch has all the labels and its share of the other pairs."""
    settings = matcher.settings
    random = np.random.default_rng(settings.seed)
    others = random.permutation(np.arange(lessons.labelled, len(lessons.pairs)))
    epochs = [np.concatenate([np.arange(lessons.labelled), share]) for share in np.array_split(others, settings.epochs)]
    return [batch for rows in epochs for batch in shuffled_batches(rows, lengths, settings.batch_size, random)]
