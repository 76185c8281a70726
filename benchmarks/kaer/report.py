"""Results as a table: python -m benchmarks.kaer.report RESULTS.jsonl"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from engine.data.arrays import Floats
from engine.kaer.significance import paired_t_test

_NAME = ("set", "split", "labels", "warm_start", "marks", "variant")


def report(results: list[dict[str, Any]]) -> str:
    """`p` is the paper's paired t-test against the plain encoder, on each pair's share of seeds that got it right."""
    rows = defaultdict(list)
    for result in results:
        rows[tuple(result[key] for key in _NAME)].append(result)
    lines = [[*_NAME, "F1", "seeds", "p", "seconds (CPU time)"], ["---"] * (len(_NAME) + 4)]
    for name, runs in rows.items():
        scores, plain = [run["f1"] for run in runs], rows.get((*name[:-1], "plain"))
        p = f"{paired_t_test(_right(runs), _right(plain)):.2f}" if plain and plain is not runs else ""
        clock, cpu = np.mean([(run["seconds"], run["cpu_seconds"]) for run in runs], axis=0)
        seconds = f"{clock:.0f} on {runs[0]['device']} ({cpu:.0f})"
        lines.append([*map(str, name), f"{np.mean(scores):.1f}", " ".join(f"{one:.1f}" for one in scores), p, seconds])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _right(runs: list[dict[str, Any]]) -> Floats:
    return 1 - np.bincount([pair for run in runs for pair in run["wrong"]], minlength=runs[0]["pairs"]) / len(runs)


if __name__ == "__main__":
    print(report([json.loads(line) for name in sys.argv[1:] for line in Path(name).read_text().splitlines()]))
