"""Runs cells of the KAER paper's Table 1, or the few-label setting, and prints a table of F1.

python -m benchmarks.kaer itunes-amazon --variants cst+el+pct --seeds 0 1 2
"""

import argparse
import json
from itertools import product
from pathlib import Path
from typing import get_args

from benchmarks.kaer.report import report
from benchmarks.kaer.sets import VARIANTS, DataSet
from benchmarks.kaer.trials import run_all, write_trials
from engine.kaer.options import TrainOptions
from engine.kaer.settings import SMALL_ENCODER, WarmStart


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sets", nargs="+", help="folders under $KATMATCH_DATA that have a pairs.csv")
    add("--variants", nargs="+", choices=[*VARIANTS, "all"], default=["cst+/"])
    add("--seeds", nargs="+", type=int, default=[0, 1, 2])
    add("--labels", type=int, help="use only this many training labels, drawn at random")
    add("--warm-start", nargs="+", choices=get_args(WarmStart), default=[TrainOptions().warm_start])
    add("--no-marks", action="store_true", help="as in the paper, do not mark the words that the records share")
    add("--encoder", default=SMALL_ENCODER)
    add("--epochs", type=int)
    add("--split", choices=["test", "valid"], default="test")
    add("--processes", type=int, default=1, help="trainings side by side, to fill a GPU")
    add("--prepare", type=Path, help="only write the trials, for benchmarks.kaer.trials to run elsewhere")
    add("--out", type=Path, help="also add each result to this file as it comes, for benchmarks.kaer.report")
    given = parser.parse_args()
    variants = VARIANTS if "all" in given.variants else given.variants
    options = TrainOptions(encoder=given.encoder, epochs=given.epochs, marks=not given.no_marks)
    trials = (
        data.trial(variant, options.model_copy(update={"seed": seed, "warm_start": warm}), given.labels, given.split)
        for data, variant, warm, seed in product(map(DataSet, given.sets), variants, given.warm_start, given.seeds)
    )
    if given.prepare:
        write_trials(trials, given.prepare)
        return
    results = []
    for result in run_all(trials, given.processes):
        results.append(result)
        if given.out:
            with given.out.open("a") as file:
                print(json.dumps(result), file=file)
    print(report(results))


if __name__ == "__main__":
    main()
