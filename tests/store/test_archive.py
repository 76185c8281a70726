import io
import json
import os
import zipfile

import pytest

from engine.errors import KatmatchError
from store import archive, jobs, labels
from store import home as homes
from tests.conftest import ANALYST, EXPERT
from ui.workflow.compare.choices import choices
from ui.workflow.data import uploads
from ui.workflow.label import answers
from ui.workflow.projects import lifecycle
from ui.workflow.rules import approvals, checks


def contents(project):
    with project.reading() as db:
        rows = {name: list(db[name].rows) for name in db.table_names() if name not in ("jobs", "_sqlite_migrations")}
    rows["settings"] = {row["key"]: row["value"] for row in rows["settings"] if row["key"] != "imported"}
    files = [*project.folder.glob("tables/*"), *project.folder.glob("models/**/*.*")]
    return rows, {file.relative_to(project.folder): file.read_bytes() for file in files}


def changed(content, name, change, compression=zipfile.ZIP_DEFLATED):
    """The archive with one member changed, added or, for None, left out."""
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as new:
        members = {one: old.read(one) for one in old.namelist()}
        name = next((one for one in members if one.startswith(name)), name)
        members[name] = change(members.get(name, b""))
        for one, body in members.items():
            if body is not None:
                new.writestr(one, body)
    return buffer.getvalue()


def test_a_project_arrives_whole(workspace, desk, monkeypatch, tmp_path):
    project = workspace.project
    checks.draw_more(workspace, EXPERT, desk.version, 10)
    answers.undo(workspace, EXPERT)
    labels.dismiss_labels(project, "Ann", [1], "Dismissed one.")
    approvals.approve_set(desk, workspace, "Fine")
    (project.subfolder("models") / "kaer-1").mkdir()
    (project.folder / "models" / "kaer-1" / "model.safetensors").write_bytes(b"weights")
    project.save_settings(kaer_model={"folder": "kaer-1"})
    expected = contents(project)
    uploads.keep_file(project, "private.csv", b"uploaded by mistake")
    jobs.add_job(project, "Ann", "hif", {}, lambda id: os.getpid())
    content = archive.write_archive(project)

    monkeypatch.setenv("KATMATCH_HOME", str(tmp_path / "elsewhere"))
    with pytest.raises(KatmatchError, match="Only an expert"):
        lifecycle.import_project(ANALYST, "p.zip", content)
    arrived = lifecycle.import_project(EXPERT, "../p.zip", content)
    assert contents(arrived) == expected
    assert all(expected[0].values())
    assert jobs.latest_job(arrived, "hif") is None
    assert "imported by Expert" in lifecycle.about(arrived)
    assert homes.project_keys() == [arrived.key]


def setting(key, value):
    return lambda rows: b"\n".join(
        json.dumps({"key": key, "value": json.dumps(value)}).encode() if json.loads(row)["key"] == key else row
        for row in rows.splitlines()
    )


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("../outside.txt", lambda _: b"x", "no part of a project"),
        ("models/../../outside.json", lambda _: b"x", "no part of a project"),
        ("models/kaer-1/pytorch_model.bin", lambda _: b"x", "no part of a project"),
        ("project.db", lambda _: b"x", "no part of a project"),
        ("database/jobs.jsonl", lambda _: b'{"pid": 1}', "no part of a project"),
        ("katmatch.json", lambda _: None, "no Katmatch project"),
        ("katmatch.json", lambda old: old.replace(b'"version": 1', b'"version": 2'), "newer Katmatch"),
        ("katmatch.json", lambda old: old.replace(b'"schema": ', b'"schema": 9'), "newer Katmatch"),
        ("database/versions", lambda old: old.replace(b'\\"version\\": 2', b'\\"version\\": 3'), "newer Katmatch"),
        ("database/versions", lambda _: b"", "damaged"),
        ("database/labels", lambda old: old[:-40], "damaged"),
        ("database/labels", lambda old: old.replace(b'"no_match"', b'"maybe"'), "damaged"),
        ("database/labels", lambda old: old.replace(b'\\"\\": ', b'\\"x\\": '), "damaged label"),
        (
            "database/settings",
            setting("tables", [{"name": "x", "file": "../project.db", "options": {}}]),
            "not its own",
        ),
        ("database/settings", setting("tables", 7), "damaged"),
        ("tables/", lambda _: None, "Could not read"),
    ],
)
def test_a_bad_archive_is_refused_and_leaves_nothing(workspace, tmp_path, member, change, message):
    content, before = changed(archive.write_archive(workspace.project), member, change), set(tmp_path.rglob("*"))
    with pytest.raises(KatmatchError, match=message):
        lifecycle.import_project(EXPERT, "p.zip", content)
    assert set(tmp_path.rglob("*")) == before


def test_sizes_are_checked_before_unpacking(workspace, monkeypatch):
    content = archive.write_archive(workspace.project)
    for bad in (content[:-100], changed(content, "katmatch.json", bytes, zipfile.ZIP_BZIP2)):
        with pytest.raises(KatmatchError, match="damaged"):
            lifecycle.import_project(EXPERT, "p.zip", bad)
    for limit in ("MOST_DATABASE_BYTES", "MOST_BYTES", "MOST_MEMBERS"):
        with monkeypatch.context() as patch, pytest.raises(KatmatchError, match="over the limit of 5 "):
            patch.setattr(archive, limit, 5)
            lifecycle.import_project(EXPERT, "p.zip", content)


def test_an_archive_does_not_choose_what_the_server_loads(workspace):
    workspace.project.save_settings(kaer_choices={"options": {"encoder": "../elsewhere"}})
    arrived = lifecycle.import_project(EXPERT, "p.zip", archive.write_archive(workspace.project))
    assert choices(arrived).options.encoder is None
    workspace.project.save_settings(kaer_choices={"glossary": {"name": "x", "file": "../project.db"}})
    with pytest.raises(KatmatchError, match="not its own"):
        lifecycle.import_project(EXPERT, "p.zip", archive.write_archive(workspace.project))


@pytest.mark.parametrize("damage", ["page", "text", "dropped", "table"])
def test_a_damaged_project_is_not_exported_as_if_it_were_whole(workspace, damage):
    project = workspace.project
    if damage == "page":
        with project.reading() as db:
            page = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'settings'").fetchone()[0]
        with (project.folder / "project.db").open("r+b") as file:
            file.seek((page - 1) * 4096)
            file.write(b"\xff" * 4096)
    elif damage == "table":
        next(project.folder.glob("tables/*")).unlink()
    else:
        with project.writing() as db:
            db.execute("DROP TABLE settings" if damage == "dropped" else "UPDATE settings SET value = x'ff'")
    with pytest.raises(KatmatchError, match="is damaged"):
        archive.write_archive(project)
