"""The process behind a background job: `python -m ui.workflow.worker PROJECT_FOLDER JOB_ID`."""

import gc
import os
import pkgutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import OUT_OF_MEMORY, KatmatchError, is_out_of_memory
from store import jobs
from store.project import Project
from ui import process

TASKS = {
    "prepare": "ui.workflow.data.preparation:prepare_project",
    "hif": "ui.workflow.data.hif:train_project",
    "kaer": "ui.workflow.compare.tasks:run",
}
"""Each is called with the project, a `Progress` and the job's arguments."""


@dataclass(frozen=True)
class Progress:
    project: Project
    job: int

    def __call__(self, share: float, message: str) -> None:
        self._update(progress=min(share, 1), message=message)

    def show(self, **details: Any) -> None:
        self._update(details=details)

    def _update(self, **fields: Any) -> None:
        if not jobs.update_job(self.project, self.job, **fields):
            sys.exit()  # Cancelled.


def run(project: Project, id: int) -> None:
    job = jobs.find_job(project, id)
    if job is None or job.pid not in (os.getpid(), os.getppid()):  # The server died before it recorded this job.
        return
    if job.kind == "prepare":
        process.reuse_memory()
    try:
        pkgutil.resolve_name(TASKS[job.kind])(project, Progress(project, id), **job.arguments)
    except KatmatchError as error:
        jobs.update_job(project, id, status="failed", message=str(error))
    except Exception as error:
        message = OUT_OF_MEMORY if is_out_of_memory(error) else f"It failed unexpectedly ({type(error).__name__})."
        jobs.update_job(project, id, status="failed", message=message)
        raise
    else:
        jobs.update_job(project, id, status="done", progress=1, message="Done.")


if __name__ == "__main__":
    process.tune()
    run(Project(Path(sys.argv[1])), int(sys.argv[2]))
    gc.freeze()  # Spares a last collection at exit.
