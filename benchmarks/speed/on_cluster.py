"""`katmatch apply --scheduler` on workers with little memory, against the same rules on one machine."""

import logging
import sys
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import psutil

from benchmarks.report import row
from benchmarks.speed.jobs import f1_of, invented, learn
from benchmarks.speed.timing import KATMATCH, table, timed

WORKERS, MEMORY = 2, "1GB"
_SAME = "import sys, polars as p; a, b = map(p.read_parquet, sys.argv[1:]); print(len(a), a.equals(b))"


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
    rules, folder = work / "rules.json", invented(work, rows, "people --parquet")
    learn(invented(work, 100_000), rules)
    apply = (*KATMATCH, "apply", rules, folder / "left", folder / "right", "--draft", "--out")
    local = timed(*apply, work / "local.parquet")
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
                        disk.append(sum(file.stat().st_size for file in work.glob(".katmatch-*/*/*.arrow")))

        threading.Thread(target=watch, daemon=True).start()
        spread = timed(*apply, work / "cluster.parquet", "--scheduler", cluster.scheduler_address)
        done.set()
    matches, same = timed(sys.executable, "-c", _SAME, work / "local.parquet", work / "cluster.parquet").output.split()
    table(f"Applying rules to {rows:,} people", "Where", "Seconds", "Peak memory", "Peak scratch disk")
    row("One process", f"{local.seconds:.0f}", f"{local.gigabytes:.2f} GB", "none")
    memory = f"{max(peaks.values()) / 1e9:.2f} GB a worker, {spread.gigabytes:.2f} GB the client"
    row(f"{WORKERS} workers capped at {MEMORY}", f"{spread.seconds:.0f}", memory, f"{max(disk) / 1e9:.1f} GB")
    print(f"\n{int(matches):,} matches. Equal row for row: {same}. Workers restarted: {len(peaks) - WORKERS}.")
    print(f"F1 of these rules, learned on 100,000: {f1_of(work / 'cluster.parquet', folder):.1f}.")
