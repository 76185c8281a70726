"""Making and deleting projects, and the samples."""

from dataclasses import dataclass
from importlib.resources import files

from store import home, jobs, versions
from store.project import Project
from ui.workflow import data
from ui.workflow.jobs import cancel_job
from ui.workflow.preparing import start_preparing
from ui.workflow.users import User


@dataclass(frozen=True)
class Sample:
    folder: str
    name: str
    about: str
    files: dict[data.Side, str]


SAMPLES = (
    Sample(
        "products",
        "Product catalogues",
        "Link a shop's catalogue to a supplier's. Codes are spelled in many ways, and sibling models look alike.",
        {"left": "shop.csv", "right": "supplier.csv"},
    ),
    Sample(
        "people",
        "Customer list",
        "Find the people who are in one list twice, despite typos, gaps and relatives at one address.",
        {"left": "customers.csv"},
    ),
)


def load_sample(user: User, sample: Sample) -> Project:
    project = home.create_project(sample.name)
    for side, name in sample.files.items():
        content = (files("assets") / "samples" / sample.folder / f"{side}.csv").read_bytes()
        data.use_table(project, side, data.keep_file(project, name, content))
    setup = data.current_setup(project)
    assert setup
    start_preparing(project, user, setup)
    return project


def delete_project(project: Project, user: User) -> None:
    user.require_expert("delete a project")
    for job in jobs.running_jobs(project):
        cancel_job(project, job)
    home.delete_project(project)


def about(project: Project) -> str:
    """One line on how far a project has come."""
    names = [upload.name for side in data.SIDES if (upload := data.stored_upload(project, side))]
    head = versions.head(project)
    state = f"{head.rule_set.status} rules, {head.at:%Y-%m-%d}" if head else "no rules yet"
    return f"{' and '.join(names) or 'No tables yet'} · {state}"
