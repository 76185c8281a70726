import os
import shutil
import sqlite3
import time
from datetime import UTC, datetime

import pytest

from engine.data.answers import Labelled
from engine.errors import KatmatchError
from store import home as homes
from store import jobs, labels, sweeping, versions
from store.project import Project, append
from tests.conftest import ANALYST, EXPERT, finished
from ui.workflow.data import uploads
from ui.workflow.data.preparation import preparing_job
from ui.workflow.label import answers, batches
from ui.workflow.label.book import label_book
from ui.workflow.projects import lifecycle
from ui.workflow.workspace import open_workspace


@pytest.mark.parametrize("table", ["labels", "actions", "versions", "heads"])
def test_events_are_append_only(workspace, table):
    for statement in (f"DELETE FROM {table}", f"UPDATE {table} SET author = 'x'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"), workspace.project.writing() as db:
            db.execute(statement)


def test_an_action_is_saved_whole_or_not_at_all():
    project = homes.create_project("Half")
    given = [Labelled("1", "2", {}, {}, one, "train", "Ann", True, datetime.now(UTC)) for one in ("match", "maybe")]
    with pytest.raises(sqlite3.IntegrityError):
        labels.add_labels(project, "Ann", "batch", given)
    assert labels.label_events(project) == []


def test_the_first_schemas_labels_keep_their_withdrawals_and_gain_roles(home):
    project = Project(home / "old")
    project.folder.mkdir(parents=True)
    project.create_database(1)
    label = {
        "purpose": "train",
        "answer": "match",
        "left_id": "1",
        "right_id": "2",
        "left_record": "{}",
        "right_record": "{}",
    }
    with project.writing() as db:
        for action, author in ((1, "Al"), (2, "Eve"), (2, "Eve"), (3, "Eve")):
            append(db, "labels", author, action=action, settles=action == 3, **label)
        append(db, "withdrawals", "Eve", action=2)
    project = homes.open_project("old")
    assert [(one.place, one.expert) for one in labels.label_events(project)] == [
        ("label", False),
        *[("batch", True)] * 2,
        ("label", True),
    ]
    assert labels.set_aside(project)[0] == {2}
    labels.set_withdrawn(project, "Eve", 2, False)
    assert (labels.set_aside(project)[0], labels.add_labels(project, "Al", "spot", [])) == (set(), 4)


def test_a_newer_or_foreign_database_is_refused_untouched(home):
    project = homes.create_project("From the future")
    with project.writing() as db:
        db["_sqlite_migrations"].insert({"migration_set": "katmatch", "name": "m999", "applied_at": "2099"})
    (home / "other").mkdir()
    (home / "other" / "project.db").touch()
    before = {file: file.read_bytes() for file in home.glob("*/*")}
    for key, message in ((project.key, "newer Katmatch"), ("other", "no Katmatch project"), ("../home", "not exist")):
        with pytest.raises(KatmatchError, match=message):
            homes.open_project(key)
    sweeping.sweep()
    assert {file: file.read_bytes() for file in home.glob("*/*")} == before


def test_a_job_whose_pid_was_reused_shows_as_failed():
    project = homes.create_project("Restarted")
    jobs.add_job(project, "Ann", "prepare", {}, lambda id: os.getpid())
    assert jobs.latest_job(project, "prepare").status == "running"
    jobs.update_job(project, 1, started=1.0)
    assert jobs.running_jobs(project) == []
    assert jobs.latest_job(project, "prepare").status == "failed"


def test_leftovers_are_swept_once_they_are_old(workspace, home):
    project = workspace.project
    unused = project.folder / "tables" / uploads.keep_file(project, "wrong.csv", b"a,b\n1,2\n").file
    leftovers = [
        unused,
        project.folder / "cache" / ".0123.partial",
        project.subfolder("models") / "hif-0123456789ab.safetensors",
        project.subfolder("models") / "kaer-0123" / "kaer.json",
        home / homes.NEW.format("half-made") / "project.db",
    ]
    own = home / ".new-notes"
    for path in (*leftovers, own):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    everything = set(home.rglob("*"))
    sweeping.sweep()
    assert set(home.rglob("*")) == everything
    for path in everything:
        os.utime(path, (time.time() - 2 * sweeping.DAY,) * 2)
    sweeping.sweep()
    assert {path for path in everything if not path.exists()} == {*leftovers, *(one.parent for one in leftovers[3:])}


def test_unreadable_uploads_and_label_files_are_not_kept(workspace):
    project, before = workspace.project, set(workspace.project.folder.glob("tables/*"))
    with pytest.raises(KatmatchError, match="is empty"):
        uploads.use_table(project, 0, uploads.keep_file(project, "empty.csv", b"\n"))
    batches.import_labels(workspace, EXPERT, "l.csv", batches.export_labels(workspace).write_csv().encode())
    table = project.folder / "tables" / workspace.setup.uploads[0].file
    with pytest.raises(KatmatchError, match="no column"):  # The table itself, dropped in the wrong box.
        batches.import_labels(workspace, EXPERT, "shop.csv", table.read_bytes())
    assert set(project.folder.glob("tables/*")) == before


def test_a_deleted_cache_is_made_again(workspace):
    project, rules = workspace.project, versions.head(workspace.project).rule_set
    shutil.rmtree(project.folder / "cache")
    answers.answer(workspace, EXPERT, answers.pair_to_label(workspace, EXPERT), "match")
    preparing_job(project, ANALYST, workspace.setup)
    assert finished(project, "prepare").status == "done"
    moved = shutil.copytree(project.folder, project.folder.with_name("not-in-memory"))
    again = open_workspace(homes.open_project(moved.name))
    assert (again.digest, len(label_book(again).training), again.suits(rules)) == (workspace.digest, 61, True)


def test_only_an_expert_deletes_and_nothing_stays(workspace, home):
    with pytest.raises(KatmatchError, match="Only an expert"):
        lifecycle.delete_project(workspace.project, ANALYST)
    lifecycle.delete_project(workspace.project, EXPERT)
    with pytest.raises(KatmatchError, match="deleted"):
        answers.pair_to_label(workspace, EXPERT)
    assert list(home.iterdir()) == []
