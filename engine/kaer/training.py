"""Fine-tunes the matcher on labelled pairs (equation 1), with the warm start's pairs mixed in."""

from collections.abc import Callable
from time import monotonic

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from engine.data.arrays import Ints
from engine.kaer.batching import Batch, collate, shuffled_batches
from engine.kaer.matcher import Matcher
from engine.kaer.memory import BatchLimit, needing_memory
from engine.kaer.sequences import Sequences
from engine.kaer.serialise import Lessons
from engine.kaer.settings import Progress, duration, silent

MARKS_RATE = 1e-3
"""Marks start from nothing, so they learn faster than the pretrained weights."""
_RAMP = 0.1
_KEPT_BYTES = 2**30


@needing_memory()
def train(matcher: Matcher, lessons: Lessons, progress: Progress = silent) -> None:
    settings = matcher.settings
    sequences = Sequences.joined(list(matcher.reader.sequences(lessons.entries, lessons.pairs)))
    batches = _plan(lessons, sequences.lengths, matcher)
    targets = torch.tensor(lessons.targets, dtype=torch.float32, device=matcher.device)
    weights = [one for one in matcher.encoder.parameters() if one.requires_grad]
    optimiser = torch.optim.AdamW(weights, settings.learning_rate, fused=True)
    optimiser.add_param_group({"params": [matcher.marks], "lr": MARKS_RATE})
    ramp = max(1, round(_RAMP * len(batches)))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / ramp, (len(batches) - step) / max(1, len(batches) - ramp))
    )
    lower, limit = _lower_half(matcher, sequences, lessons.labelled), BatchLimit(settings.batch_size)

    def find_gradient(parts: list[Ints]) -> None:
        """It is the same however the batch is cut into parts."""
        optimiser.zero_grad()
        for rows in parts:
            batch = collate(sequences, rows, matcher.device)
            logits = matcher(batch, lower(batch, rows))
            loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, targets[rows], reduction="sum")
            (loss / settings.batch_size).backward()  # type: ignore[no-untyped-call]

    matcher.train()
    started = monotonic()
    for step, rows in enumerate(batches, start=1):
        limit.run(find_gradient, rows)
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimiser.step()
        schedule.step()
        left = (monotonic() - started) / step * (len(batches) - step)
        progress(step / len(batches), f"Training, {duration(left)} left" if step > 3 else "Training")
    optimiser.zero_grad()
    matcher.eval()


def _lower_half(matcher: Matcher, sequences: Sequences, labelled: int) -> Callable[[Batch, Ints], Tensor]:
    """The frozen half's vectors for a batch. Labels come back every epoch, so theirs are kept while there is room."""
    if not matcher.halves.frozen_layers:
        return lambda batch, rows: matcher.lower(batch)
    kept: dict[int, Tensor] = {}
    room, sizes = _KEPT_BYTES, sequences.lengths

    def lower(batch: Batch, rows: Ints) -> Tensor:
        nonlocal room
        fresh: dict[int, Tensor] = {}
        if new := [row for row in rows.tolist() if row not in kept]:
            vectors = matcher.lower(collate(sequences, np.array(new), matcher.device)).bfloat16()
            fresh = {row: padded[: sizes[row]] for row, padded in zip(new, vectors.unbind(), strict=True)}
        for row, own in fresh.items():
            if row < labelled and own.nbytes <= room:
                kept[row], room = own.clone(), room - own.nbytes
        return pad_sequence(
            [fresh[row] if row in fresh else kept[row] for row in rows.tolist()], batch_first=True
        ).float()

    return lower


def _plan(lessons: Lessons, lengths: Ints, matcher: Matcher) -> list[Ints]:
    """Every batch, in order. Each epoch has all the labels and its share of the other pairs."""
    settings = matcher.settings
    random = np.random.default_rng(settings.seed)
    others = random.permutation(np.arange(lessons.labelled, len(lessons.pairs)))
    epochs = [np.concatenate([np.arange(lessons.labelled), share]) for share in np.array_split(others, settings.epochs)]
    return [batch for rows in epochs for batch in shuffled_batches(rows, lengths, settings.batch_size, random)]
