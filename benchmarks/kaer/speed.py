"""Training and scoring against the same encoder in a plain float32 loop, padded to one length.

python -m benchmarks.kaer.speed [SET] [--pairs N]

Both sides get the same text, batch size and length limit, and their times include tokenising but not loading. The plain
loop pads to the longest pair of the published set, or to the limit where that is less.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
import transformers

from benchmarks.kaer.sets import DataSet
from engine.kaer.matcher import Matcher
from engine.kaer.options import TrainOptions
from engine.kaer.pretrained import load_pretrained
from engine.kaer.serialise import serialise
from engine.kaer.settings import SMALL_ENCODER
from engine.kaer.training import train


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main(name: str, count: int) -> None:
    trial = DataSet(name).trial("cst+/", TrainOptions(encoder=SMALL_ENCODER, epochs=1, warm_start="none"), None, "test")
    settings, everything = trial.settings, trial.lessons
    lessons = replace(everything, pairs=everything.pairs[:count], targets=everything.targets[:count], labelled=count)
    matcher = Matcher(settings)
    model, tokenizer = load_pretrained(transformers.AutoModelForSequenceClassification, settings.encoder)
    lengths = np.concatenate([one.lengths for one in matcher.reader.sequences(everything.entries, everything.pairs)])
    texts = [[serialise(lessons.entries[at], settings.prompting) for at in pair] for pair in lessons.pairs]
    batches = [slice(start, start + settings.batch_size) for start in range(0, count, settings.batch_size)]

    def plain_logits(batch: slice) -> torch.Tensor:
        inputs = tokenizer(
            texts[batch], padding="max_length", truncation=True, max_length=int(max(lengths)), return_tensors="pt"
        )
        logits: torch.Tensor = model(**inputs.to(model.device)).logits[:, 0].cpu()
        return logits

    def plain_training() -> None:
        optimiser = torch.optim.AdamW(model.train().parameters(), settings.learning_rate)
        for batch in batches:
            targets = torch.tensor(lessons.targets[batch], dtype=torch.float32)
            torch.nn.functional.binary_cross_entropy_with_logits(plain_logits(batch), targets).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            optimiser.zero_grad()

    @torch.inference_mode()
    def plain_scoring() -> None:
        model.eval()
        for batch in batches:
            plain_logits(batch)

    print(
        f"{name}: {count} pairs of {np.mean(lengths):.0f} tokens on average, padded to {max(lengths)} in the plain loop"
    )
    # The first optimiser of a process sets off seconds of imports, which belong to neither side.
    train(matcher, replace(lessons, pairs=lessons.pairs[:2], labelled=2))
    for work, plain, ours in (
        ("training", plain_training, lambda: train(matcher, lessons)),
        ("scoring", plain_scoring, lambda: matcher.probabilities(lessons.entries, lessons.pairs)),
    ):
        fast, slow = seconds(ours), seconds(plain)
        print(f"{work}: {count / fast:.1f} pairs/s against {count / slow:.1f}, {slow / fast:.1f} times as fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", nargs="?", default="abt-buy")
    parser.add_argument("--pairs", type=int, default=192)
    given = parser.parse_args()
    main(given.set, given.pairs)
