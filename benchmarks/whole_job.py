"""The whole job's accuracy: full tables in, simulated labelling, F1 against every true match. Mean of five seeds.

It makes the calls that `katmatch learn --simulate` and `katmatch apply` make, reading each set once.
"""

import argparse
from collections import defaultdict
from statistics import mean

import numpy as np
import polars as pl

from benchmarks.floors import Floors
from benchmarks.sets import DATA, read_set
from engine.data.table import Table
from engine.evaluation.scores import score_clusters, score_pairs
from engine.io.label_files import read_columns, read_pairs
from engine.learning.active_sampler import simulated_labels
from engine.learning.learner import LearnOptions
from engine.pipeline import Prepared, learn, prepare, prepare_for, resolve
from engine.rules.document import RuleSet
from engine.schema.tables import make_table

FLOORS = {
    "dblp-acm": 98.8,
    "dblp-acm-dirty": 98.8,
    "abt-buy": 93,
    "amazon-google": 67,
    "febrl4": 99.9,
    "dblp-scholar": 91,
    "splink-historical-50k": 88,
    "cora": 83,
}
MOVED_FLOORS = {"febrl4": 99.5, "dblp-acm": 97, "abt-buy": 85}
VARIANTS = {"100 labels": (100, 0.0), "30 labels": (30, 0.0), "5% wrong": (100, 0.05)}


def f1(rule_set: RuleSet, prepared: Prepared, truth: pl.DataFrame) -> float:
    outcome = resolve(rule_set, prepared)
    if prepared.records.linking:
        return 100 * score_pairs(outcome.matches.frame(prepared.records), truth, one_table=False).f1
    return 100 * score_clusters(outcome.cluster_frame, truth).f1


def moved_f1(rule_set: RuleSet, tables: tuple[Table, ...], truth: pl.DataFrame, seed: int) -> float:
    """The same rules on a random 40% of each table, where most records have no partner."""
    rng = np.random.default_rng(seed)
    left, right = (make_table(table.name, table.cells.filter(rng.random(len(table)) < 0.4)) for table in tables)
    truth = truth.filter(pl.col("left_id").is_in(left.ids.implode()), pl.col("right_id").is_in(right.ids.implode()))
    return f1(rule_set, prepare_for(rule_set, [left, right]), truth)


def run(name: str, seeds: int, variants: list[str]) -> dict[str, list[float]]:
    prepared, path = prepare(read_set(name)), DATA / name / "matches.csv"
    truth, true_pairs = read_columns(path, ("left_id", "right_id")), read_pairs(path, prepared.records)
    figures: dict[str, list[float]] = defaultdict(list)
    for seed in range(seeds):
        pool = prepared.pool(seed)
        for variant in variants:
            budget, wrong = VARIANTS[variant]
            rule_set = learn(
                prepared, pool, simulated_labels(pool, true_pairs, budget, seed, wrong), LearnOptions(seed=seed)
            )
            figures[variant].append(f1(rule_set, prepared, truth))
            if variant == "100 labels":
                figures["rules"].append(len(rule_set.rules))
                if name in MOVED_FLOORS:
                    figures["moved"].append(moved_f1(rule_set, prepared.records.tables, truth, seed))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(FLOORS), help="names of public sets, or folders")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="100 right labels only")
    args = parser.parse_args()
    variants = list(VARIANTS)[: 1 if args.quick else None]
    print("| Set | Floor |", " | ".join(variants), "| Moved (floor) | Rules, mean (most) |")
    print("|---" * (len(variants) + 4) + "|")
    floors = Floors()
    for name in args.sets:
        figures = run(name, args.seeds, variants)
        floors.at_least(name, mean(figures["100 labels"]), FLOORS.get(name, 0))
        moved = f"{mean(figures['moved']):.1f} ({MOVED_FLOORS[name]})" if name in MOVED_FLOORS else ""
        cells = [name, FLOORS.get(name, ""), *(f"{mean(figures[variant]):.2f}" for variant in variants), moved]
        print(
            "|", " | ".join(map(str, cells)), f"| {mean(figures['rules']):.1f} ({max(figures['rules'])}) |", flush=True
        )
    floors.exit()


if __name__ == "__main__":
    main()
