"""The label file that the app exports: one row for each answer, with its author and what its records said.

Every reader of label files starts here. A file that has only ids and labels is left to `label_files`.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import polars as pl

from engine.data.answers import PURPOSES, Answer, AnswerBook, Labelled, describe, whereabouts
from engine.data.labels import Labels
from engine.data.log import Log
from engine.data.records import Records
from engine.data.snapshots import Snapshot, is_snapshot
from engine.errors import KatmatchError
from engine.io.cells import read_cells
from engine.io.label_files import answers, id_columns, locate_pairs, of_known_records, parse_labels, pick_columns

Use = Literal["learning", "overruling"]

SNAPSHOTS = ("left_as_labelled", "right_as_labelled")
COLUMNS = ("left_id", "right_id", "label", "purpose", "author", "role", "time", "flagged", *SNAPSHOTS)
_WORDS: dict[Answer, str] = {"match": "yes", "no_match": "no", "unsure": "unsure"}


def answer_frame(holding: Sequence[Labelled], flagged: Sequence[Labelled]) -> pl.DataFrame:
    rows = [
        (
            *(one.left_id, one.right_id, _WORDS[one.answer], one.purpose),
            *(one.author, "expert" if one.expert else "analyst", one.at.isoformat(), flag),
            *(json.dumps(one.left_record), json.dumps(one.right_record)),
        )
        for flag, labels in (("no", holding), ("yes", flagged))
        for one in labels
    ]
    return pl.DataFrame(rows, dict.fromkeys(COLUMNS, pl.String), orient="row")


def is_export(cells: pl.DataFrame) -> bool:
    return set(SNAPSHOTS) <= set(cells.columns)


def read_labels(path: Path, records: Records, use: Use, log: Log) -> Labels:
    return labels_for(use, read_cells(path), records, path.name, log)


def labels_for(use: Use, cells: pl.DataFrame, records: Records, source: str, log: Log) -> Labels:
    """Of an export, the labels that the app would put to this use on these tables. Of any other file, all."""
    if not is_export(cells):
        return parse_labels(cells, records, source, log)
    labels = parse_answers(cells, records, source, log, "Unknown")
    book, flagged = AnswerBook[Labelled]({purpose: {} for purpose in PURPOSES}), 0
    for label, found in zip(labels, whereabouts(records, labels), strict=True):
        if found.holds and found.key is not None:
            book.answers[label.purpose].setdefault(found.key, []).append(label)
        else:
            flagged += 1
    if flagged:
        log.warn(f"{source}: Skipped {flagged:,} of {len(labels):,} labels, whose records have changed or gone.")
    if book.conflicts:
        log.warn(f"{source}: People disagree on {len(book.conflicts):,} of its pairs, which count as unlabelled.")
    return book.training if use == "learning" else book.overruling


def parse_answers(cells: pl.DataFrame, records: Records, source: str, log: Log, author: str) -> list[Labelled]:
    """Every answer of any label file. Where a row does not say, it is `author`'s, as an expert, on today's records."""
    if is_export(cells):
        frame = pick_columns(cells, COLUMNS, source)
    else:
        parse_labels(cells, records, source, Log())  # Refuses a file that contradicts itself.
        credit = ("author", "time") if {"author", "time"} <= set(cells.columns) else ()
        frame = pick_columns(cells, ("left_id", "right_id", "label", *credit), source)
    frame = frame.with_columns(pl.lit(None).alias(name) for name in COLUMNS if name not in frame.columns)
    frame = frame.cast(pl.String).filter(pl.col("label").str.strip_chars() != "")
    frame = frame.with_columns(*id_columns(frame, records), label=answers(frame["label"], source))

    recorded = pl.all_horizontal(pl.col(SNAPSHOTS).is_not_null())
    saved, bare = frame.filter(recorded), of_known_records(frame.filter(~recorded), records, source, log)
    subjects = [
        (left or "", right or "", _snapshot(one, source), _snapshot(other, source))
        for left, right, one, other in saved.select("left_id", "right_id", *SNAPSHOTS).iter_rows()
    ]
    pairs, now = locate_pairs(bare, records, source), datetime.now(UTC)
    subjects += describe(records, pairs[pairs.a != pairs.b])
    rows = pl.concat([saved, bare.filter(pairs.a != pairs.b)]).iter_rows(named=True)
    labels = [_labelled(subject, row, source, author, now) for subject, row in zip(subjects, rows, strict=True)]
    expected = [label for label, flag in zip(labels, saved["flagged"], strict=False) if flag != "yes"]
    if 2 * (gone := sum(one.key is None for one in whereabouts(records, expected))) > len(expected):
        raise KatmatchError(
            f"{gone:,} of the {len(labels):,} labels in {source} are about records that are not in these tables. "
            "Check that it was exported for the same tables."
        )
    return labels


def _labelled(
    subject: tuple[str, str, Snapshot, Snapshot], row: dict[str, Any], source: str, author: str, now: datetime
) -> Labelled:
    if (purpose := row["purpose"] or "train") not in PURPOSES:
        raise KatmatchError(f"{source} has the purpose “{purpose[:60]}”. It must be one of {', '.join(PURPOSES)}.")
    answer: Answer = "unsure" if row["label"] is None else "match" if row["label"] else "no_match"
    by = " ".join((row["author"] or "").split()) or author
    return Labelled(*subject, answer, purpose, by, row["role"] != "analyst", _time(row["time"], now))


def _time(text: str | None, now: datetime) -> datetime:
    """Never in the future, or no later answer could replace this one."""
    with suppress(ValueError):
        at = datetime.fromisoformat((text or "").removesuffix(" UTC"))
        return min(at if at.tzinfo else at.replace(tzinfo=UTC), now)
    return now


def _snapshot(text: str, source: str) -> Snapshot:
    with suppress(ValueError, RecursionError):
        if is_snapshot(saved := json.loads(text)):
            return saved
    raise KatmatchError(f"{source} has a damaged copy of a record: “{text[:60]}”. Export the labels again.")
