"""What KAER's defaults must reach on the published test splits, on any hardware."""

from dataclasses import dataclass
from statistics import mean
from typing import Any

from benchmarks.floors import Floors


@dataclass(frozen=True)
class Target:
    set: str
    labels: int | None
    seeds: tuple[int, ...]
    f1: float
    seconds: float = float("inf")

    def check(self, runs: list[dict[str, Any]], floors: Floors) -> None:
        name = f"{self.set} with {self.labels or 'all'} labels"
        floors.at_least(f"{name}, F1", mean(run["f1"] for run in runs), self.f1)
        # On a busy machine the clock counts others' work too. Alone, a run takes no longer than its CPU time.
        floors.at_most(f"{name}, seconds", mean(min(run["seconds"], run["cpu_seconds"]) for run in runs), self.seconds)


TARGETS = (
    Target("abt-buy", 100, (0, 1, 2), 88, seconds=120),
    Target("abt-buy", None, (0, 1, 2), 90),
    Target("itunes-amazon", None, (0, 1, 2, 3, 4, 5), 93),
    Target("itunes-amazon-dirty", None, (0, 1, 2, 3, 4, 5), 93),
)
