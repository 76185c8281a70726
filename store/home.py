"""The folder that holds every project."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from engine.errors import KatmatchError
from store.project import DATABASE, Project, disk_problem

LONGEST_NAME = 100
NEW, DELETED = ".katmatch-new-{}", ".katmatch-deleted-{}"


def home() -> Path:
    return Path(os.environ.get("KATMATCH_HOME") or platformdirs.user_data_dir("katmatch", appauthor=False)).absolute()


def project_keys() -> list[str]:
    """The most recently changed first."""
    changed = {}
    for file in home().glob(f"[!.]*/{DATABASE}"):
        with suppress(FileNotFoundError):  # Deleted this moment.
            changed[file.parent.name] = file.stat().st_mtime
    return sorted(changed, key=changed.__getitem__, reverse=True)


def open_project(key: str) -> Project:
    if not re.fullmatch(r"[a-z0-9-]{1,80}", key) or not (home() / key / DATABASE).is_file():
        raise KatmatchError("That project does not exist. It may have been deleted; choose one on the Projects page.")
    project = Project(home() / key)
    project.migrate()
    return project


def create_project(name: str) -> Project:
    key = new_key(name := _tidy(name))
    with building(key) as project:
        project.create_database()
        project.save_settings(name=name)
    return open_project(key)


def rename_project(project: Project, name: str) -> None:
    """Its key stays, so links to it go on working."""
    project.save_settings(name=_tidy(name))


def _tidy(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise KatmatchError(f"Give the project a name of at most {LONGEST_NAME} characters.")
    return name


def new_key(name: str) -> str:
    return "-".join([*re.findall(r"[a-z0-9]+", name.lower()[:40]), secrets.token_hex(3)])


@contextmanager
def building(key: str) -> Iterator[Project]:
    """A hidden, private folder that becomes the project `key` only if the block ends well."""
    folder = home() / NEW.format(key)
    try:
        folder.mkdir(mode=0o700, parents=True)
        yield Project(folder)
        folder.rename(home() / key)
    except OSError as error:
        raise KatmatchError(f"Could not make a project in {home()}: {disk_problem(error)}.") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def delete_project(project: Project) -> None:
    """It goes whole, by a rename. Whatever of its files is left after that is swept up later."""
    try:
        hidden = project.folder.rename(project.folder.with_name(DELETED.format(project.key)))
    except OSError as error:
        raise KatmatchError(f"Could not delete project {project.key}: {error.strerror}.") from error
    shutil.rmtree(hidden, ignore_errors=True)
