"""Runs the HIF-KAT paper's experiments and prints them as Markdown, with the paper's figures in brackets."""

import argparse
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.floors import Floors
from benchmarks.paper import figure, published
from benchmarks.paper.methods import METHODS
from benchmarks.paper.protocol import PAPER_FLOORS, SETS, Task
from benchmarks.paper.synonyms import write_synonyms
from benchmarks.paper.whole_job import whole_job_f1
from benchmarks.sets import DATA
from benchmarks.whole_job import FLOORS
from engine.hif import Settings
from engine.learning.learner import LearnOptions
from engine.pipeline import learn
from engine.rules.evaluator import decide

PARTS = ("table4", "table3", "table5", "figure3", "whole-job")
DEFAULTS = ("Default", "Default with HIF")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: all")
    parser.add_argument("--sets", nargs="+", choices=[*SETS, *FLOORS], metavar="SET", help="only these columns")
    parser.add_argument("--methods", nargs="+", choices=METHODS, help="only these rows")
    parser.add_argument("--draws", type=int, default=10, help="of the training labels")
    parser.add_argument("--quick", action="store_true", help="table 3 for the default method alone, without HIF")
    parser.add_argument("--models", type=Path, help="keep trained models here, and reuse them")
    parser.add_argument("--plot", type=Path, default=Path("docs/benchmarks/hif-robustness.png"))
    options = parser.parse_args(arguments)
    if set(options.parts) - set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    parts, methods = (["table3"], ["Default"]) if options.quick else (options.parts or PARTS, options.methods)
    floors = Floors()
    with tempfile.TemporaryDirectory() as scratch:
        models = options.models or Path(scratch)
        tasks = [Task(DATA / name, models) for name in SETS if name in (options.sets or SETS)]
        if "table4" in parts:
            rows = zip(published.TABLE_4, zip(*map(_seconds, tasks), strict=True), strict=True)
            _print("Table 4: seconds", tasks, rows, published.TABLE_4)
        if "table3" in parts:
            table = {name: _scores(name, tasks, None, options.draws) for name in methods or METHODS}
            _print("Table 3: F1 with few labels", tasks, table.items(), published.TABLE_3)
            for task, score in zip(tasks, table.get("Default", ()), strict=False):
                floors.at_least(task.folder.name, score, PAPER_FLOORS[task.folder.name])
        if "table5" in parts:
            names = methods or (*DEFAULTS, *published.TABLE_5)
            scores = ((name, _scores(name, tasks, 0.6, options.draws)) for name in names)
            _print("Table 5: F1 with 60% of the labels", tasks, scores, published.TABLE_5)
        if "figure3" in parts:
            thinned = [Task(DATA / figure.SET, models, share) for share in figure.DROPPED]
            figure.plot(thinned, options.draws, options.plot)
        if "whole-job" in parts:
            tasks = [Task(DATA / name, models) for name in FLOORS if name in (options.sets or FLOORS)]
            tasks.append(Task(write_synonyms(Path(scratch) / "synonyms"), models))
            seeds = min(options.draws, 5)
            scores = ((name, [whole_job_f1(name, task, seeds) for task in tasks]) for name in methods or DEFAULTS)
            _print("The whole job: F1 with 100 labels", tasks, scores, {})
    floors.exit()


def _scores(method: str, tasks: Sequence[Task], share: float | None, draws: int) -> list[float]:
    return [float(np.mean(METHODS[method].scores(task, share or SETS[task.folder.name], draws))) for task in tasks]


def _seconds(task: Task) -> tuple[float, float]:
    """Scoring covers embedding the test pairs' records and deciding the pairs, by a HIF-ALONE tree."""
    training = task.train("default", Settings())
    labels, test = next(task.draws(SETS[task.folder.name], 1))
    rule_set = learn(*METHODS["HIF-ALONE"].set_up(task), labels, LearnOptions(method="id3"))
    start = time.perf_counter()
    decide(rule_set, task.prepared.with_hif(task.hif("default", Settings())).scorer, test.pairs)
    return training, time.perf_counter() - start


def _print(
    title: str, tasks: Sequence[Task], rows: Iterable[tuple[str, Sequence[float]]], paper: dict[str, published.Row]
) -> None:
    names = [task.folder.name for task in tasks]
    print(f"\n{title}\n\n| | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for row, values in rows:
        theirs = dict(zip(SETS, paper.get(row, ()), strict=False))
        cells = [
            f"{value:.1f}" + (f" ({theirs[name]})" if theirs.get(name) else "")
            for name, value in zip(names, values, strict=True)
        ]
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
