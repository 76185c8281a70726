"""One training and its scores. A trial is plain data, so it can be prepared on one machine and run on another.

python -m benchmarks.kaer.trials FILE [--processes N]   runs the trials that `benchmarks.kaer --prepare FILE` wrote
"""

import argparse
import json
import lzma
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np

from engine.data.arrays import Bools, Ints
from engine.kaer.serialise import Cell, Entry, Lessons, Mention
from engine.kaer.settings import Settings


@dataclass(frozen=True, eq=False)
class Trial:
    name: dict[str, Any]
    settings: Settings
    lessons: Lessons
    entries: list[Entry]
    pairs: Ints
    truth: Bools
    """The pairs to score, as places in `entries`, and their published labels."""


def run(trial: Trial) -> dict[str, Any]:
    """Trains for the set number of epochs and cuts at 0.5. Nothing is chosen on the scored pairs."""
    from engine.kaer.matcher import Matcher
    from engine.kaer.training import train

    started, cpu_started = time.perf_counter(), time.process_time()
    matcher = Matcher(trial.settings)
    train(matcher, trial.lessons)
    said = matcher.probabilities(trial.entries, trial.pairs) >= 0.5
    # Not through engine.evaluation, whose imports a bare training machine may lack.
    f1 = 200 * (said & trial.truth).sum() / (said.sum() + trial.truth.sum())
    return {
        **trial.name,
        "seed": trial.settings.seed,
        "f1": round(float(f1), 2),
        "seconds": round(time.perf_counter() - started, 1),
        "cpu_seconds": round(time.process_time() - cpu_started, 1),
        "device": matcher.device.type,
        "wrong": np.flatnonzero(said != trial.truth).tolist(),
        "pairs": len(said),
    }


def run_all(trials: Iterable[Trial], processes: int) -> Iterator[dict[str, Any]]:
    if processes == 1:
        yield from map(run, trials)
    else:
        with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
            yield from pool.map(run, trials)


def write_trials(trials: Iterable[Trial], path: Path) -> None:
    with lzma.open(path, "wt", preset=2) as file:
        for trial in trials:
            plain = {**vars(trial), "settings": asdict(trial.settings), "lessons": vars(trial.lessons)}
            file.write(json.dumps(plain, default=np.ndarray.tolist) + "\n")


def read_trials(path: Path) -> Iterator[Trial]:
    def entries(plain: Any) -> list[Entry]:
        return [tuple(Cell(c, v, t, tuple(Mention(*m) for m in found)) for c, v, t, found in one) for one in plain]

    with lzma.open(path, "rt") as file:
        for one in map(json.loads, file):
            taught = one["lessons"]
            lessons = Lessons(
                entries(taught["entries"]), np.array(taught["pairs"]), np.array(taught["targets"]), taught["labelled"]
            )
            scored = entries(one["entries"]), np.array(one["pairs"]), np.array(one["truth"])
            yield Trial(one["name"], Settings(**one["settings"]), lessons, *scored)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--encoder", help="a folder that holds the trials' encoder, on a machine without a network")
    given = parser.parse_args()
    loaded = read_trials(given.file)
    moved = (
        replace(one, settings=replace(one.settings, encoder=given.encoder or one.settings.encoder)) for one in loaded
    )
    for result in run_all(moved, given.processes):
        print(json.dumps(result), flush=True)
