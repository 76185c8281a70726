"""A project's master list. Its ids are handed on from the last delivery, whatever has changed since."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import polars as pl

from engine import pipeline
from engine.data.arrays import Ints
from engine.data.table_names import MOST_TABLES
from engine.entities.cluster_files import parse_delivery
from engine.entities.cluster_ids import record_prints, record_tables
from engine.entities.lineage import NO_DELIVERY, Delivery, Lineage
from engine.entities.master_list import MasterList
from engine.entities.outcome import Outcome
from engine.entities.survivorship import Merger
from engine.io.cells import read_cells
from store import deliveries as stored
from store.deliveries import Delivered
from store.versions import Version
from ui.workflow.data import uploads
from ui.workflow.memo import remembered
from ui.workflow.users import User
from ui.workflow.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Standing:
    """Today's clusters beside the deliveries."""

    lineage: Lineage
    last: Delivered | None
    since: Delivered | None
    """What the changes are counted from. While the last delivery is up to date, they are those that it brought."""
    mismatch: str = ""
    """Why no id could be handed on."""

    @property
    def is_delivered(self) -> bool:
        return self.last != self.since


def standing(workspace: Workspace, outcome: Outcome) -> Standing:
    return _standing(workspace, outcome, *stored.deliveries(workspace.project)[:2])


def master_list(workspace: Workspace, version: Version, outcome: Outcome) -> MasterList:
    return MasterList(standing(workspace, outcome).lineage, merger(workspace), version.rule_set.survivors)


def deliver(workspace: Workspace, user: User, version: Version, outcome: Outcome) -> MasterList:
    """The master list, once its ids are on disk."""
    now = standing(workspace, outcome)
    if not now.is_delivered:
        note = f"Downloaded with version {version.id} of the rules."
        _save(workspace, user, now.last, now.lineage.delivery, workspace.records.rows, note)
    return MasterList(now.lineage, merger(workspace), version.rule_set.survivors)


def take_ids(workspace: Workspace, user: User, outcome: Outcome, name: str, content: bytes) -> None:
    """Makes a clusters file, such as a nightly job's, the last delivery."""
    user.require_expert("take cluster ids from a file")
    upload, last = uploads.keep_file(workspace.project, name, content), stored.deliveries(workspace.project)[:1]
    try:
        cells = read_cells(workspace.project.subfolder("tables") / upload.file, name)
    finally:
        uploads.discard(workspace.project, upload)
    delivery = parse_delivery(cells, workspace.records, name)
    pipeline.master_list(outcome, delivery)
    _save(workspace, user, next(iter(last), None), delivery, None, f"Taken from {name}.")


def take_back(workspace: Workspace, user: User, last: Delivered) -> None:
    user.require_expert("take back a delivery")
    stored.take_back(workspace.project, last)


def clusters_named(master: MasterList, ids: pl.Series) -> Ints:
    """The clusters that have these ids, or -1."""
    known = pl.DataFrame({"id": master.lineage.ids, "cluster": master.lineage.cluster})
    known = known.filter(pl.col("id").is_in(ids.implode())).unique()
    return (
        ids.to_frame("id").join(known, on="id", how="left", maintain_order="left")["cluster"].fill_null(-1).to_numpy()
    )


@remembered(1)
def merger(workspace: Workspace) -> Merger:
    return Merger(workspace.records)


@remembered(4)
def _standing(
    workspace: Workspace, outcome: Outcome, last: Delivered | None = None, before: Delivered | None = None
) -> Standing:
    lineage, mismatch = _handed_on(workspace, outcome, last)
    if last and lineage.delivery.salt == lineage.previous.salt:
        earlier, unlike = _handed_on(workspace, outcome, before)
        if earlier.ids.equals(lineage.ids):
            return Standing(earlier, last, before, unlike)
    return Standing(lineage, last, last, mismatch)


def _handed_on(workspace: Workspace, outcome: Outcome, delivered: Delivered | None) -> tuple[Lineage, str]:
    """A project may move on to other tables altogether. Then the old ids are gone."""
    previous = _delivery(workspace, delivered) if delivered else NO_DELIVERY
    lineage = Lineage(record_tables(workspace.records), _prints(workspace), outcome.clusters, previous)
    return lineage.afresh() if lineage.mismatch else lineage, lineage.mismatch


@remembered(1)
def _prints(workspace: Workspace) -> Ints:
    return record_prints(workspace.records)


@remembered(2)
def _delivery(workspace: Workspace, delivered: Delivered) -> Delivery:
    """In today's terms. Tables may have moved, and a file that is still here may have other ids or compared columns."""
    frame, records = stored.contents(workspace.project, delivered), workspace.records
    places, today = _places(workspace, delivered), _files(workspace)
    was, rows, prints = frame["table"].to_numpy(), frame["row"].to_numpy(), frame["print"].to_numpy(writable=True)
    by_row = np.empty(len(records), np.uint64)
    by_row[records.file_places] = _prints(workspace)
    for table, (place, file) in enumerate(zip(places, delivered.uploads, strict=False)):
        if today[place : place + 1] == (file,):
            own = (was == table) & (rows < len(records.tables[place]))
            prints[own] = by_row[records.spans[place].start + rows[own]]
    return Delivery(np.array(places, np.int8)[was], prints, frame["cluster"])


def _places(workspace: Workspace, delivered: Delivered) -> list[int]:
    """Where each delivered table stands now: by its file, else by its name, else where it stood. Or far beyond all."""
    found: dict[int, int] = {}
    tables = range(len(delivered.names)), range(len(workspace.records.tables))
    by_name = (delivered.names, workspace.records.names) if len(delivered.names) > 2 else ((), ())
    for then, now in ((delivered.uploads, _files(workspace)), by_name, tables):
        for table, sign in enumerate(then):
            free = [place for place, own in enumerate(now) if own == sign and place not in found.values()]
            if free and table not in found:
                found[table] = table if table in free else free[0]
    return [found.get(table, MOST_TABLES + table) for table in tables[0]]


def _files(workspace: Workspace) -> tuple[str, ...]:
    return tuple(f"{upload.file}/{upload.options.sheet or ''}" for upload in workspace.setup.uploads)


def _save(
    workspace: Workspace, user: User, after: Delivered | None, delivery: Delivery, rows: Ints | None, note: str
) -> None:
    """`rows` are those of the records in today's files, if they are known."""
    delivered = Delivered(
        author=user.name,
        at=datetime.now(UTC),
        note=note,
        names=workspace.records.names,
        uploads=() if rows is None else _files(workspace),
    )
    rows = np.zeros(len(delivery.ids), np.int32) if rows is None else rows
    frame = pl.DataFrame({"table": delivery.tables, "row": rows, "print": delivery.prints, "cluster": delivery.ids})
    stored.add_delivery(workspace.project, after, delivered, frame)
