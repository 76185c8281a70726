"""Fixtures for every test: a private KATMATCH_HOME, the samples, and a project that has been worked on."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import polars as pl
import pytest
from hypothesis import settings

from store import jobs
from store.home import new_key, open_project
from tests.browser.driver import COMMAND
from ui import process
from ui.workflow.label import answers
from ui.workflow.projects import lifecycle
from ui.workflow.rules import drafts
from ui.workflow.users import User
from ui.workflow.workspace import open_workspace

process.tune()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "assets" / "samples"
DATA = Path(os.environ.get("KATMATCH_DATA", ROOT.parent / "shared" / "data"))
EXPERT, ANALYST = User("Expert"), User("Analyst", "analyst")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all the browser tests, which often wait, and so leaves the cores to the other."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("browser" if item.path.parent.name == "browser" else str(item.path)))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("KATMATCH_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


def katmatch(*arguments, cwd=None):
    """Runs the real command in its own process."""
    return subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd)


def true_pairs(folder):
    """Each true match of a set, either way round if it has one table."""
    pairs = set(pl.read_csv(folder / "matches.csv", infer_schema=False).iter_rows())
    return pairs if (folder / "right.csv").exists() else pairs | {(b, a) for a, b in pairs}


def finished(project, kind, seconds=120):
    deadline = time.monotonic() + seconds
    while (job := jobs.latest_job(project, kind)).status == "running" and time.monotonic() < deadline:
        time.sleep(0.05)
    return job


def sample_workspace(number):
    project = lifecycle.load_sample(EXPERT, lifecycle.SAMPLES[number])
    project.save_settings(hif_wanted=False)
    assert finished(project, "prepare").status == "done"
    return open_workspace(project)


def label_truthfully(workspace, user, folder, count):
    truth = true_pairs(folder)
    for _ in range(count):
        pair = answers.pair_to_label(workspace, user)
        answers.answer(
            workspace, user, pair, "match" if workspace.records.id_frame(pair).row(0) in truth else "no_match"
        )


@pytest.fixture(scope="session")
def _worked_on(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KATMATCH_HOME", str(tmp_path_factory.mktemp("template")))
        workspace = sample_workspace(0)
        label_truthfully(workspace, EXPERT, SAMPLES / "products", 60)
        drafts.learn(drafts.Desk(workspace.project, EXPERT), workspace)
    return workspace.project.folder


@pytest.fixture
def workspace(_worked_on, home):
    """A copy of the product sample with 60 labels and learned rules."""
    return open_workspace(open_project(shutil.copytree(_worked_on, home / new_key("Product catalogues")).name))


@pytest.fixture
def desk(workspace):
    desk = drafts.Desk(workspace.project, EXPERT)
    desk.open()
    return desk


@pytest.fixture(scope="module")
def cluster():
    """Two Dask workers, each in its own process. Idle ones would still take time from the later tests."""
    dask = pytest.importorskip("dask")
    from benchmarks.speed.on_cluster import loopback_cluster

    with dask.config.set({"distributed.worker.profile.enabled": False}), loopback_cluster(2, "1GB") as running:
        yield running
