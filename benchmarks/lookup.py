"""Look-ups among a million records, and what lasting ids and merged records add to a run.

python -m benchmarks.lookup [--rows N] [--agreement SET …]
"""

import argparse
import resource
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
import polars as pl

import engine
from benchmarks import report, synthetic
from benchmarks.floors import Floors
from benchmarks.job import Job
from benchmarks.sets import table_files
from engine import pipeline
from engine.entities.cluster_files import parse_delivery
from engine.entities.master_list import MasterList
from engine.io.cells import read_cells
from engine.rules.document import RuleSet
from engine.schema.tables import make_table

T = TypeVar("T")

SLOWEST_MS, SLOWEST_IDS_S, LEAST_AGREEMENT = 50, 0.5, 95
QUERIES, COMPARED, LEARNED_ON = 1000, 100, 100_000
SETS = ("febrl4", "customers", "vendors", "dblp-acm", "abt-buy", "name-list")


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def learned(kind: synthetic.Kind, one_table: bool) -> RuleSet:
    with TemporaryDirectory() as folder:
        synthetic.generate(kind, LEARNED_ON, one_table=one_table).write(Path(folder))
        return Job(folder).learn()


def latency(kind: synthetic.Kind, one_table: bool, rows: int, floors: Floors) -> None:
    """The table has `rows` records. Queries are other records of the same world, a third of them cut to two fields."""
    rule_set = learned(kind, one_table)
    made = synthetic.generate(kind, rows + QUERIES if one_table else rows * 13 // 7, one_table=one_table, seed=1)
    queries, table = made.left.head(QUERIES), made.left[QUERIES:] if made.right is None else made.right
    lookup, building = timed(lambda: engine.Lookup(rule_set, table))
    rng, names = np.random.default_rng(0), queries.columns[1:]
    records = [
        {name: row[name] for name in rng.permutation(names)[:2]} if number % 3 == 2 else row
        for number, row in enumerate(queries.iter_rows(named=True))
    ]
    times = [1000 * timed(lambda: lookup.find(record))[1] for record in records]  # noqa: B023
    median, p95 = np.percentile(times, [50, 95])
    what = f"{kind}, {'one table' if one_table else 'linked'}"
    report.row(what, f"{len(table):,}", f"{building:.1f} s", f"{median:.0f} ms", f"{p95:.0f} ms")
    floors.at_most(f"{what}: p95 in ms", p95, SLOWEST_MS)


def deliveries(rows: int, floors: Floors) -> None:
    rule_set, made = learned("people", False), synthetic.generate("people", rows, seed=1)
    tables = [make_table("table", one) for one in (made.left, made.right) if one is not None]
    outcome = pipeline.resolve(rule_set, pipeline.prepare_for(rule_set, tables))
    report.table(f"{rows:,} records in {len(np.unique(outcome.clusters)):,} clusters", "Seconds")
    master, marking = timed(lambda: MasterList.of(outcome))
    clusters, naming = timed(lambda: master.cluster_frame)
    earlier = clusters.sample(fraction=0.95, shuffle=True, seed=0)

    def handed_on() -> pl.DataFrame:
        return pipeline.master_list(outcome, parse_delivery(earlier, outcome.records, "")).lineage.changes

    report.row("Every record's cluster id", f"{marking + naming:.2f}")
    report.row("Ids handed on, and the changes", f"{timed(handed_on)[1]:.2f}")
    report.row("Merged records", f"{timed(master.merged)[1]:.2f}")
    floors.at_most("seconds for the ids", marking + naming, SLOWEST_IDS_S * max(rows / 1e6, 1))


def agreement(name: str, floors: Floors) -> None:
    """Each query is also run through `apply` as the only left record, or as a new row of the one table."""
    rule_set, (left, *right) = Job(name).learn(), map(read_cells, table_files(name))
    queries = left.sample(min(COMPARED, len(left)), seed=0)
    table = right[0] if right else left.join(queries, on="id", how="anti")
    answers = engine.Lookup(rule_set, table).find(queries).filter(verdict="match")
    same = matches = 0
    for query in queries.iter_slices(1):
        batch = engine.apply(rule_set, *([query, table] if right else [pl.concat([query, table])]))
        theirs = set(batch.filter(left_id=query["id"][0]).select("right_id", "rule").iter_rows())
        same += theirs == set(answers.filter(query_id=query["id"][0]).select("id", "rule").iter_rows())
        matches += len(theirs)
    report.row(name, len(queries), matches, same)
    floors.at_least(f"{name}: percent of queries that agree", 100 * same / len(queries), LEAST_AGREEMENT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--agreement", nargs="*", metavar="SET", help="Compare with the batch on public sets instead.")
    args, floors = parser.parse_args(), Floors()
    warnings.simplefilter("ignore", engine.KatmatchWarning)
    if args.agreement is not None:
        report.table("Set", "Queries", "The batch's matches", "Queries with the same matches and rules")
        for name in args.agreement or SETS:
            agreement(name, floors)
        return floors.exit()
    report.table("Rules", "Records searched", "Indexing", "Median", "p95")
    latency("people", False, args.rows, floors)
    latency("people", True, args.rows, floors)
    latency("products", False, args.rows, floors)
    deliveries(args.rows, floors)
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
    return floors.exit()


if __name__ == "__main__":
    main()
