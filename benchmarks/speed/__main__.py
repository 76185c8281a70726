"""Whole-process time, peak memory and F1, side by side with Splink, dedupe and Magellan. Run it on an idle machine."""

import argparse
import os
import platform
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.floors import Floors
from benchmarks.speed import jobs, steps

PARTS: dict[str, Callable[[Path, int, Floors], None]] = {
    "public": jobs.public_sets,
    "growth": jobs.growth,
    "tenfold": jobs.tenfold,
    "shapes": jobs.shapes,
    "first-pair": steps.first_pair,
    "measures": steps.measures,
    "start-up": steps.start_up,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"{', '.join(PARTS)} (the default), or cluster")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each tool; Katmatch gets a new seed each time")
    parser.add_argument("--rows", type=int, default=5_000_000, help="records for the cluster")
    args, floors = parser.parse_args(), Floors()
    if unknown := set(args.parts) - {*PARTS, "cluster"}:
        parser.error(f"there is no part called {unknown.pop()}")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    with TemporaryDirectory() as work:
        for part in args.parts:
            if part == "cluster":
                from benchmarks.speed.on_cluster import on_cluster

                on_cluster(Path(work), args.rows)
            else:
                PARTS[part](Path(work), args.repeats, floors)
    floors.exit()


if __name__ == "__main__":
    main()
