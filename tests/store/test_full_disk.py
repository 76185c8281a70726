"""A small file system of our own, in a private mount namespace, is filled to its last byte."""

import contextlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from engine.errors import KatmatchError
from store import archive
from store import home as homes
from tests.conftest import EXPERT, ROOT, finished
from ui.workflow.data import uploads
from ui.workflow.jobs import start_job
from ui.workflow.label import answers
from ui.workflow.label.book import label_book
from ui.workflow.projects import lifecycle
from ui.workflow.rules import approvals, drafts
from ui.workflow.workspace import open_workspace


def test_a_full_disk_gives_a_clear_error_and_loses_nothing(workspace, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=32m tmpfs "$0" && exec "$@"', disk]
    if not shutil.which("unshare") or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("This system gives no private mounts.")
    environment = os.environ | {"KATMATCH_HOME": str(disk), "PYTHONPATH": str(ROOT)}
    subprocess.run([*mounted, sys.executable, __file__, workspace.project.folder], env=environment, check=True)


def work_on_a_full_disk(original):
    project = homes.open_project(shutil.copytree(original, homes.home() / original.name).name)
    workspace, desk, content = open_workspace(project), drafts.Desk(project, EXPERT), archive.write_archive(project)
    desk.open()
    pair = answers.pair_to_label(workspace, EXPERT)
    start_job(project, EXPERT, "prepare", key=workspace.setup.key)
    with contextlib.suppress(OSError), (filler := homes.home() / "filler").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))
    actions = [
        lambda: answers.answer(workspace, EXPERT, pair, "match"),
        lambda: approvals.approve_set(desk, workspace, ""),
        lambda: uploads.keep_file(project, "new.csv", b"a,b\n1,2\n"),
        lambda: homes.create_project("Another"),
        lambda: lifecycle.import_project(EXPERT, "p.zip", content),
    ]
    for action in actions:
        with pytest.raises(KatmatchError, match=r"disk is (too )?full"):
            action()
    job = finished(project, "prepare")
    assert job.status == "failed" and "disk is full" in job.message
    assert len(label_book(workspace).training) == 60
    assert archive.write_archive(project)
    assert not list(homes.home().rglob(".*"))

    filler.unlink()
    for action in actions:
        action()
    assert len(label_book(workspace).training) == 61


if __name__ == "__main__":
    work_on_a_full_disk(Path(sys.argv[1]))
