"""Labels, as append-only events. A correction is a later label, an undo is a withdrawal, and a redo lifts that."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

from engine.data.answers import Labelled
from store.project import Project, append

Queue = Literal["label", "check", "review", "second_look"]
"""The places that ask about one pair at a time."""
Place = Queue | Literal["spot", "batch"]
"""Where labels were given: also beside a listed pair, or many at once."""

_WITHDRAWN = "SELECT action FROM (SELECT action, withdrawn, max(id) FROM withdrawals GROUP BY action) WHERE withdrawn"


@dataclass(frozen=True)
class LabelEvent(Labelled):
    id: int
    action: int
    """Shared by the labels of one key press or one import, which are undone together."""
    settles: bool
    """An expert's ruling, which replaces all earlier answers on the pair."""
    place: Place
    entered_by: str
    """Its author, or whoever imported or kept it."""


@dataclass(frozen=True)
class Batch:
    """An action on many labels."""

    action: int
    note: str
    author: str
    at: datetime
    withdrawn: bool


def add_labels(
    project: Project, user: str, place: Place, labels: Iterable[Labelled], note: str = "", settles: bool = False
) -> int:
    """Saves them as one action, and returns it."""
    names = [field.name for field in fields(Labelled)]
    with project.writing() as db:
        action = append(db, "actions", user, place=place, note=note)
        for label in labels:
            row = {name: getattr(label, name) for name in names}
            row |= {side: json.dumps(row[side]) for side in ("left_record", "right_record")}
            append(db, "labels", **row, action=action, settles=settles)
    return action


def dismiss_labels(project: Project, user: str, ids: Iterable[int], note: str) -> int:
    with project.writing() as db:
        action = append(db, "actions", user, place="batch", note=note)
        for id in ids:
            append(db, "dismissals", user, action=action, label=id)
    return action


def set_withdrawn(project: Project, user: str, action: int, withdrawn: bool) -> None:
    with project.writing() as db:
        append(db, "withdrawals", user, action=action, withdrawn=withdrawn)


def label_events(project: Project, after: int = 0) -> list[LabelEvent]:
    """Oldest first, withdrawn ones too."""
    query = """SELECT labels.*, place, actions.author AS entered_by FROM labels JOIN actions ON actions.id = action
        WHERE labels.id > ? ORDER BY labels.id"""
    with project.reading() as db:
        rows = list(db.query(query, [after]))
    for row in rows:
        row.update({side: json.loads(row[side]) for side in ("left_record", "right_record")})
        row.update(at=datetime.fromisoformat(row["at"]), settles=bool(row["settles"]), expert=bool(row["expert"]))
    return [LabelEvent(**row) for row in rows]


def set_aside(project: Project) -> tuple[frozenset[int], frozenset[int]]:
    """The actions that are withdrawn, and the labels that are dismissed."""
    with project.reading() as db:
        queries = _WITHDRAWN, f"SELECT label FROM dismissals WHERE action NOT IN ({_WITHDRAWN})"
        withdrawn, dismissed = (frozenset(id for (id,) in db.execute(query)) for query in queries)
    return withdrawn, dismissed


def batches(project: Project) -> list[Batch]:
    """Newest first."""
    query = f"SELECT id, note, author, at, id IN ({_WITHDRAWN}) FROM actions WHERE place = 'batch' ORDER BY id DESC"
    with project.reading() as db:
        rows = db.execute(query).fetchall()
    return [Batch(id, note, author, datetime.fromisoformat(at), bool(gone)) for id, note, author, at, gone in rows]


def count_answers(project: Project) -> dict[str, int]:
    """By purpose, about how many pairs have a sure answer. It is quick, since it looks at no table."""
    query = f"""SELECT purpose, count(DISTINCT json_array(min(left_id, right_id), max(left_id, right_id)))
        FROM labels WHERE answer != 'unsure' AND action NOT IN ({_WITHDRAWN}) GROUP BY purpose"""
    with project.reading() as db:
        return dict(db.execute(query).fetchall())
