"""The draws of the check sample."""

import json
from dataclasses import dataclass

from engine.data.pairs import Pairs
from store.project import Project, append


@dataclass(frozen=True)
class Draw:
    version: int
    """The rules as they stood, which fix the draw's strata."""
    pairs: Pairs


def add_draw(project: Project, author: str, data: str, draw: Draw) -> None:
    """`data` identifies the records and candidates that were drawn from. The sample says nothing about others."""
    with project.writing() as db:
        append(db, "draws", author, data=data, version=draw.version, pairs=json.dumps(draw.pairs.keys.tolist()))


def draws(project: Project, data: str) -> list[Draw]:
    """Oldest first."""
    with project.reading() as db:
        rows = db.execute("SELECT version, pairs FROM draws WHERE data = ? ORDER BY id", [data])
        return [Draw(version, Pairs.from_keys(json.loads(pairs))) for version, pairs in rows]
