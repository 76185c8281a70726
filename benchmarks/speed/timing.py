"""Times whole processes. This one stays small, since a child's peak memory starts from its parent's."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks import report

ROOT = Path(__file__).parents[2]
KATMATCH = (sys.executable, "-m", "ui")


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    gigabytes: float
    output: str = ""
    errors: str = ""

    def __add__(self, then: "Run") -> "Run":
        return Run(
            self.seconds + then.seconds, self.cpu_seconds + then.cpu_seconds, max(self.gigabytes, then.gigabytes)
        )

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def timed(*command: object) -> Run:
    """Every tool may keep its compiled bytecode, as it would once installed."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, cwd=ROOT, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{errors.read()[-3000:]}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Run(seconds, usage.ru_utime + usage.ru_stime, peak / 1e9, output.read(), errors.read())


def typical(runs: list[Run]) -> Run:
    """The median time, and the highest peak."""
    seconds, cpu_seconds = median(run.seconds for run in runs), median(run.cpu_seconds for run in runs)
    return Run(seconds, cpu_seconds, max(run.gigabytes for run in runs))


def table(title: str, *headers: str) -> None:
    print(f"\n## {title}")
    report.table(*headers)
