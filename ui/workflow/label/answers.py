"""Asking for labels and recording them."""

from collections.abc import Sequence

import polars as pl

from engine.data.labels import Labels
from engine.data.pairs import NO_PAIRS, Pairs
from engine.errors import KatmatchError
from engine.io.label_files import read_labels
from engine.learning import label_diagnosis
from engine.learning.active_sampler import next_pair
from store import labels as stored
from store.draws import draws
from store.labels import Answer, LabelEvent, Labelled, Purpose
from ui.workflow.data import uploads
from ui.workflow.label.book import label_book
from ui.workflow.label.claims import claim, hand_back
from ui.workflow.label.snapshots import has_ids, snapshots
from ui.workflow.memo import remembered
from ui.workflow.users import User
from ui.workflow.workspace import Workspace

USUALLY_ENOUGH = 100
MOST_IMPORTED = 200_000

_change = remembered()(label_diagnosis.change)
_suspects = remembered()(label_diagnosis.suspects)


def pair_to_label(workspace: Workspace, user: User) -> Pairs:
    """Empty when the pairs have run out."""

    def choose(taken: Pairs) -> Pairs:
        book = label_book(workspace)
        return next_pair(workspace.pool, book.training, taken + book.asked("train", "test") + check_pairs(workspace))

    return claim(workspace, user, "train", choose)


def check_pairs(workspace: Workspace) -> Pairs:
    """The check sample, in the order that it is asked."""
    return sum((draw.pairs for draw in draws(workspace.project, workspace.digest)), NO_PAIRS)


def record(
    workspace: Workspace,
    user: User,
    pairs: Pairs,
    answers: Sequence[Answer],
    purpose: Purpose = "train",
    settles: bool = False,
) -> None:
    """The answers are on disk when this returns."""
    if settles:
        user.require_expert("overrule other people's labels")
    records = workspace.records
    left, right = records.in_file_order(pairs)
    ids, seen = (records.ids[left], records.ids[right]), (snapshots(records, 0, left), snapshots(records, 1, right))
    labelled = [Labelled(*parts) for parts in zip(answers, *ids, *seen, strict=True)]
    stored.add_labels(workspace.project, user.name, purpose, labelled, settles)


def answer(workspace: Workspace, user: User, pair: Pairs, given: Answer, purpose: Purpose = "train") -> None:
    """One person's answer on one pair. Giving the same again, as a held key does, adds nothing."""
    standing = label_book(workspace).answers[purpose].get(int(pair.keys[0]), [])
    if not any((event.author, event.answer) == (user.name, given) for event in standing):
        record(workspace, user, pair, [given], purpose)


def undo(workspace: Workspace, user: User, purpose: Purpose = "train") -> int:
    """Withdraws the user's last answer or import, and says how many labels that was. A single pair is asked again."""
    before = label_book(workspace).answers[purpose]
    action = stored.withdraw_last(workspace.project, user.name, purpose)
    undone = [key for key, events in before.items() if any(event.action == action for event in events)]
    if len(undone) == 1:
        hand_back(workspace, user, purpose, Pairs.from_keys(undone))
    return len(undone)


def import_labels(workspace: Workspace, user: User, name: str, content: bytes, purpose: Purpose = "train") -> Labels:
    """All of the file's labels are saved, or none."""
    upload = uploads.keep_file(workspace.project, name, content)
    try:
        labels = read_labels(workspace.project.subfolder("tables") / upload.file, workspace.records, name)
    finally:
        uploads.discard(workspace.project, upload)
    if not 0 < len(labels) <= MOST_IMPORTED:
        raise KatmatchError(f"{name} has {len(labels):,} labels. A file must have from 1 to {MOST_IMPORTED:,}.")
    record(workspace, user, labels.pairs, ["match" if match else "no_match" for match in labels.match], purpose)
    return labels


def label_frame(workspace: Workspace) -> tuple[Pairs, pl.DataFrame]:
    """The training labels in the form that `katmatch learn --labels` reads. A pair in conflict is unsure."""
    book = label_book(workspace)
    pairs, agreed, events = book.asked("train"), book.agreed("train"), book.answers["train"].values()
    words = dict(zip(agreed.pairs.keys.tolist(), ("yes" if match else "no" for match in agreed.match), strict=True))
    return pairs, workspace.records.id_frame(pairs).with_columns(
        label=pl.Series([words.get(key, "unsure") for key in pairs.keys.tolist()], dtype=pl.String),
        author=pl.Series([", ".join(event.author for event in own) for own in events], dtype=pl.String),
        time=pl.Series([f"{own[-1].at:%Y-%m-%d %H:%M} UTC" for own in events], dtype=pl.String),
    )


def successor(workspace: Workspace, event: LabelEvent) -> Pairs:
    """The pair that a stale label's ids name today, if both still exist in the columns that they came from."""
    records = workspace.records
    places = [records.positions(side, pl.Series([id]))[0] for side, id in enumerate((event.left_id, event.right_id))]
    same_ids = all(
        has_ids(records.tables[-side], one) for side, one in enumerate((event.left_record, event.right_record))
    )
    exists = same_ids and min(places) >= 0 and places[0] != places[1]
    return Pairs.of(places[:1], places[1:]) if exists else NO_PAIRS


def advice(workspace: Workspace) -> tuple[bool, str]:
    """Whether more labels have stopped changing decisions, and the same in words."""
    labels = label_book(workspace).training
    if len(labels) < 3 * label_diagnosis.STEP:
        return False, f"Label at least {3 * label_diagnosis.STEP} pairs. About {USUALLY_ENOUGH} is usually enough."
    if labels.match.all() or not labels.match.any():
        return False, "All labels are of one kind so far. Rules need both matches and non-matches."
    known = labels[: len(labels) // label_diagnosis.STEP * label_diagnosis.STEP]
    change = _change(workspace.pool, known)
    said = (
        f"Labels {len(known) - label_diagnosis.STEP + 1} to {len(known)} changed {change:.1%} of the likely matches. "
    )
    settled = change < label_diagnosis.SETTLED
    return settled, said + ("More will add little, so you can stop here." if settled else "More still help.")


def suspects(workspace: Workspace) -> Pairs:
    labels = label_book(workspace).training
    return labels.pairs[_suspects(workspace.pool, labels)]
