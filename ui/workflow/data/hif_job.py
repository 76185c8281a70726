"""When a project's HIF model is trained: once for each setup of its tables, unless the user has switched it off."""

from store import jobs
from store.project import Project
from ui.workflow.data.uploads import Setup
from ui.workflow.jobs import cancel_job, start_job
from ui.workflow.users import User


def hif_wanted(project: Project) -> bool:
    return bool(project.setting("hif_wanted", True))


def hif_job(project: Project, setup: Setup) -> jobs.Job | None:
    """The latest training, if it was for these tables."""
    job = jobs.latest_job(project, "hif")
    return job if job and job.arguments["key"] == setup.key else None


def update_training(project: Project, user: User, setup: Setup | None) -> None:
    """Stops a training that is no longer of use, and starts one that is due. `setup` is that of the prepared tables."""
    key = setup.key if setup and hif_wanted(project) else None
    if (job := jobs.latest_job(project, "hif")) and job.arguments["key"] != key:
        cancel_job(project, job)
    if key and project.setting("hif_model", {}).get("setup") != key:
        start_job(project, user, "hif", key=key)
