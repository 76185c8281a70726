"""Many labels at once: importing and exporting them, and keeping or dismissing those that are flagged."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.data.answers import Labelled, Purpose, describe, whereabouts
from engine.data.labels import Labels
from engine.data.log import Log
from engine.data.pairs import Pairs
from engine.errors import KatmatchError
from engine.io.answer_files import answer_frame, is_export, parse_answers
from engine.io.cells import read_cells
from engine.learning.label_checks import require_sense
from engine.rules.wording import counted
from store import labels as stored
from ui.workflow.data import uploads
from ui.workflow.label.book import Flag, label_book, subject
from ui.workflow.users import User
from ui.workflow.workspace import Workspace

MOST_IMPORTED = 200_000
FEWEST_JUDGED = 10
"""Fewer labels than this cannot show that their row numbers name other records."""


@dataclass(frozen=True)
class Receipt:
    done: str
    action: int | None
    """None if nothing was saved."""
    cautions: Sequence[str] = ()
    """What was left out or is in doubt."""


def export_labels(workspace: Workspace) -> pl.DataFrame:
    """Every answer that stands or is flagged. With it, `apply --labels` gives the app's result."""
    book = label_book(workspace)
    holding = _for_today(workspace, book.events)
    return answer_frame(holding, [event for flag in book.flags for event in flag.events])


def import_labels(
    workspace: Workspace, user: User, name: str, content: bytes, purpose: Purpose | None = None
) -> Receipt:
    """All that can be imported is saved, or nothing. `purpose` overrules the file's own."""
    upload, records, cautions = uploads.keep_file(workspace.project, name, content), workspace.records, list[str]()
    try:
        cells = read_cells(workspace.project.subfolder("tables") / upload.file, name)
    finally:
        uploads.discard(workspace.project, upload)
    if len(cells) > MOST_IMPORTED:
        raise KatmatchError(f"{name} has {len(cells):,} rows, and the limit is {MOST_IMPORTED:,}. Split the file.")
    labels = parse_answers(cells, records, name, Log(warn=cautions.append), user.name)
    if not labels:
        raise KatmatchError(f"{name} holds no label. Fill its label column with yes or no.")
    if not is_export(cells) and not all(table.id_column for table in records.tables):
        _require_same_rows(workspace, labels, name)
        cautions.append("The file names records by row number, which is right only if no row has moved since.")
    if blank := cells["label"].null_count() if "label" in cells.columns else 0:
        cautions.append(f"Left out, having no label: {counted(blank, 'row')}.")

    new, flagged = _new(workspace, [replace(one, purpose=purpose or one.purpose) for one in labels])
    if flagged:
        cautions.append(f"Flagged, since their records have changed or gone: {flagged:,}. See “Review labels”.")
    if known := len(labels) - len(new):
        cautions.append(f"Left out, being here already or answered again since: {known:,}.")
    kinds = [sum(one.answer == kind for one in new) for kind in ("match", "no_match", "unsure")]
    done = "Imported {} from {}{}: {:,} match, {:,} no match, {:,} unsure.".format(
        counted(len(new), "label"), name, " as a test set" * (purpose == "test"), *kinds
    )
    return Receipt(done, _save(workspace, user, new, done) if new else None, cautions)


def _require_same_rows(workspace: Workspace, labels: list[Labelled], name: str) -> None:
    sure = [one for one in labels if one.answer != "unsure"]
    match = np.array([one.answer == "match" for one in sure], bool)
    if len(sure) >= FEWEST_JUDGED and match.any() and not match.all():
        pairs = Pairs.from_keys([one.key or 0 for one in whereabouts(workspace.records, sure)])
        try:
            require_sense(workspace.records, workspace.pool, Labels(pairs, match))
        except KatmatchError as error:
            raise KatmatchError(
                f"{name} names records by row number, and the rows may have been sorted since. {error}"
            ) from error


def _new(workspace: Workspace, labels: list[Labelled]) -> tuple[list[Labelled], int]:
    """Those that tell the project something new, and how many of them will be flagged."""
    book, linking = label_book(workspace), workspace.records.linking
    standing: dict[object, Labelled] = {(event.purpose, key, event.author): event for key, event in book.events}
    standing |= {(subject(one, linking), one.author): one for flag in book.flags for one in flag.events}
    new, flagged = [], 0
    for label, found in zip(labels, whereabouts(workspace.records, labels), strict=True):
        about = (label.purpose, found.key, label.author) if found.holds else (subject(label, linking), label.author)
        answered_since = not found.holds and found.key in book.answers[label.purpose]
        earlier = standing.get(about)
        if not answered_since and (not earlier or (earlier.answer != label.answer and earlier.at <= label.at)):
            standing[about] = label
            new.append(label)
            flagged += not found.holds
    return new, flagged


def by_changed_columns(flags: Sequence[Flag]) -> dict[tuple[str, ...], list[Flag]]:
    """The largest group first."""
    groups = defaultdict(list)
    for flag in flags:
        groups[tuple(sorted({one.column for one in flag.found.left.changes + flag.found.right.changes}))].append(flag)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def keep(workspace: Workspace, user: User, flags: Sequence[Flag]) -> Receipt:
    """Carries these answers over to their records as they are now, unless someone has dealt with them meanwhile."""
    flags = _still_open(workspace, flags)
    events = [(key, event) for flag in flags if (key := flag.found.key) is not None for event in flag.events]
    done = f"Kept {counted(len(flags), 'label')} for records that had changed."
    return Receipt(done, _save(workspace, user, _for_today(workspace, events), done))


def dismiss(workspace: Workspace, user: User, flags: Sequence[Flag]) -> Receipt:
    """The labels stay unused, and are no longer listed or exported. They count again if their records come back."""
    ids = [flag.events[-1].id for flag in _still_open(workspace, flags)]
    done = f"Dismissed {counted(len(ids), 'flagged label')}."
    return Receipt(done, stored.dismiss_labels(workspace.project, user.name, ids, done))


def _still_open(workspace: Workspace, flags: Sequence[Flag]) -> list[Flag]:
    open = {flag.events[-1].id for flag in label_book(workspace).flags}
    if not (left := [flag for flag in flags if flag.events[-1].id in open]):
        raise KatmatchError("Someone has dealt with those labels meanwhile, so nothing was changed.")
    return left


def set_withdrawn(workspace: Workspace, user: User, action: int, author: str, withdrawn: bool) -> None:
    """Undoes or redoes an action of `author`'s."""
    if author != user.name:
        user.require_expert("undo or redo what someone else did")
    stored.set_withdrawn(workspace.project, user.name, action, withdrawn)


def _for_today(workspace: Workspace, events: Sequence[tuple[int, Labelled]]) -> list[Labelled]:
    subjects = describe(workspace.records, Pairs.from_keys([key for key, _ in events]))
    return [
        Labelled(*about, one.answer, one.purpose, one.author, one.expert, one.at)
        for about, (_, one) in zip(subjects, events, strict=True)
    ]


def _save(workspace: Workspace, user: User, labels: list[Labelled], note: str) -> int:
    """They keep their authors and times, but have no more authority than whoever brings them in."""
    vouched = (replace(one, expert=one.expert and user.is_expert) for one in labels)
    return stored.add_labels(workspace.project, user.name, "batch", vouched, note)
