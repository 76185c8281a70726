"""Labels, as append-only events. A correction is a later label, and an undo is a withdrawal."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from store.project import Project, append

Purpose = Literal["train", "check", "test"]
Answer = Literal["match", "no_match", "unsure"]
Snapshot = Mapping[str, str | None]


@dataclass(frozen=True)
class Labelled:
    """An answer, with what the two records said at the time: an id alone may later name another record."""

    answer: Answer
    left_id: str
    right_id: str
    left_record: Snapshot
    right_record: Snapshot


@dataclass(frozen=True)
class LabelEvent(Labelled):
    id: int
    action: int
    """Shared by the labels of one key press or one import, which are undone together."""
    purpose: Purpose
    settles: bool
    """An expert's ruling, which replaces all earlier answers on the pair."""
    author: str
    at: datetime


def add_labels(
    project: Project, author: str, purpose: Purpose, labels: Iterable[Labelled], settles: bool = False
) -> None:
    with project.writing() as db:
        action = db.execute("SELECT coalesce(max(action), 0) + 1 FROM labels").fetchone()[0]
        for label in labels:
            records = {side: json.dumps(getattr(label, side)) for side in ("left_record", "right_record")}
            append(db, "labels", author, **vars(label) | records, action=action, purpose=purpose, settles=settles)


def withdraw_last(project: Project, author: str, purpose: Purpose) -> int | None:
    """Undoes the author's latest action that still stands, and returns it."""
    with project.writing() as db:
        action: int | None = db.execute(
            "SELECT max(action) FROM labels WHERE author = ? AND purpose = ? "
            "AND action NOT IN (SELECT action FROM withdrawals)",
            [author, purpose],
        ).fetchone()[0]
        if action is not None:
            append(db, "withdrawals", author, action=action)
    return action


def label_events(project: Project, after: int = 0) -> list[LabelEvent]:
    """Oldest first, withdrawn ones too."""
    with project.reading() as db:
        rows = list(db.query("SELECT * FROM labels WHERE id > ? ORDER BY id", [after]))
    for row in rows:
        row.update({side: json.loads(row[side]) for side in ("left_record", "right_record")})
        row.update(at=datetime.fromisoformat(row["at"]), settles=bool(row["settles"]))
    return [LabelEvent(**row) for row in rows]


def withdrawn_actions(project: Project) -> frozenset[int]:
    with project.reading() as db:
        return frozenset(action for (action,) in db.execute("SELECT action FROM withdrawals"))
