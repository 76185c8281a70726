"""From files to matches: `katmatch learn` and `katmatch apply`, against Splink."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from benchmarks.report import row
from benchmarks.sets import DATA
from benchmarks.speed.peers import peer
from benchmarks.speed.timing import KATMATCH, ROOT, Run, table, timed, typical

PUBLIC = {"dblp-acm": 2, "dblp-acm-dirty": 2, "abt-buy": 2, "amazon-google": 2, "febrl4": 1, "splink-historical-50k": 1}
"""Each set, with the least speed-up that Katmatch should show."""
SIZES = (10_000, 100_000, 1_000_000)
SHAPES = {
    "people": "people",
    "people, one table": "people --one-table",
    "people, 40 columns": "people --columns 40",
    "products": "products",
    "products, 60 more words each": "products --long-text",
}
PLOT = ROOT / "docs" / "growth.svg"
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


def katmatch(folder: Path, work: Path, seed: int, *options: object) -> Result:
    """One table is scored on its clusters, so it is timed with them."""
    rules, matches, clusters, tables = work / "rules.json", work / "matches.csv", work / "clusters.csv", _tables(folder)
    extra = () if tables[1:] else ("--clusters", clusters)
    run = learn(folder, rules, "--seed", seed, *options)
    run += timed(*KATMATCH, "apply", rules, *tables, "--draft", "--out", matches, *extra)
    return Result(run, f1_of(clusters if extra else matches, folder))


def splink(model: str, folder: Path, work: Path) -> Result:
    """Of its two ways to compare text, each set gets the one with the higher F1."""
    flags = ["--by-rarity"] * (model == "abt-buy")
    run = timed(*peer("splink", "splink_job"), model, folder, work / "splink.csv", *flags)
    return Result(run, f1_of(work / "splink.csv", folder))


def side_by_side(model: str, folder: Path, work: Path, repeats: int) -> tuple[Result, Result]:
    ours, theirs = zip(*((katmatch(folder, work, n), splink(model, folder, work)) for n in range(repeats)), strict=True)
    return Result.over(list(ours)), Result.over(list(theirs))


def invented(work: Path, rows: int, shape: str = "people") -> Path:
    kind, *options = shape.split()
    folder = work / f"{shape.replace(' ', '')}-{rows}"
    if not folder.exists():
        timed(sys.executable, "-m", "benchmarks.synthetic", kind, rows, folder, *options)
    return folder


def public_sets(work: Path, repeats: int) -> None:
    side_by_side("febrl4", DATA / "febrl4", work, 1)  # Warms both tools' files.
    table("Files to matches", "Set", *_HEADERS, "Target")
    for name, target in PUBLIC.items():
        ours, theirs = side_by_side(name, DATA / name, work, repeats)
        row(name, *ours.beside(theirs), f"{target}×")


def growth(work: Path, repeats: int) -> None:
    table("Synthetic people", "Records", *_HEADERS)
    results = []
    for rows in SIZES:
        results.append(side_by_side("people", invented(work, rows), work, repeats))
        row(f"{rows:,}", *results[-1][0].beside(results[-1][1]))
    before, after = results[-2][0].run, results[-1][0].run
    print(
        f"\nThe last tenfold step takes Katmatch {after.seconds / before.seconds:.1f}× the time "
        f"and {after.gigabytes / before.gigabytes:.1f}× the memory."
    )
    series = [[vars(result.run) for result in tool] for tool in zip(*results, strict=True)]
    timed(sys.executable, "-m", "benchmarks.speed.plot", PLOT, json.dumps(SIZES), *map(json.dumps, series))


def deeper(work: Path, _: int) -> None:
    table("A million people with longer rules", "Depth", "Katmatch", "F1")
    result = katmatch(invented(work, SIZES[-1]), work, 0, "--depth", 5)
    row(5, result.run, f"{result.f1:.1f}")


def shapes(work: Path, _: int) -> None:
    table("100,000 synthetic records of other shapes", "Shape", "Katmatch", "F1")
    for name, shape in SHAPES.items():
        result = katmatch(invented(work, 100_000, shape), work, 0)
        row(name, result.run, f"{result.f1:.1f}")
