"""One project's folder, and the transactions on its database."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from engine.errors import KatmatchError
from store.migrations import migrations

DATABASE = "project.db"

_ADVICE = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again; all that was saved before is safe",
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
        (self.folder / name).mkdir(exist_ok=True)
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

    def migrate(self) -> None:
        with self.reading() as db:
            known = {one.name for one in migrations.pending(Database(memory=True))}
            if {one.name for one in migrations.applied(db)} - known:
                raise KatmatchError(f"Project {self.key} was saved by a newer Katmatch. Upgrade to open it.")
            if migrations.pending(db):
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


def append(db: Database, table: str, author: str, **columns: Any) -> int:
    """Adds a row with its author and time, and returns its id."""
    row = columns | {"author": author, "at": datetime.now(UTC).isoformat()}
    cursor = db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
    return cursor.lastrowid or 0
