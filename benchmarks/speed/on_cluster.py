"""`katmatch apply --scheduler` on workers with little memory, against the same rules on one machine."""

import hashlib
import logging
import re
import sys
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import psutil

from benchmarks.report import row
from benchmarks.speed.jobs import SHAPES, invented, learn
from benchmarks.speed.timing import KATMATCH, Run, table, timed

WORKERS, MEMORY = 2, "1GB"
_SHAPES = {"people": 1, "people, one table": 5, "products": 5}
"""Each with what the number of records is divided by."""


def loopback_cluster(workers: int, memory: str) -> Any:
    """Worker processes of one thread each, which Dask restarts if they pass `memory`."""
    from distributed import LocalCluster

    return LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=memory,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its health page, which is always served.
        silence_logs=logging.ERROR,
        env={"POLARS_MAX_THREADS": "1"},
    )


def on_cluster(work: Path, rows: int) -> None:
    headers = (
        "Shape",
        "Records",
        "Candidates",
        "One process",
        f"{WORKERS} workers of {MEMORY}",
        "A worker",
        "Scratch disk",
        "Equal",
    )
    table("Applying rules that were learned on a fifth as many records", *headers)
    if [name for name, fewer in _SHAPES.items() if not _compared(work, rows // fewer, name)]:
        sys.exit("The cluster's results differ from the local ones, or a worker ran out of memory.")


def _compared(work: Path, rows: int, name: str) -> bool:
    rules, folder = work / "rules.json", invented(work, rows, f"{SHAPES[name]} --parquet")
    learn(invented(work, rows // 5, SHAPES[name]), rules)
    tables = [path for side in ("left", "right") if (path := folder / side).exists()]

    def apply(where: str, *options: str) -> tuple[Run, list[bytes]]:
        matches, clusters = work / f"{where}-matches.csv", work / f"{where}-clusters.csv"
        run = timed(*KATMATCH, "apply", rules, *tables, "--draft", "--out", matches, "--clusters", clusters, *options)
        return run, [_digest(matches), _digest(clusters), run.errors.replace(str(matches), "").encode()]

    local, expected = apply("local")
    peaks, disk, done = dict[int, int](), [0], threading.Event()
    with loopback_cluster(WORKERS, MEMORY) as cluster:

        def watch() -> None:
            for turn in count():
                if done.wait(0.1):
                    return
                with suppress(psutil.Error, OSError):
                    for pid in (nanny.pid for nanny in cluster.workers.values() if nanny.pid):
                        peaks[pid] = max(peaks.get(pid, 0), psutil.Process(pid).memory_info().rss)
                    if turn % 20 == 0:
                        disk.append(sum(file.stat().st_size for file in work.glob(".katmatch-*/*")))

        threading.Thread(target=watch, daemon=True).start()
        spread, found = apply("cluster", "--scheduler", cluster.scheduler_address)
        done.set()
    sizes = (f"{max(peaks.values()) / 1e9:.2f} GB", f"{max(disk) / 1e9:.1f} GB")
    candidates = re.findall(r"([\d,]+) candidate pairs", local.errors)[0]
    row(name, f"{rows:,}", candidates, local, spread, *sizes, found == expected)
    return found == expected and len(peaks) == WORKERS


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
