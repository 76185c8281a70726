"""One project's folder, and the transactions on its database."""

import errno
import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from engine.errors import KatmatchError
from store.migrations import MIGRATION_NAMES, migrations

DATABASE = "project.db"
_migrating = threading.Lock()

DISK_FULL = "the disk is full. Free some space and try again; all that was saved before is safe"
_ADVICE = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR: "the disk failed or is full. Free some space and try again; all that was saved is safe",
    sqlite3.SQLITE_BUSY: "another program is holding it. Try again in a moment",
    sqlite3.SQLITE_CANTOPEN: "it is gone, or the disk is full. The project may have been deleted",
    sqlite3.SQLITE_READONLY: "it is read-only. Check the folder's permissions",
    sqlite3.SQLITE_CORRUPT: "it is damaged. Restore the project from an archive",
    sqlite3.SQLITE_NOTADB: "it is damaged. Restore the project from an archive",
}


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def key(self) -> str:
        """What the URL calls the project."""
        return self.folder.name

    @property
    def name(self) -> str:
        return str(self.setting("name"))

    def subfolder(self, name: str) -> Path:
        """`tables` and `models` hold the user's work. `cache` can be deleted at any time."""
        try:
            (self.folder / name).mkdir(exist_ok=True)
        except OSError as error:
            raise KatmatchError(f"Could not write to project {self.key}: {disk_problem(error)}.") from error
        return self.folder / name

    @contextmanager
    def reading(self) -> Iterator[Database]:
        address = f"{(self.folder / DATABASE).absolute().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, timeout=30, uri=True, isolation_level=None)) as connection:
                connection.execute("PRAGMA foreign_keys = ON")
                yield Database(connection, execute_plugins=False)
        except sqlite3.DatabaseError as error:
            if advice := _ADVICE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
                raise KatmatchError(f"Could not use the database of project {self.key}: {advice}.") from error
            raise

    @contextmanager
    def writing(self) -> Iterator[Database]:
        """One transaction, on disk when the block ends. Writers take turns, so what it reads stays true."""
        with self.reading() as db:
            db.execute("PRAGMA synchronous = EXTRA")
            db.conn.execute("BEGIN IMMEDIATE")
            yield db
            db.conn.execute("COMMIT")

    def create_database(self, schema: int | None = None) -> None:
        """`schema` counts the migrations to apply. By default, all."""
        (self.folder / DATABASE).touch()
        with self.reading() as db:
            migrations.apply(db, stop_before=MIGRATION_NAMES[schema:] if schema else None)

    def migrate(self) -> None:
        with self.reading() as db:
            applied = {one.name for one in migrations.applied(db)}
            if not applied:
                raise KatmatchError(f"{self.key} is no Katmatch project, or is damaged. Restore it from an archive.")
            if applied - set(MIGRATION_NAMES):
                raise KatmatchError(f"Project {self.key} was saved by a newer Katmatch. Upgrade to open it.")
            if len(applied) < len(MIGRATION_NAMES):
                with _migrating:
                    migrations.apply(db)

    def setting(self, key: str, default: Any = None) -> Any:
        with self.reading() as db:
            row = db.execute("SELECT value FROM settings WHERE key = ?", [key]).fetchone()
        return json.loads(row[0]) if row else default

    def save_settings(self, **settings: Any) -> None:
        with self.writing() as db:
            db.conn.executemany(
                "REPLACE INTO settings VALUES (?, ?)", [(k, json.dumps(v)) for k, v in settings.items()]
            )


def disk_problem(error: OSError) -> str:
    return DISK_FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else str(error.strerror or error)


def append(db: Database, table: str, author: str, **columns: Any) -> int:
    """Adds a row with its author and time, by default the present, and returns its id."""
    row = columns | {"author": author, "at": columns.get("at", datetime.now(UTC)).isoformat()}
    cursor = db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
    return cursor.lastrowid or 0
