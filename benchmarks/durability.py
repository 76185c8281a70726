"""Kills the real server and its jobs at random moments, while people label and approve.

`python -m benchmarks.durability --kills 100`
"""

import os
import random
import secrets
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import psutil
import typer
from websockets.exceptions import ConnectionClosed

from benchmarks.app_client import Person, finished_job, prepared_sample, running_server
from benchmarks.team import label, stored_labels, true_matches
from store import jobs, versions
from store.project import Project
from ui.workflow.data.preparation import load_prepared
from ui.workflow.label import answers
from ui.workflow.rules import drafts
from ui.workflow.users import User
from ui.workflow.workspace import open_workspace

FIND = "Find possible duplicates"


def survive(project: Project, other: Project, kills: int, seed: int = 0) -> Counter[str]:
    """People work on `project`, the product sample with rules, while `other` runs jobs. Any loss raises."""
    chance, counts, truth = random.Random(seed), Counter[str](), true_matches()
    labels: list[object] = []
    comments: list[object] = []
    while counts["server kills"] + counts["job kills"] < kills:
        with running_server() as (server, port), ThreadPoolExecutor() as pool:
            people = [Person(port, project, name, "label") for name in ("Ann", "Bob")]
            expert = Person(port, project, "Eve", "rules")
            expert.open_tab("Approve")
            job = _start_job(port, other)
            work = [pool.submit(_until_killed, partial(label, person, truth), labels) for person in people]
            work.append(pool.submit(_until_killed, partial(_approve, expert), comments))
            job_killed = pool.submit(_kill_job, other, job, chance.uniform(-0.2, 0.6), chance.uniform(0, 0.3))
            time.sleep(chance.uniform(0.3, 2))
            server.kill()
            counts["server kills"] += 1
            for one in work:
                one.result()
        status = finished_job(other).status
        assert status == "done" or (status == "failed" and job_killed.result()), status
        counts["job kills"] += status == "failed"
        _require_whole(project, other)
        assert set(labels) <= stored_labels(project), "An acknowledged label is lost."
        assert set(comments) <= {one.comment for _, one in versions.approvals(project)}, "An approval is lost."
    with running_server() as (_, port):
        _start_job(port, other)
        assert finished_job(other).status == "done"
    return counts + Counter({"labels acknowledged": len(labels), "approvals acknowledged": len(comments)})


def _until_killed(action: Callable[[], object], acknowledged: list[object]) -> None:
    with suppress(ConnectionClosed):
        while True:
            acknowledged.append(action())


def _approve(expert: Person) -> str:
    expert.click("Approve", typed=(comment := secrets.token_hex(8)))
    return comment


def _start_job(port: int, project: Project) -> jobs.Job:
    """A job that died must say so and run again at a click. After one that ended well, the cache is deleted."""
    before = finished_job(project)
    shutil.rmtree(project.subfolder("cache"))
    with closing(Person(port, project, "Dan", "data")) as person:
        if before.status == "failed":
            assert "did not finish" in person.html
            person.click(FIND)
    job = jobs.latest_job(project, "prepare")
    assert job and job.id != before.id
    return job


def _kill_job(project: Project, job: jobs.Job, progress: float, delay: float) -> bool:
    """Waits for some progress first, or most kills would fall in Python's start-up."""
    while (now := jobs.latest_job(project, "prepare")) and now.status == "running" and now.progress < progress:
        time.sleep(0.02)
    time.sleep(delay)
    with suppress(psutil.NoSuchProcess):
        if process := job.process:
            process.kill()
            return True
    return False


def _require_whole(project: Project, other: Project) -> None:
    for one in (project, other):
        with one.reading() as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    if workspace := open_workspace(other):  # Its cache is absent or whole.
        assert len(load_prepared(other, workspace.setup)[1].pairs)


def _with_rules(project: Project) -> Project:
    workspace, user, truth = open_workspace(project), User("Setup"), true_matches()
    assert workspace
    for _ in range(30):
        pair = answers.pair_to_label(workspace, user)
        same = workspace.records.id_frame(pair).row(0) in truth
        answers.answer(workspace, user, pair, "match" if same else "no_match")
    drafts.learn(drafts.Desk(project, user), workspace)
    return project


def main(kills: int = 100, seed: int = 0) -> None:
    with tempfile.TemporaryDirectory() as os.environ["KATMATCH_HOME"]:
        counts = survive(_with_rules(prepared_sample(0)), prepared_sample(1), kills, seed)
    print(", ".join(f"{count:,} {what}" for what, count in counts.items()) + ". Nothing was lost.")


if __name__ == "__main__":
    typer.run(main)
