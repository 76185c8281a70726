"""The stored labels as they stand for today's tables: which count, which conflict, and whose records changed."""

import threading
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from engine.data.answers import PURPOSES, AnswerBook, Labelled, Purpose, Whereabouts, whereabouts
from engine.data.snapshots import ID_COLUMN
from store.labels import LabelEvent, label_events, set_aside
from ui.workflow.memo import remembered
from ui.workflow.workspace import Workspace


@dataclass(frozen=True)
class Flag:
    """The answers on a pair whose records have changed or gone. They are kept, and not used."""

    events: list[LabelEvent]
    found: Whereabouts


@dataclass(frozen=True, eq=False)
class LabelBook(AnswerBook[LabelEvent]):
    flags: list[Flag]
    dismissed: int
    """How many further flags nobody wants to see."""
    revision: Hashable

    @property
    def events(self) -> list[tuple[int, LabelEvent]]:
        """Every answer that is not flagged, with its pair's key."""
        return [(key, one) for by_pair in self.answers.values() for key, own in by_pair.items() for one in own]


@dataclass
class _Ledger:
    """Every label so far, with what became of its records. Only new ones need looking up."""

    entries: list[tuple[LabelEvent, Whereabouts]] = field(default_factory=list)
    book: LabelBook | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


@remembered(1)
def _ledger(workspace: Workspace) -> _Ledger:
    return _Ledger()


def label_book(workspace: Workspace) -> LabelBook:
    ledger = _ledger(workspace)
    with ledger.lock:
        new = label_events(workspace.project, after=ledger.entries[-1][0].id if ledger.entries else 0)
        ledger.entries += zip(new, whereabouts(workspace.records, new), strict=True)
        withdrawn, dismissed = set_aside(workspace.project)
        revision = len(ledger.entries), withdrawn, dismissed
        if ledger.book is None or ledger.book.revision != revision:
            standing = [entry for entry in ledger.entries if entry[0].action not in withdrawn]
            ledger.book = _book(standing, dismissed, revision, workspace.records.linking)
        return ledger.book


def _book(
    entries: Sequence[tuple[LabelEvent, Whereabouts]], dismissed: frozenset[int], revision: Hashable, linking: bool
) -> LabelBook:
    answers: dict[Purpose, dict[int, list[LabelEvent]]] = {purpose: {} for purpose in PURPOSES}
    flags: dict[Hashable, Flag] = {}
    for event, found in entries:
        if found.holds and (key := found.key) is not None:
            if flags:
                flags.pop(subject(event, linking), None)  # Labelled again since its records changed.
            answers[event.purpose][key] = _after(answers[event.purpose].get(key, []), event)
        else:
            earlier = flags.get(about := subject(event, linking))
            flags[about] = Flag(_after(earlier.events if earlier else [], event), found)
    shown = [flag for flag in flags.values() if flag.events[-1].id not in dismissed]
    return LabelBook(answers, shown, len(flags) - len(shown), revision)


def _after(earlier: list[LabelEvent], event: LabelEvent) -> list[LabelEvent]:
    """An answer replaces its author's earlier one. A file may name any author, so it replaces only what is its own."""

    def replaced(one: LabelEvent) -> bool:
        return event.settles or (one.author == event.author and event.entered_by in (one.author, one.entered_by))

    return [*(one for one in earlier if not replaced(one)), event]


def subject(label: Labelled, linking: bool) -> Hashable:
    """What a label is about, in any version of the tables. A row number names no record, so the content stands in."""
    sides = (label.left_id, label.left_record), (label.right_id, label.right_record)
    left, right = (id if saved[ID_COLUMN] else tuple(saved.items()) for id, saved in sides)
    return label.purpose, (left, right) if linking else frozenset((left, right))
