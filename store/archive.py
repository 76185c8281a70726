"""A whole project as one zip file: a manifest, the database's rows as JSON Lines, the tables and the models.

An archive may come from anyone. Its rows go into a new database of our own schema, and no name in it is trusted.
"""

import io
import json
import re
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Any

from sqlite_utils import Database

from engine.errors import KatmatchError
from store import home
from store.migrations import MIGRATION_NAMES, migrations
from store.project import Project
from store.sweeping import spare_files

FORMAT, VERSION = "katmatch-project", 1
MOST_MEMBERS, MOST_BYTES, MOST_DATABASE_BYTES, LONGEST_ROW = 10_000, 20 * 10**9, 10**9, 50 * 10**6

_MANIFEST, _ROWS = "katmatch.json", "database/{}.jsonl"
_FILE = re.compile(
    r"tables/[0-9a-f]{32}(\.[a-z0-9]{1,8})?"
    r"|models/([\w-]{1,80}/){0,3}[\w-][\w.-]{0,100}\.(safetensors|json|txt|model|jinja|parquet)"
)
_BROKEN_FILE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)
_BROKEN_CONTENT = (sqlite3.Error, ValueError, LookupError, TypeError, AttributeError, OverflowError)


def write_archive(project: Project, progress: Callable[[float], object] = lambda share: None) -> bytes:
    """The project at one moment, while others go on working. The cache and the jobs belong to this machine."""
    buffer = io.BytesIO()
    with closing(Database(memory=True)) as snapshot, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        with project.reading() as db:
            db.conn.backup(snapshot.conn)
        archive.writestr(_MANIFEST, json.dumps({"format": FORMAT, "version": VERSION, "schema": len(MIGRATION_NAMES)}))
        try:
            _write_rows(archive, snapshot)
            paths = _files(project, snapshot)
            for done, path in enumerate(paths, start=1):
                method = zipfile.ZIP_STORED if path.suffix == ".safetensors" else None
                archive.write(path, path.relative_to(project.folder), method, 1)
                progress(done / len(paths))
        except OSError as error:
            raise KatmatchError(f"Could not export project {project.key}: {error.strerror}. Try again.") from error
        except _BROKEN_CONTENT as error:
            raise KatmatchError(
                f"Could not export project {project.key}: it is damaged ({error}). Restore it from an earlier archive, "
                f"and keep a copy of its folder, {project.folder}."
            ) from error
    return buffer.getvalue()


def _write_rows(archive: zipfile.ZipFile, snapshot: Database) -> None:
    """A backup copies damaged pages as they are, and an archive that lacks rows must not pass for whole."""
    if snapshot.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise ValueError("its database fails SQLite's check")
    for table in _tables(snapshot):
        with archive.open(_ROWS.format(table), "w", force_zip64=True) as member:
            member.writelines(f"{json.dumps(row)}\n".encode() for row in snapshot[table].rows)


def _files(project: Project, snapshot: Database) -> list[Path]:
    for setting in snapshot["settings"].rows_where("key = 'tables'"):
        for upload in json.loads(setting["value"]):
            if not (project.folder / "tables" / upload["file"]).is_file():
                raise ValueError(f"the table {upload['name']} is missing")
    spare = set(spare_files(project, snapshot))
    return [
        path
        for path in sorted((*project.folder.glob("tables/*"), *project.folder.glob("models/**/*")))
        if path.is_file()
        and "/." not in path.relative_to(project.folder).as_posix()
        and spare.isdisjoint((path, *path.parents))
    ]


@contextmanager
def unpacked(file: IO[bytes], source: str, key: str) -> Iterator[Project]:
    """The archive's project, still hidden. It appears as `key` only if the block, which may check it, ends well."""
    try:
        with zipfile.ZipFile(file) as archive:
            schema = _schema(archive, source)
            _check_sizes(archive, source)
            with home.building(key) as project:
                project.create_database(schema)
                for name in set(archive.namelist()) - {_MANIFEST, *_load_rows(archive, project)}:
                    _extract(archive, name, project.folder, source)
                project.migrate()
                yield project
    except (*_BROKEN_FILE, *_BROKEN_CONTENT) as error:
        raise KatmatchError(f"{source} is damaged, or is no Katmatch project. Export the project again.") from error


def _tables(db: Database) -> list[str]:
    """In the order of their making, so that each row comes after those that it refers to."""
    return [name for name in db.table_names() if name not in ("jobs", migrations.migrations_table)]


def _schema(archive: zipfile.ZipFile, source: str) -> int:
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in archive.infolist()):
        raise ValueError("Only these methods unpack in bounded steps.")
    with archive.open(_MANIFEST) as file:
        manifest = json.loads(file.read(10_000))
    if manifest["format"] != FORMAT or manifest["schema"] < 1:
        raise ValueError("Not ours.")
    if manifest["version"] > VERSION or manifest["schema"] > len(MIGRATION_NAMES):
        raise KatmatchError(f"{source} was saved by a newer Katmatch. Upgrade to import it.")
    return int(manifest["schema"])


def _check_sizes(archive: zipfile.ZipFile, source: str) -> None:
    """`zipfile` never unpacks more than a member's stated size."""
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    rows = sum(member.file_size for member in members if member.filename.startswith("database/"))
    for amount, limit, what in (
        (len(members), MOST_MEMBERS, "files"),
        (size, MOST_BYTES, "bytes unpacked"),
        (rows, MOST_DATABASE_BYTES, "bytes of labels and rules"),
    ):
        if amount > limit:
            raise KatmatchError(f"{source} is over the limit of {limit:,} {what}. Copy the project's folder instead.")
    if size > shutil.disk_usage(next(one for one in (home.home(), *home.home().parents) if one.exists())).free:
        raise KatmatchError(f"{source} unpacks to {size:,} bytes, and the disk is too full. Free some space.")


def _load_rows(archive: zipfile.ZipFile, project: Project) -> list[str]:
    """Returns the members that it has read."""
    with project.writing() as db:
        tables = _tables(db)
        for table in tables:
            columns = [column.name for column in db[table].columns]
            rows = ([row[column] for column in columns] for row in _rows(archive, table))
            db.conn.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", rows)
    return [_ROWS.format(table) for table in tables]


def _rows(archive: zipfile.ZipFile, table: str) -> Iterator[Any]:
    with io.BufferedReader(archive.open(_ROWS.format(table))) as file:  # type: ignore[type-var]
        while line := file.readline(LONGEST_ROW):
            yield json.loads(line)


def _extract(archive: zipfile.ZipFile, name: str, folder: Path, source: str) -> None:
    if name.endswith("/"):
        return
    if not _FILE.fullmatch(name):
        raise KatmatchError(f"{source} holds “{name[:80]}”, which is no part of a project. Export the project again.")
    archive.extract(name, folder)
