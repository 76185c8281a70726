"""Single steps on dblp-acm, against dedupe and Magellan."""

import json
import sys
from pathlib import Path

from benchmarks.report import row
from benchmarks.sets import DATA
from benchmarks.speed.peers import peer
from benchmarks.speed.timing import KATMATCH, table, timed, typical

_SET = DATA / "dblp-acm"
_OWN = (sys.executable, "-m", "benchmarks.speed.own_steps")


def first_pair(_: Path, repeats: int, __: object) -> None:
    table("Files to the first pair to label", "Katmatch", "dedupe", "Speed-up", "Less memory")
    ours = typical([timed(*_OWN, "first-pair", _SET) for _ in range(repeats)])
    theirs = timed(*peer("dedupe", "dedupe_first_pair"), _SET)
    row(ours, theirs, f"{theirs.seconds / ours.seconds:.0f}×", f"{theirs.gigabytes / ours.gigabytes:.0f}×")


def measures(*_: object) -> None:
    table("Magellan's measures, in pairs a second", "Measures", "Katmatch", "Magellan", "Speed-up")
    theirs = json.loads(timed(*peer("magellan", "magellan_measures"), _SET).output.splitlines()[-1])
    rate = float(timed(*_OWN, "measures", _SET, *theirs["features"]).output)
    row(len(theirs["features"]), f"{rate:,.0f}", f"{theirs['rate']:,.0f}", f"{rate / theirs['rate']:.0f}×")


def start_up(_: Path, repeats: int, __: object) -> None:
    table("Start-up", "Command", "Seconds")
    for arguments in (("--help",), ("inspect", _SET / "left.csv")):
        row(arguments[0], f"{typical([timed(*KATMATCH, *arguments) for _ in range(repeats)]).seconds:.2f}")
