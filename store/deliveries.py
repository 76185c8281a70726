"""The cluster ids that have left a project. The latest few deliveries are kept, each as a file beside the tables."""

import io
import json
import secrets
from collections.abc import Callable
from datetime import datetime

import polars as pl
from pydantic import BaseModel, ConfigDict, Field

from engine.errors import KatmatchError
from engine.io.writing import write_atomically
from store.project import Project

MOST_KEPT = 10
_SETTING = "deliveries"
_COLUMNS = pl.Schema({"table": pl.Int8, "row": pl.Int32, "print": pl.UInt64, "cluster": pl.String})


class Delivered(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    file: str = Field(default_factory=lambda: f"{secrets.token_hex(16)}.parquet", pattern=r"^[0-9a-f]{32}\.parquet$")
    author: str
    at: datetime
    note: str
    names: tuple[str, ...]
    """Those of the tables at that time."""
    uploads: tuple[str, ...]
    """For each table, what identifies the rows that were delivered. Empty if they came from elsewhere."""


def deliveries(project: Project) -> list[Delivered]:
    """Newest first."""
    return [Delivered.model_validate(one) for one in project.setting(_SETTING, [])]


def contents(project: Project, delivered: Delivered) -> pl.DataFrame:
    """Each record's `table`, `row`, `print` and `cluster`."""
    try:
        frame = pl.read_parquet(project.subfolder("tables") / delivered.file, schema=_COLUMNS, glob=False)
        known = frame["table"].is_between(0, len(delivered.names) - 1).all() and (frame["row"] >= 0).all()
        if not known or any(column.has_nulls() for column in frame):
            raise pl.exceptions.SchemaError
    except (OSError, pl.exceptions.PolarsError) as error:
        raise KatmatchError(
            f"The cluster ids that were delivered on {delivered.at:%Y-%m-%d} are missing or damaged. Under “Changes”, "
            "upload that delivery's clusters file, or take the delivery back."
        ) from error
    return frame


def add_delivery(project: Project, after: Delivered | None, delivered: Delivered, frame: pl.DataFrame) -> None:
    """`after` is the delivery whose ids this one has handed on."""
    content = io.BytesIO()
    frame.cast(_COLUMNS).write_parquet(content)
    write_atomically(project.subfolder("tables") / delivered.file, content.getvalue())
    _change(project, after, lambda kept: [delivered.model_dump(mode="json"), *kept][:MOST_KEPT])


def take_back(project: Project, last: Delivered) -> None:
    _change(project, last, lambda kept: kept[1:])


def _change(project: Project, seen: Delivered | None, change: Callable[[list[object]], list[object]]) -> None:
    with project.writing() as db:
        kept = json.loads((db.execute("SELECT value FROM settings WHERE key = ?", [_SETTING]).fetchone() or ["[]"])[0])
        if (kept[0]["file"] if kept else None) != (seen.file if seen else None):
            raise KatmatchError("Someone has made or taken back a delivery meanwhile. Look again, and then try again.")
        db.execute("REPLACE INTO settings VALUES (?, ?)", [_SETTING, json.dumps(change(kept))])
