"""Rule-set versions and approvals. Rows never change; the head says which version is being worked on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Literal

from sqlite_utils import Database

from engine.errors import KatmatchError
from engine.rules.document import Approval, RuleSet
from engine.rules.files import from_json, is_signed, to_json
from store.project import Project, append

Kind = Literal["learned", "proposed", "edited", "imported", "restored", "approved"]


@dataclass(frozen=True)
class Version:
    id: int
    parent: int | None
    kind: Kind
    note: str
    document: str
    author: str
    at: datetime

    @property
    def rule_set(self) -> RuleSet:
        return _parsed(self.document)


@lru_cache(maxsize=64)
def _parsed(document: str) -> RuleSet:
    return from_json(document, "A stored version")


def _select(project: Project, where: str, *parameters: object) -> list[Version]:
    with project.reading() as db:
        rows = list(db.query(f"SELECT * FROM versions WHERE {where}", parameters))
    return [Version(at=datetime.fromisoformat(row.pop("at")), **row) for row in rows]


def history(project: Project) -> list[Version]:
    """Newest first."""
    return _select(project, "1 ORDER BY id DESC")


def version(project: Project, id: int) -> Version:
    return _select(project, "id = ?", id)[0]


def head(project: Project) -> Version | None:
    return next(iter(_select(project, "id = (SELECT version FROM heads ORDER BY id DESC LIMIT 1)")), None)


@dataclass(frozen=True)
class Move:
    """A change of the head, by a new version or by undo or redo."""

    version: int
    before: int | None
    revisit: bool
    """Whether it led to a version that had been the head before."""
    author: str
    at: datetime


def moves(project: Project) -> list[Move]:
    """Oldest first."""
    query = """SELECT version, lag(version) OVER (ORDER BY id), id > min(id) OVER (PARTITION BY version), author, at
        FROM heads ORDER BY id"""
    with project.reading() as db:
        rows = db.execute(query).fetchall()
    return [Move(id, before, bool(again), by, datetime.fromisoformat(at)) for id, before, again, by, at in rows]


def latest(project: Project, kind: Kind) -> Version | None:
    return next(iter(_select(project, "kind = ? ORDER BY id DESC LIMIT 1", kind)), None)


def successor(project: Project, id: int) -> Version | None:
    """What redo leads to."""
    return next(iter(_select(project, "parent = ? AND kind != 'proposed' ORDER BY id DESC LIMIT 1", id)), None)


def origin(project: Project, id: int) -> Version:
    """The version that a run of edits began from."""
    line = """WITH RECURSIVE line(id) AS (
        SELECT ? UNION SELECT parent FROM versions JOIN line USING (id) WHERE kind = 'edited')
        SELECT min(id) FROM line"""
    return _select(project, f"id = ({line})", id)[0]


def save(
    project: Project,
    author: str,
    seen: int | None,
    rule_set: RuleSet,
    kind: Kind,
    note: str,
    approvals: Sequence[Approval] = (),
) -> int:
    """Adds a version after `seen`, the head as its author saw it. All but a proposal become the head."""
    if (kind == "approved") != (rule_set.status == "approved") or (kind == "approved" and not is_signed(rule_set)):
        raise ValueError("Only an approval makes an approved version, and it must sign exactly these rules.")
    with project.writing() as db:
        if kind != "proposed":
            _require_head(db, seen)
        id = append(db, "versions", author, parent=seen, kind=kind, note=note, document=to_json(rule_set))
        if kind != "proposed":
            append(db, "heads", author, version=id)
        _add_approvals(db, id, approvals)
    return id


def move_head(project: Project, author: str, seen: int, to: int) -> None:
    with project.writing() as db:
        _require_head(db, seen)
        append(db, "heads", author, version=to)


def add_approval(project: Project, seen: int, approval: Approval) -> None:
    with project.writing() as db:
        _require_head(db, seen)
        _add_approvals(db, seen, [approval])


def approvals(project: Project) -> list[tuple[int, Approval]]:
    """Oldest first, each with the version that was judged."""
    with project.reading() as db:
        rows = db.query(
            'SELECT version, author AS "by", at, comment, rule, decision, digest FROM approvals ORDER BY id'
        )
        return [(row.pop("version"), Approval(**row)) for row in rows]


def _add_approvals(db: Database, version: int, approvals: Sequence[Approval]) -> None:
    for one in approvals:
        append(db, "approvals", one.by, version=version, **one.model_dump(exclude={"by", "at"}))


def _require_head(db: Database, seen: int | None) -> None:
    now, author = db.execute("SELECT version, author FROM heads ORDER BY id DESC LIMIT 1").fetchone() or (None, "")
    if now != seen:
        raise KatmatchError(
            f"{author} changed the rules while you were working, so your change was not saved. "
            "Look at their version, and make your change again if it still applies."
        )
