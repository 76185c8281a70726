"""Long work runs in its own process, with its status in the project's database."""

import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from store import jobs
from store.jobs import Job
from store.project import Project
from ui.workflow.users import User


def start_job(project: Project, user: User, kind: str, **arguments: Any) -> None:
    """`kind` is a key of `worker.TASKS`, and the arguments must be JSON."""

    def launch(id: int) -> int:
        command = [sys.executable, "-m", "ui.workflow.worker", str(project.folder), str(id)]
        # Started beside the package, so that no `ui` or `engine` in the user's own folder is taken for ours.
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd=Path(__file__).parents[2])
        threading.Thread(target=process.wait, daemon=True).start()
        return process.pid

    jobs.add_job(project, user.name, kind, arguments, launch)


def cancel_job(project: Project, job: Job) -> None:
    if jobs.update_job(project, job.id, status="cancelled", message="Cancelled.") and (process := job.process):
        with suppress(psutil.NoSuchProcess):
            process.kill()
            process.wait(10)
