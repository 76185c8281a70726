"""The project database's schema. A change to it is a new migration at the end; a released one is never edited."""

import json
from itertools import product

from sqlite_utils import Database, Migrations

migrations = Migrations("katmatch")

_WHO_AND_WHEN = "author TEXT NOT NULL CHECK (author != ''), at TEXT NOT NULL"


@migrations()
def m001_projects(db: Database) -> None:
    db.execute("CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
    events = {
        "labels": """
            action INTEGER NOT NULL,
            purpose TEXT NOT NULL CHECK (purpose IN ('train', 'check', 'test')),
            answer TEXT NOT NULL CHECK (answer IN ('match', 'no_match', 'unsure')),
            settles INTEGER NOT NULL,
            left_id TEXT NOT NULL, right_id TEXT NOT NULL,
            left_record TEXT NOT NULL, right_record TEXT NOT NULL""",
        "withdrawals": "action INTEGER NOT NULL UNIQUE",
        "versions": """
            parent INTEGER REFERENCES versions,
            kind TEXT NOT NULL, note TEXT NOT NULL, document TEXT NOT NULL""",
        "heads": "version INTEGER NOT NULL REFERENCES versions",
        "approvals": """
            version INTEGER NOT NULL REFERENCES versions,
            rule TEXT,
            decision TEXT NOT NULL CHECK (decision IN ('approved', 'rejected')),
            digest TEXT NOT NULL, comment TEXT NOT NULL""",
        "draws": "data TEXT NOT NULL, version INTEGER NOT NULL REFERENCES versions, pairs TEXT NOT NULL",
    }
    for table, columns in events.items():
        db.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {columns}, {_WHO_AND_WHEN})")
        for change in ("UPDATE", "DELETE"):
            db.execute(
                f"CREATE TRIGGER {table}_no_{change.lower()} BEFORE {change} ON {table} "
                f"BEGIN SELECT RAISE(ABORT, '{table} are append-only'); END"
            )
    db.execute("CREATE INDEX labels_action ON labels (action)")
    db.execute(f"""
        CREATE TABLE jobs (
            id INTEGER PRIMARY KEY, kind TEXT NOT NULL, arguments TEXT NOT NULL,
            status TEXT NOT NULL CHECK (status IN ('running', 'done', 'failed', 'cancelled')),
            progress REAL NOT NULL, message TEXT NOT NULL, details TEXT NOT NULL,
            pid INTEGER NOT NULL, started REAL NOT NULL, {_WHO_AND_WHEN})""")


@migrations()
def m002_roles_and_redo(db: Database) -> None:
    """Labels say whether an expert gave them, and where. They can be dismissed, and a withdrawal can be lifted.

    The left and the right table become a list of any length.
    """
    _list_tables(db)
    db.execute("DROP TRIGGER labels_no_update")
    db.execute("ALTER TABLE labels ADD COLUMN expert INTEGER NOT NULL DEFAULT 0")
    # Roles were not recorded, but only an expert can have done these things.
    db.execute("""
        UPDATE labels SET expert = 1 WHERE author IN (
            SELECT author FROM labels WHERE settles UNION SELECT author FROM approvals
            UNION SELECT author FROM versions WHERE kind NOT IN ('learned', 'proposed'))""")
    db.execute("ALTER TABLE withdrawals RENAME TO earlier_withdrawals")
    events = {
        "actions": "place TEXT NOT NULL, note TEXT NOT NULL",
        "withdrawals": "action INTEGER NOT NULL, withdrawn INTEGER NOT NULL",
        "dismissals": "action INTEGER NOT NULL REFERENCES actions, label INTEGER NOT NULL REFERENCES labels",
    }
    for table, columns in events.items():
        db.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {columns}, {_WHO_AND_WHEN})")
    db.execute("INSERT INTO withdrawals SELECT id, action, 1, author, at FROM earlier_withdrawals")
    db.execute("DROP TABLE earlier_withdrawals")
    db.execute("""
        INSERT INTO actions SELECT action,
            CASE WHEN count(*) > 1 OR purpose = 'test' THEN 'batch'
                WHEN purpose = 'check' THEN 'check' ELSE 'label' END,
            CASE WHEN count(*) > 1 OR purpose = 'test' THEN 'Saved ' || count(*) || ' labels at once.' ELSE '' END,
            author, min(at)
        FROM labels GROUP BY action""")
    for table, change in [("labels", "UPDATE"), *product(events, ("UPDATE", "DELETE"))]:
        db.execute(
            f"CREATE TRIGGER {table}_no_{change.lower()} BEFORE {change} ON {table} "
            f"BEGIN SELECT RAISE(ABORT, '{table} are append-only'); END"
        )


def _list_tables(db: Database) -> None:
    saved = {key: json.loads(value) for key, value in db.execute("SELECT key, value FROM settings")}
    changed = {}
    if tables := [upload for side in ("left", "right") if (upload := saved.get(side))]:
        changed["tables"] = tables
    if pairing := saved.get("pairing"):
        pairing["tables"] = 2 if pairing.pop("linking") else 1
        changed["pairing"] = pairing
    db.execute("DELETE FROM settings WHERE key IN ('left', 'right')")
    for key, value in changed.items():
        db.execute("REPLACE INTO settings VALUES (?, ?)", [key, json.dumps(value)])


MIGRATION_NAMES = tuple(one.name for one in migrations.pending(Database(memory=True)))
