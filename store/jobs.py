"""The status of background jobs, so that it outlives a page refresh and a crash."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import psutil

from engine.errors import KatmatchError
from store.project import Project, append

Status = Literal["running", "done", "failed", "cancelled"]


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    arguments: dict[str, Any]
    status: Status
    progress: float
    message: str
    details: dict[str, Any]
    """What the job has to show while it runs, such as a loss curve."""
    pid: int
    started: float
    """The process's start time, since its pid alone may be reused."""
    author: str
    at: str

    @property
    def process(self) -> psutil.Process | None:
        try:
            process = psutil.Process(self.pid)
            alive = abs(process.create_time() - self.started) < 2 and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return None
        return process if alive else None


def add_job(project: Project, author: str, kind: str, arguments: dict[str, Any], launch: Callable[[int], int]) -> None:
    """`launch` starts the process for a job's id and returns its pid. Nothing starts while one of the kind runs."""
    with project.writing() as db:
        running = db.query("SELECT * FROM jobs WHERE kind = ? AND status = 'running'", [kind])
        if any(_job(row).process for row in running):
            return
        id = db.execute("SELECT coalesce(max(id), 0) + 1 FROM jobs").fetchone()[0]
        pid = launch(id)
        state = {"status": "running", "progress": 0, "message": "Starting", "details": "{}"}
        started = psutil.Process(pid).create_time()
        append(db, "jobs", author, id=id, kind=kind, arguments=json.dumps(arguments), pid=pid, started=started, **state)


def update_job(project: Project, id: int, **fields: Any) -> bool:
    """Changes a job that is still running, and says whether it was."""
    values = [json.dumps(value) if name == "details" else value for name, value in fields.items()]
    with project.writing() as db:
        changes = ", ".join(f"{name} = ?" for name in fields)
        return bool(
            db.execute(f"UPDATE jobs SET {changes} WHERE id = ? AND status = 'running'", [*values, id]).rowcount
        )


def find_job(project: Project, id: int) -> Job | None:
    with project.writing() as db:  # Waits for the transaction that launched this job.
        return next(map(_job, db.query("SELECT * FROM jobs WHERE id = ?", [id])), None)


def latest_job(project: Project, kind: str) -> Job | None:
    """A job whose process has died shows as failed."""
    with project.reading() as db:
        job = next(map(_job, db.query("SELECT * FROM jobs WHERE kind = ? ORDER BY id DESC LIMIT 1", [kind])), None)
    if job and job.status == "running" and not job.process:
        message = "It stopped before it finished: in a restart, or for lack of memory or disk space."
        try:
            died = update_job(project, job.id, status="failed", message=message)
        except KatmatchError as error:  # A full disk, which kept the job from saying so too.
            died, message = True, str(error)
        return replace(job, status="failed", message=message) if died else latest_job(project, kind)
    return job


def running_jobs(project: Project) -> list[Job]:
    with project.reading() as db:
        return [job for job in map(_job, db.query("SELECT * FROM jobs WHERE status = 'running'")) if job.process]


def _job(row: dict[str, Any]) -> Job:
    return Job(**row | {name: json.loads(row[name]) for name in ("arguments", "details")})
