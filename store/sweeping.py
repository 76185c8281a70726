"""Removes what crashes leave behind, and the files that nothing needs any more."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from sqlite_utils import Database

from engine.errors import KatmatchError
from store import home, jobs
from store.project import Project

HOUR, DAY = 3600, 24 * 3600

_MENTIONS = """
    SELECT 1 FROM settings WHERE instr(value, :name) UNION ALL SELECT 1 FROM versions WHERE instr(document, :name)"""


def keep_sweeping() -> None:
    while True:
        sweep()
        time.sleep(HOUR)


def sweep() -> None:
    """Age protects what is being written, and an upload that waits for its owner's choice."""
    for pattern, age in ((home.DELETED, 0), (home.NEW, HOUR)):
        for folder in home.home().glob(pattern.format("*")):
            _remove(folder, age)
    for key in home.project_keys():
        with suppress(KatmatchError, OSError):
            _sweep_project(home.open_project(key))


def _sweep_project(project: Project) -> None:
    if jobs.running_jobs(project):
        return
    for name in ("tables", "models", "cache"):
        for unfinished in list((project.folder / name).rglob(".*")):
            _remove(unfinished, HOUR)
    with project.reading() as db:
        spare = spare_files(project, db)
    for path in spare:
        _remove(path, DAY)


def spare_files(project: Project, db: Database) -> list[Path]:
    """The uploads and models that no setting and no version of the rules names."""
    paths = [path for kind in ("tables/[!.]*", "models/hif-*", "models/kaer-*") for path in project.folder.glob(kind)]
    return [path for path in paths if not db.execute(_MENTIONS, {"name": path.name}).fetchone()]


def _remove(path: Path, age: float) -> None:
    with suppress(OSError):
        if time.time() - path.stat().st_mtime < age:
            return
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
