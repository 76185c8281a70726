"""The stored labels as they stand for today's tables: which count, which conflict, and whose records changed."""

import threading
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.data.records import Records
from store.labels import LabelEvent, Purpose, label_events, withdrawn_actions
from ui.workflow.label.snapshots import ID_COLUMN, find_records
from ui.workflow.memo import remembered
from ui.workflow.workspace import Workspace


@dataclass(frozen=True, eq=False)
class LabelBook:
    answers: dict[Purpose, dict[int, list[LabelEvent]]]
    """By purpose and pair key, in the order first labelled: each author's latest answer."""
    stale: list[LabelEvent]
    """Labels whose records have changed or gone. They are kept, and not used."""
    revision: tuple[int, int]

    def asked(self, *purposes: Purpose) -> Pairs:
        """The pairs that have any answer, unsure ones too."""
        return Pairs.from_keys([key for purpose in purposes for key in self.answers[purpose]])

    def agreed(self, purpose: Purpose) -> Labels:
        """The pairs on which all sure answers agree."""
        return _labels({key: _sure(events) for key, events in self.answers[purpose].items() if len(_sure(events)) == 1})

    @property
    def training(self) -> Labels:
        """All that models may learn from: no answer from the check sample, and no pair of the test set."""
        labels = self.agreed("train")
        return labels[self.asked("test").find(labels.pairs) < 0]

    @property
    def overruling(self) -> Labels:
        """What overrules the rules in the output. Where purposes differ on a pair, the latest answer stands."""
        clear = [item for by_pair in self.answers.values() for item in by_pair.items() if len(_sure(item[1])) == 1]
        return _labels({key: _sure(events) for key, events in sorted(clear, key=lambda item: item[1][-1].id)})

    @property
    def conflicts(self) -> list[tuple[Purpose, Pairs, list[LabelEvent]]]:
        return [
            (purpose, Pairs.from_keys([key]), events)
            for purpose, by_pair in self.answers.items()
            for key, events in by_pair.items()
            if len(_sure(events)) > 1
        ]


def _labels(answers: dict[int, set[str]]) -> Labels:
    return Labels(Pairs.from_keys(list(answers)), np.array(["match" in one for one in answers.values()], bool))


def _sure(events: Iterable[LabelEvent]) -> set[str]:
    return {event.answer for event in events if event.answer != "unsure"}


@dataclass
class _Ledger:
    """Every label so far with its pair's key, or None. Only new ones need looking up."""

    entries: list[tuple[LabelEvent, int | None]] = field(default_factory=list)
    book: LabelBook | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


@remembered(1)
def _ledger(workspace: Workspace) -> _Ledger:
    return _Ledger()


def label_book(workspace: Workspace) -> LabelBook:
    ledger = _ledger(workspace)
    with ledger.lock:
        new = label_events(workspace.project, after=ledger.entries[-1][0].id if ledger.entries else 0)
        ledger.entries += zip(new, _keys(workspace.records, new), strict=True)
        withdrawn = withdrawn_actions(workspace.project)
        revision = len(ledger.entries), len(withdrawn)
        if ledger.book is None or ledger.book.revision != revision:
            standing = [entry for entry in ledger.entries if entry[0].action not in withdrawn]
            ledger.book = _book(standing, revision, workspace.records.linking)
        return ledger.book


def _book(entries: Sequence[tuple[LabelEvent, int | None]], revision: tuple[int, int], linking: bool) -> LabelBook:
    answers: dict[Purpose, dict[int, list[LabelEvent]]] = {"train": {}, "check": {}, "test": {}}
    stale: dict[Hashable, LabelEvent] = {}
    for event, key in entries:
        if key is None:
            stale[_subject(event, linking)] = event
            continue
        if stale:
            stale.pop(_subject(event, linking), None)  # Labelled again since its records changed.
        earlier = [] if event.settles else answers[event.purpose].get(key, [])
        answers[event.purpose][key] = [*(one for one in earlier if one.author != event.author), event]
    return LabelBook(answers, list(stale.values()), revision)


def _subject(event: LabelEvent, linking: bool) -> Hashable:
    """What a label is about, in any version of the tables. A row number names no record, so the content stands in."""
    sides = (event.left_id, event.left_record), (event.right_id, event.right_record)
    left, right = (id if saved[ID_COLUMN] else tuple(saved.items()) for id, saved in sides)
    return event.purpose, (left, right) if linking else frozenset((left, right))


def _keys(records: Records, events: Sequence[LabelEvent]) -> list[int | None]:
    if not events:
        return []
    left = find_records(records, 0, [event.left_id for event in events], [event.left_record for event in events])
    right = find_records(records, 1, [event.right_id for event in events], [event.right_record for event in events])
    found = (left >= 0) & (right >= 0) & (left != right)
    return [key if ok else None for key, ok in zip(Pairs.of(left, right).keys.tolist(), found, strict=True)]
