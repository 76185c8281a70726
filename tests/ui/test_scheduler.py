"""`katmatch apply --scheduler` on a real cluster of several processes, on loopback."""

import os
import subprocess
import sys
import threading
import time

import numpy as np
import polars as pl
import psutil
import pytest

from benchmarks.synthetic import generate
from engine.errors import KatmatchError
from tests.browser.driver import free_port
from tests.conftest import ROOT, SAMPLES, katmatch

pytest.importorskip("distributed")
from engine.distributed import workers
from engine.distributed.shelf import Shelved


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """Folders of Parquet files, with the rules and the local run's matches."""
    folder, sample = tmp_path_factory.mktemp("job"), SAMPLES / "products"
    data = generate("products", 6000)
    for side, frame in (("left", data.left), ("right", data.right)):
        (folder / side).mkdir()
        for number, piece in enumerate(frame.iter_slices(1000)):
            piece.write_parquet(folder / side / f"{number}.parquet")
    tables = sample / "left.csv", sample / "right.csv"
    katmatch("learn", *tables, "--simulate", sample / "matches.csv", "--out", folder / "rules.json")
    arguments = ["apply", folder / "rules.json", folder / "left", folder / "right", "--draft"]
    assert katmatch(*arguments, "--out", folder / "local.parquet").returncode == 0
    return arguments, pl.read_parquet(folder / "local.parquet")


def test_the_matches_equal_the_local_ones_though_a_worker_is_killed_midway(cluster, job, tmp_path):
    arguments, local = job
    options = ["--out", tmp_path / "matches.parquet", "--scheduler", cluster.scheduler_address, "--part-rows", 2000]
    command = [sys.executable, "-m", "ui", *map(str, arguments + options)]
    before = cluster.scheduler.n_tasks
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and cluster.scheduler.n_tasks < before + 30:
            time.sleep(0.01)
        assert run.poll() is None, run.stderr.read()
        psutil.Process(next(iter(cluster.workers.values())).pid).kill()
        said = run.communicate(timeout=120)[1]
    assert run.returncode == 0, said
    assert len(local) > 1000 and pl.read_parquet(tmp_path / "matches.parquet").equals(local)
    assert [path.name for path in tmp_path.iterdir()] == ["matches.parquet"]


def test_every_option_gives_the_local_files_and_messages(cluster, tmp_path):
    sample, rules = SAMPLES / "people", tmp_path / "rules.json"
    katmatch("learn", sample / "left.csv", "--simulate", sample / "matches.csv", "--out", rules)
    pl.read_csv(sample / "matches.csv").head(5).with_columns(label=0).write_csv(tmp_path / "labels.csv")
    apply = "apply", rules, sample / "left.csv", "--draft"
    katmatch(*apply, "--out", tmp_path / "first.csv", "--clusters", tmp_path / "previous.csv")
    options = ["--explain", "--strict", "--labels", tmp_path / "labels.csv", "--previous", tmp_path / "previous.csv"]
    options += [
        word for name in ("out", "review", "clusters", "changes", "merged") for word in (f"--{name}", f"{name}.csv")
    ]

    def run(folder, *more):
        folder.mkdir()
        done = katmatch(*apply, *options, *more, cwd=folder)
        assert done.returncode == 0, done.stderr
        return done.stdout, done.stderr, {path.name: path.read_bytes() for path in folder.iterdir()}

    local = run(tmp_path / "local")
    assert run(tmp_path / "cluster", "--scheduler", cluster.scheduler_address, "--part-rows", 300) == local
    assert b"split" in local[2]["changes.csv"]


def test_a_worker_with_other_versions_is_refused(cluster):
    with (
        pytest.raises(KatmatchError, match="Install the same"),
        workers.connected(cluster.scheduler_address) as running,
    ):
        running.require_same(lambda: f"process {os.getpid()}")


def test_a_worker_that_cannot_see_the_shared_folder_gives_a_message(cluster, tmp_path):
    with pytest.raises(KatmatchError, match="same path"), workers.connected(cluster.scheduler_address) as running:
        list(running.each(Shelved(tmp_path / "elsewhere.arrow", (1,), 1).__getitem__, [(np.arange(1),)]))


def test_a_mistake_in_a_table_gives_one_message(cluster, job, tmp_path):
    arguments, _ = job
    pl.DataFrame({"id": ["a", "b"], "colour": ["red", "blue"]}).write_parquet(tmp_path / "other.parquet")
    swapped = [*arguments[:2], tmp_path / "other.parquet", *arguments[3:]]
    result = katmatch(*swapped, "--out", tmp_path / "out.csv", "--scheduler", cluster.scheduler_address)
    assert result.returncode == 2 and "other.parquet has no column “name”" in result.stderr
    assert "Traceback" not in result.stderr and not (tmp_path / "out.csv").exists()


@pytest.fixture
def fragile():
    """A scheduler and a worker, each in a process that nothing restarts."""
    address, quiet = f"tcp://127.0.0.1:{free_port()}", {"stderr": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    dask = [sys.executable, "-m", "dask"]
    processes = {
        "scheduler": subprocess.Popen([*dask, "scheduler", "--port", address.split(":")[-1], *local], **quiet),
        "worker": subprocess.Popen([*dask, "worker", address, "--no-nanny", "--nthreads", "1", *local], **quiet),
    }
    yield address, processes
    for process in processes.values():
        process.kill()
        process.wait()


@pytest.mark.parametrize(("lost", "message"), [("scheduler", "was lost"), ("worker", "has no workers")])
def test_losing_the_scheduler_or_every_worker_ends_with_a_message(fragile, monkeypatch, lost, message):
    address, processes = fragile
    with pytest.raises(KatmatchError, match=message), workers.connected(address) as running:
        assert list(running.each(abs, [(-1,), (-2,)])) == [1, 2]
        monkeypatch.setattr(workers, "_PATIENCE", 1)
        threading.Timer(0.3, processes[lost].kill).start()
        list(running.each(time.sleep, [(60,)]))
