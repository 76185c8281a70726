"""Turning pairs into batches, against release 0.1.0: it must give the same inputs, five times as fast.

python -m benchmarks.kaer.preparation [SET …]

The times are CPU time on one thread, and the median of seven runs. The release comes from this repository's history.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.floors import Floors
from benchmarks.kaer.sets import DataSet
from benchmarks.kaer.trials import write_trials
from engine.kaer.options import TrainOptions
from engine.kaer.settings import PAPER_ENCODER, SMALL_ENCODER

RELEASE, FLOOR = "e451cb9", 5
ROOT = Path(__file__).parents[2]


def measure(checkout: Path, trials: Path) -> list[dict[str, Any]]:
    command = [sys.executable, "-P", str(Path(__file__).with_name("batches.py")), str(trials)]
    alone = {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    return [json.loads(line) for line in subprocess.check_output(command, env=os.environ | alone).splitlines()]


def main(names: list[str]) -> None:
    cases = list(product(map(DataSet, names), (SMALL_ENCODER, PAPER_ENCODER), ("train", "test")))
    trials = [
        data.trial("cst+/", TrainOptions(encoder=encoder, warm_start="none"), 100, split)
        for data, encoder, split in cases
    ]
    with TemporaryDirectory() as scratch:
        released, file = Path(scratch) / "released", Path(scratch) / "trials.xz"
        subprocess.run(["git", "archive", RELEASE, "--output", f"{released}.zip"], cwd=ROOT, check=True)
        shutil.unpack_archive(f"{released}.zip", released)
        write_trials(trials, file)
        results = list(zip(measure(released, file), measure(ROOT, file), strict=True))
    print("| Set | Encoder | Pairs | Pairs a second | In 0.1.0 | Ratio | Same inputs |\n" + "|---" * 7 + "|")
    floors = Floors()
    for trial, (then, now) in zip(trials, results, strict=True):
        count, ratio, same = len(trial.pairs), then["seconds"] / now["seconds"], then["inputs"] == now["inputs"]
        speeds = f"{count / now['seconds']:,.0f} | {count / then['seconds']:,.0f} | {ratio:.1f}"
        print(f"| {trial.name['set']} | {trial.settings.encoder} | {count:,} | {speeds} | {'yes' if same else 'NO'} |")
        case = f"{trial.name['set']}, {trial.name['split']}, {trial.settings.encoder}"
        floors.at_least(f"{case}, ratio", ratio, FLOOR)
        floors.at_least(f"{case}, same inputs", same, True)
    floors.exit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["abt-buy"])
    main(parser.parse_args().sets)
