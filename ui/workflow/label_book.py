"""The stored labels as they stand for today's tables: which count, which conflict, and whose records changed."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from engine.arrays import Ints
from engine.labels import Labels
from engine.pairs import Pairs
from engine.records import Records
from store.labels import LabelEvent, Purpose, Snapshot, label_events, withdrawn_actions
from ui.workflow.workspace import Workspace

ID_COLUMN = ""
"""Under this key, which no column has, a snapshot names the column that its id came from."""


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


def label_book(workspace: Workspace) -> LabelBook:
    ledger = workspace.remember("ledger", None, _Ledger)
    with ledger.lock:
        new = label_events(workspace.project, after=ledger.entries[-1][0].id if ledger.entries else 0)
        ledger.entries += zip(new, _keys(workspace.records, new), strict=True)
        withdrawn = withdrawn_actions(workspace.project)
        revision = len(ledger.entries), len(withdrawn)
        if ledger.book is None or ledger.book.revision != revision:
            ledger.book = _book([entry for entry in ledger.entries if entry[0].action not in withdrawn], revision)
        return ledger.book


def _book(entries: Sequence[tuple[LabelEvent, int | None]], revision: tuple[int, int]) -> LabelBook:
    answers: dict[Purpose, dict[int, list[LabelEvent]]] = {"train": {}, "check": {}, "test": {}}
    stale: dict[tuple[str, str, Purpose], LabelEvent] = {}
    for event, key in entries:
        if key is None:
            stale[event.left_id, event.right_id, event.purpose] = event
            continue
        for ids in ((event.left_id, event.right_id), (event.right_id, event.left_id)):
            stale.pop((*ids, event.purpose), None)  # Labelled again since its records changed.
        earlier = [] if event.settles else answers[event.purpose].get(key, [])
        answers[event.purpose][key] = [*(one for one in earlier if one.author != event.author), event]
    return LabelBook(answers, list(stale.values()), revision)


def snapshots(records: Records, side: int, positions: Ints) -> list[dict[str, str | None]]:
    table = records.tables[-side]
    return [row | {ID_COLUMN: table.id_column} for row in table.values[records.rows[positions]].to_dicts()]


def _keys(records: Records, events: Sequence[LabelEvent]) -> list[int | None]:
    if not events:
        return []
    left = _find(records, 0, [event.left_id for event in events], [event.left_record for event in events])
    right = _find(records, 1, [event.right_id for event in events], [event.right_record for event in events])
    found = (left >= 0) & (right >= 0) & (left != right)
    return [key if ok else None for key, ok in zip(Pairs.of(left, right).keys.tolist(), found, strict=True)]


def _find(records: Records, side: int, ids: list[str], saved: list[Snapshot]) -> Ints:
    """Where each labelled record is now, or -1.

    It is under its id, if that record is unchanged. If the ids mean something else now (row numbers, or another id
    column), it is the one record with the same content.
    """
    table = records.tables[-side]
    places = records.positions(side, pl.Series(ids, dtype=pl.String)).copy()
    now = snapshots(records, side, places.clip(records.spans[side].start))
    lost: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for i, place in enumerate(places):
        same_ids = saved[i][ID_COLUMN] == table.id_column
        if place < 0 or not same_ids or not _same(saved[i], now[i]):
            places[i] = -1
            if table.id_column is None or not same_ids:
                lost[tuple(name for name in saved[i] if name in table.values.columns)].append(i)
    for columns, group in lost.items():
        if columns:
            places[group] = _by_content(records, side, columns, [saved[i] for i in group])
    return places


def _by_content(records: Records, side: int, columns: tuple[str, ...], saved: list[Snapshot]) -> Ints:
    values, span = records.tables[-side].values, records.spans[side]
    keys = {str(n): name for n, name in enumerate(columns)}
    there = pl.DataFrame({key: values[name][records.rows[span]] for key, name in keys.items()})
    there = there.with_row_index("place", span.start).unique(list(keys), keep="none")
    wanted = pl.DataFrame({key: pl.Series([one[name] for one in saved], dtype=pl.String) for key, name in keys.items()})
    found = wanted.join(there, on=list(keys), how="left", nulls_equal=True, maintain_order="left")
    return found["place"].cast(pl.Int32).fill_null(-1).to_numpy()


def _same(saved: Snapshot, now: Snapshot) -> bool:
    """Columns that were added or removed since do not count as a change."""
    shared = saved.keys() & now.keys() - {ID_COLUMN}
    return bool(shared) and all(saved[name] == now[name] for name in shared)
