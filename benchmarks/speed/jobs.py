"""From files to matches: `katmatch learn` and `katmatch apply`, against Splink."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from benchmarks.floors import Floors
from benchmarks.report import row
from benchmarks.sets import DATA
from benchmarks.speed.peers import peer
from benchmarks.speed.timing import KATMATCH, ROOT, Run, table, timed, typical

PUBLIC = {
    "customers": 2,
    "transactions": 2,
    "febrl4": 2,
    "splink-historical-50k": 2,
    "dblp-acm": 4,
    "dblp-acm-dirty": 4,
    "abt-buy": 4,
    "amazon-google": 3,
}
"""Each set, with the least speed-up that Katmatch should show."""
SIZES, MILLION_SPEED_UP, MILLION_GIGABYTES, MILLION_F1 = (10_000, 100_000, 1_000_000), 2, 2, 95
CUTS = range(-14, 21, 2)
"""The match weights among which Splink's best cut is sought."""
SHAPES = {
    "people": "people",
    "people, one table": "people --one-table",
    "people, 40 columns": "people --columns 40",
    "products": "products",
    "products, 60 more words each": "products --long-text 60",
}
_TENFOLD = {
    "rows": (0, "products", 100_000),
    "columns": (20_000, "people --columns {}", 30),
    "words in a cell": (600, "products --long-text {}", 500),
}
PLOT = ROOT / "docs" / "benchmarks" / "growth.svg"
_HEADERS = ("Katmatch", "F1", "Splink", "F1", "Speed-up")


@dataclass(frozen=True)
class Result:
    run: Run
    f1: float

    @classmethod
    def over(cls, results: list["Result"]) -> "Result":
        return cls(typical([result.run for result in results]), mean(result.f1 for result in results))

    def beside(self, other: "Result") -> tuple[object, ...]:
        return self.run, f"{self.f1:.1f}", other.run, f"{other.f1:.1f}", f"{other.run.seconds / self.run.seconds:.1f}×"


def f1_of(found: Path, folder: Path) -> float:
    return 100 * float(timed(*KATMATCH, "evaluate", found, folder / "matches.csv").output.split()[-1])


def learn(folder: Path, rules: Path, *options: object) -> Run:
    return timed(*KATMATCH, "learn", *_tables(folder), "--simulate", folder / "matches.csv", "--out", rules, *options)


def _tables(folder: Path) -> list[Path]:
    return [path for side in ("left", "right") if (path := folder / f"{side}.csv").exists()]


def katmatch(folder: Path, work: Path, seed: int) -> Result:
    """Two tables are scored on their matches, and one on its clusters."""
    rules, matches, clusters, tables = work / "rules.json", work / "matches.csv", work / "clusters.csv", _tables(folder)
    run = learn(folder, rules, "--seed", seed)
    run += timed(*KATMATCH, "apply", rules, *tables, "--draft", "--out", matches, "--clusters", clusters)
    return Result(run, f1_of(matches if tables[1:] else clusters, folder))


def splink(model: str, folder: Path, work: Path, *cuts: int) -> dict[int, Result]:
    run = timed(*peer("splink", "splink_job"), model, folder, work, *cuts)
    return {cut: Result(run, f1_of(work / f"{cut}.csv", folder)) for cut in cuts}


def side_by_side(model: str, folder: Path, work: Path, repeats: int) -> tuple[Result, Result]:
    """An untimed run finds Splink's best cut. Of equally good ones it gets the highest, which is the fastest."""
    tried = splink(model, folder, work, *CUTS)
    cut = max(tried, key=lambda one: (round(tried[one].f1, 1), one))
    turns = [(katmatch(folder, work, seed), splink(model, folder, work, cut)[cut]) for seed in range(repeats)]
    return Result.over([ours for ours, _ in turns]), Result.over([theirs for _, theirs in turns])


def invented(work: Path, rows: int, shape: str = "people") -> Path:
    kind, *options = shape.split()
    folder = work / f"{shape.replace(' ', '')}-{rows}"
    if not folder.exists():
        timed(sys.executable, "-m", "benchmarks.synthetic", kind, rows, folder, *options)
    return folder


def public_sets(work: Path, repeats: int, floors: Floors) -> None:
    katmatch(DATA / "febrl4", work, 0)  # Warms its files, as the search for a cut does Splink's.
    table("Files to clusters", "Set", *_HEADERS, "Target")
    for name, target in PUBLIC.items():
        ours, theirs = side_by_side(name, DATA / name, work, repeats)
        floors.at_least(f"{name}, speed-up", theirs.run.seconds / ours.run.seconds, target)
        row(name, *ours.beside(theirs), f"{target}×")


def growth(work: Path, repeats: int, floors: Floors) -> None:
    table("Synthetic people", "Records", *_HEADERS)
    results = []
    for rows in SIZES:
        results.append(side_by_side("people", invented(work, rows), work, repeats))
        row(f"{rows:,}", *results[-1][0].beside(results[-1][1]))
    ours, theirs = results[-1]
    floors.at_least("a million people, speed-up", theirs.run.seconds / ours.run.seconds, MILLION_SPEED_UP)
    floors.at_least("a million people, F1", ours.f1, MILLION_F1)
    floors.at_most("a million people, GB", ours.run.gigabytes, MILLION_GIGABYTES)
    before, after = results[-2][0].run, results[-1][0].run
    print(
        f"\nThe last tenfold step takes Katmatch {after.seconds / before.seconds:.1f}× the time "
        f"and {after.gigabytes / before.gigabytes:.1f}× the memory."
    )
    series = [[vars(result.run) for result in tool] for tool in zip(*results, strict=True)]
    timed(sys.executable, "-m", "benchmarks.speed.plot", PLOT, json.dumps(SIZES), *map(json.dumps, series))


def shapes(work: Path, _: int, floors: Floors) -> None:
    table("100,000 synthetic records of other shapes", "Shape", "Katmatch", "F1")
    for name, shape in SHAPES.items():
        result = katmatch(invented(work, 100_000, shape), work, 0)
        row(name, result.run, f"{result.f1:.1f}")


def tenfold(work: Path, _: int, floors: Floors) -> None:
    table("Ten times as much", "Of", "From", "Katmatch", "To", "Katmatch", "Time", "Memory")
    for what, (rows, shape, size) in _TENFOLD.items():
        small, large = (katmatch(invented(work, rows or n, shape.format(n)), work, 0).run for n in (size, 10 * size))
        time, memory = large.seconds / small.seconds, large.gigabytes / small.gigabytes
        floors.at_most(f"ten times the {what}, time", time, 13)
        floors.at_most(f"ten times the {what}, memory", memory, 10)
        floors.at_most(f"{what}, GB", large.gigabytes, 1 if what == "columns" else float("inf"))
        row(what, f"{size:,}", small, f"{10 * size:,}", large, f"{time:.1f}×", f"{memory:.1f}×")
