"""Tables with one awkward trait each: the share of the pairs that the trait is about that are decided rightly.

Each folder holds a set, and `traps.csv` with those pairs and their labels. Mean of five seeds.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.floors import Floors
from benchmarks.job import Job
from benchmarks.report import row, table
from benchmarks.sets import DATA
from engine import pipeline
from engine.io.label_files import locate_pairs, read_columns

FLOOR = 92


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=DATA.parent / "cases")
    parser.add_argument("--seeds", type=int, default=5)
    args, floors = parser.parse_args(), Floors()
    table("Case", "Matches found", "Non-matches kept apart")
    for path in sorted(args.folder.glob("*/traps.csv")):
        job, listed = Job(str(path.parent)), read_columns(path, ("left_id", "right_id", "label"))
        pairs, match = locate_pairs(listed, job.prepared.records, path.name), (listed["label"] == "1").to_numpy()
        outcomes = (pipeline.resolve(job.learn(seed), job.prepared) for seed in range(args.seeds))
        right = np.array([(outcome.matches.pairs.find(pairs) >= 0) == match for outcome in outcomes])
        shares = [100 * right[:, own].mean() if own.any() else None for own in (match, ~match)]
        floors.at_least(path.parent.name, min(share for share in shares if share is not None), FLOOR)
        row(path.parent.name, *("" if share is None else f"{share:.1f}" for share in shares))
    floors.exit()


if __name__ == "__main__":
    main()
