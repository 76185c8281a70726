"""Whether rules keep their meaning on other tables: thinned ones, small batches, and ten times as many records."""

import argparse
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.floors import Floors
from benchmarks.job import Job
from benchmarks.report import row, table
from benchmarks.synthetic import generate
from engine.data.table import Table
from engine.evaluation.scores import Score
from engine.schema.tables import make_table

THINNED = {"febrl4": 99.5, "dblp-acm": 97, "abt-buy": 85}
BATCHED, BATCH_PRECISION, BATCH_RECALL = ("dblp-acm", "abt-buy"), 95, 75
GROWN_FROM, MOST_LOST_TO_GROWTH = 100_000, 1.5


def some_of(whole: Table, count: int, rng: np.random.Generator) -> Table:
    return make_table(whole.name, whole.cells[np.sort(rng.permutation(len(whole))[:count])], whole.lasting_options)


def thinned(seeds: int, floors: Floors) -> None:
    table("A random 40% of each table", "Floor", "F1")
    for name, floor in THINNED.items():
        job, rng = Job(name), np.random.default_rng(0)
        parts = ([some_of(one, len(one) * 2 // 5, rng) for one in job.prepared.records.tables] for _ in range(seeds))
        f1 = 100 * mean(job.score_on(job.learn(seed), own).f1 for seed, own in enumerate(parts))
        floors.at_least(f"{name}, thinned", f1, floor)
        row(name, floor, f"{f1:.1f}")


def batches(seeds: int, floors: Floors) -> None:
    table("Batches against the whole right table", "Records in each", "Precision", "Recall")
    for name in BATCHED:
        job, rng = Job(name), np.random.default_rng(0)
        rule_sets, (left, right) = [job.learn(seed) for seed in range(seeds)], job.prepared.records.tables
        for size, count in ((1, 200), (20, 30)):
            scores = [job.score_on(rule_sets[n % seeds], [some_of(left, size, rng), right]) for n in range(count)]
            total = Score(*(sum(getattr(one, part) for one in scores) for part in ("right", "found", "true")))
            floors.at_least(f"{name}, precision in batches of {size}", 100 * total.precision, BATCH_PRECISION)
            floors.at_least(f"{name}, recall in batches of {size}", 100 * total.recall, BATCH_RECALL)
            row(name, size, f"{100 * total.precision:.1f}", f"{100 * total.recall:.1f}")


def grown(seeds: int, floors: Floors) -> None:
    table("Synthetic records", f"Learned on {GROWN_FROM:,}, run on ten times as many", "Learned anew")
    for kind in ("people", "products"):
        with TemporaryDirectory() as scratch:
            small, large = (Job(str(Path(scratch, name))) for name in ("small", "large"))
            generate(kind, GROWN_FROM).write(Path(small.name))
            generate(kind, 10 * GROWN_FROM, seed=1).write(Path(large.name))
            tables = large.prepared.records.tables
            moved = 100 * mean(large.score_on(small.learn(seed), tables).f1 for seed in range(seeds))
            anew = mean(large.f1(large.learn(seed)) for seed in range(seeds))
        floors.at_most(f"{kind}, loss to growth", anew - moved, MOST_LOST_TO_GROWTH)
        row(kind, f"{moved:.1f}", f"{anew:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["thinned", "batches", "grown"])
    parser.add_argument("--seeds", type=int, default=5)
    args, floors = parser.parse_args(), Floors()
    for part in args.parts:
        {"thinned": thinned, "batches": batches, "grown": grown}[part](args.seeds, floors)
    floors.exit()


if __name__ == "__main__":
    main()
