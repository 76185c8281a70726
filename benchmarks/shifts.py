"""The shift alarm: how often it fires on healthy batches of the left table, and on damaged ones.

The damage is done to the most telling column. A swap exchanges it with the next.
"""

import argparse
from collections.abc import Callable
from statistics import mean

import polars as pl

from benchmarks.floors import Floors
from benchmarks.job import Job
from benchmarks.report import row, table
from engine import pipeline
from engine.errors import KatmatchError
from engine.rules.document import RuleSet
from engine.schema.tables import make_table

SETS = ["customers", "vendors", "transactions", "febrl4", "dblp-acm", "abt-buy"]
SIZES, DAMAGED_SIZES, MOST_FALSE = (1, 5, 20, 200), (200, 10**9), 5
_LETTERS = "abcdefghijklmnopqrstuvwxyz0123456789"
DAMAGES: dict[str, Callable[[pl.Expr, pl.Expr], list[pl.Expr]]] = {
    "emptied": lambda one, _: [pl.when(one.str.len_bytes() < 0).then(one)],
    "swapped": lambda one, other: [one.alias(other.meta.output_name()), other.alias(one.meta.output_name())],
    "garbled": lambda one, _: [one.str.to_lowercase().str.replace_many(list(_LETTERS), list(_LETTERS[::-1]))],
    "stock value": lambda one, _: [
        pl.when(pl.int_range(pl.len()) % 10 > 0).then(one).otherwise(one.drop_nulls().last())
    ],
}


def fires(job: Job, rule_set: RuleSet, cells: pl.DataFrame) -> bool:
    left, *others = job.prepared.records.tables
    try:
        batch = make_table(left.name, cells, left.lasting_options)
        return bool(pipeline.alarms(pipeline.resolve(rule_set, pipeline.prepare_for(rule_set, [batch, *others]))))
    except KatmatchError:
        return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--draws", type=int, default=6, help="batches of each size")
    args, floors, false = parser.parse_args(), Floors(), list[bool]()
    table("Set", "Healthy", *DAMAGES)
    for job in map(Job, args.sets):
        rule_set, cells = job.learn(), job.prepared.records.tables[0].cells
        telling = [pl.col(column.attribute.left[0]) for column in job.prepared.records.most_telling(2)]
        healthy = [fires(job, rule_set, cells.sample(n, seed=seed)) for n in SIZES for seed in range(args.draws)]
        batches = [cells.sample(min(n, len(cells)), seed=seed) for n in DAMAGED_SIZES for seed in range(2)]
        caught = [[fires(job, rule_set, one.with_columns(do(*telling))) for one in batches] for do in DAMAGES.values()]
        row(job.name, *(f"{sum(fired)} of {len(fired)}" for fired in (healthy, *caught)))
        false += healthy
    floors.at_most("false alarms, percent", 100 * mean(false), MOST_FALSE)
    floors.exit()


if __name__ == "__main__":
    main()
