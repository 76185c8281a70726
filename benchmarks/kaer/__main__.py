"""Trains KAER on published splits, and prints a table of F1.

python -m benchmarks.kaer                                        the defaults, which fail if they miss a target
python -m benchmarks.kaer itunes-amazon --variants cst+el+pct    any cell of the paper's Table 1
"""

import argparse
import json
from collections.abc import Iterable
from itertools import product
from pathlib import Path
from typing import Any, get_args

from benchmarks.floors import Floors
from benchmarks.kaer.report import report
from benchmarks.kaer.sets import VARIANTS, DataSet
from benchmarks.kaer.targets import TARGETS
from benchmarks.kaer.trials import Trial, run_all, write_trials
from engine.kaer.options import TrainOptions
from engine.kaer.settings import WarmStart


def results_of(trials: Iterable[Trial], processes: int, out: Path | None) -> list[dict[str, Any]]:
    results = []
    for result in run_all(trials, processes):
        results.append(result)
        if out:
            with out.open("a") as file:
                print(json.dumps(result), file=file)
    return results


def check_targets(processes: int, out: Path | None) -> None:
    results, floors = [], Floors()
    for target in TARGETS:
        data = DataSet(target.set)
        trials = (data.trial("cst+/", TrainOptions(seed=seed), target.labels, "test") for seed in target.seeds)
        runs = results_of(trials, processes, out)
        results += runs
        target.check(runs, floors)
    print(report(results))
    floors.exit()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("sets", nargs="*", help="folders under $KATMATCH_DATA that have a pairs.csv")
    add("--variants", nargs="+", choices=[*VARIANTS, "all"], default=["cst+/"])
    add("--seeds", nargs="+", type=int, default=[0, 1, 2])
    add("--labels", type=int, help="use only this many training labels, drawn at random")
    add("--warm-start", nargs="+", choices=get_args(WarmStart), default=[TrainOptions().warm_start])
    add("--no-marks", action="store_true", help="as in the paper, do not mark the words that the records share")
    add("--encoder")
    settings = parser.add_mutually_exclusive_group()
    settings.add_argument("--epochs", type=int)
    settings.add_argument("--paper-settings", action="store_true", help="whatever the hardware and the labels")
    add("--split", choices=["test", "valid"], default="test")
    add("--processes", type=int, default=1, help="trainings side by side, to fill a GPU")
    add("--prepare", type=Path, help="only write the trials, for benchmarks.kaer.trials to run elsewhere")
    add("--out", type=Path, help="also add each result to this file as it comes, for benchmarks.kaer.report")
    given = parser.parse_args()
    if not given.sets:
        if vars(given) != vars(parser.parse_args([])) | {"processes": given.processes, "out": given.out}:
            parser.error("the targets are for the defaults; name a set to use other settings")
        check_targets(given.processes, given.out)
        return
    variants = VARIANTS if "all" in given.variants else given.variants
    options = TrainOptions(encoder=given.encoder, epochs=given.epochs, marks=not given.no_marks)
    chosen = given.labels, given.split, given.paper_settings
    trials = (
        data.trial(variant, options.model_copy(update={"seed": seed, "warm_start": warm}), *chosen)
        for data, variant, warm, seed in product(map(DataSet, given.sets), variants, given.warm_start, given.seeds)
    )
    if given.prepare:
        write_trials(trials, given.prepare)
    else:
        print(report(results_of(trials, given.processes, given.out)))


if __name__ == "__main__":
    main()
