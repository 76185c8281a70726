"""People's answers as they were given, and which of them stand. The app and the commands both decide that here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Generic, Literal, TypeVar

import numpy as np

from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.snapshots import Snapshot, Trace, snapshots, trace_records

Purpose = Literal["train", "check", "test"]
PURPOSES: tuple[Purpose, ...] = ("train", "check", "test")
Answer = Literal["match", "no_match", "unsure"]


@dataclass(frozen=True)
class Labelled:
    """An answer, with what the two records said at the time: an id alone may later name another record."""

    left_id: str
    right_id: str
    left_record: Snapshot
    right_record: Snapshot
    answer: Answer
    purpose: Purpose
    author: str
    expert: bool
    at: datetime


L = TypeVar("L", bound=Labelled)


def describe(records: Records, pairs: Pairs) -> list[tuple[str, str, Snapshot, Snapshot]]:
    """For each pair, the first four fields of a `Labelled`."""
    left, right = records.in_file_order(pairs)
    seen = snapshots(records, left), snapshots(records, right)
    return list(zip(records.references[left], records.references[right], *seen, strict=True))


@dataclass(frozen=True)
class Whereabouts:
    """What became of a label's two records."""

    left: Trace
    right: Trace

    @property
    def key(self) -> int | None:
        """That of the pair which they form today, changed or not. None if one is gone."""
        a, b = sorted((self.left.position, self.right.position))
        return a << 32 | b if 0 <= a < b else None

    @property
    def holds(self) -> bool:
        return self.key is not None and not (self.left.changes or self.right.changes)


def whereabouts(records: Records, labels: Sequence[Labelled]) -> list[Whereabouts]:
    if not labels:
        return []
    ids = [one.left_id for one in labels], [one.right_id for one in labels]
    saved = [one.left_record for one in labels], [one.right_record for one in labels]
    both = trace_records(records, [0] * len(labels) + [1] * len(labels), ids[0] + ids[1], saved[0] + saved[1])
    return list(map(Whereabouts, both[: len(labels)], both[len(labels) :]))


def deciding(labels: Iterable[L]) -> list[L]:
    """The sure answers among these. Where an expert has given one, those of analysts do not count."""
    sure = [one for one in labels if one.answer != "unsure"]
    return [one for one in sure if one.expert] or sure


@dataclass(frozen=True, eq=False)
class AnswerBook(Generic[L]):
    answers: dict[Purpose, dict[int, list[L]]]
    """By purpose and pair key, in the order first labelled: each author's latest answer."""

    def asked(self, *purposes: Purpose) -> Pairs:
        """The pairs that have any answer, unsure ones too."""
        return Pairs.from_keys([key for purpose in purposes for key in self.answers[purpose]])

    def on(self, pair: Pairs) -> list[L]:
        return [one for by_pair in self.answers.values() for one in by_pair.get(int(pair.keys[0]), [])]

    def agreed(self, purpose: Purpose) -> Labels:
        """The pairs on which the deciding answers agree."""
        return _labels(self._agreed[purpose])

    @cached_property
    def training(self) -> Labels:
        """All that models may learn from: no answer from the check sample, and no pair of the test set."""
        labels = self.agreed("train")
        return labels[self.asked("test").find(labels.pairs) < 0]

    @cached_property
    def rulings(self) -> dict[int, L]:
        """By pair key, the answer that overrules the rules. Among purposes an expert's stands, and then the latest."""
        agreed = [item for by_pair in self._agreed.values() for item in by_pair.items()]
        return dict(sorted(agreed, key=lambda item: (item[1].expert, item[1].at)))

    @cached_property
    def overruling(self) -> Labels:
        return _labels(self.rulings)

    @cached_property
    def conflicts(self) -> list[tuple[Purpose, Pairs, list[L]]]:
        return [
            (purpose, Pairs.from_keys([key]), labels)
            for purpose, by_pair in self.answers.items()
            for key, labels in by_pair.items()
            if key not in self._agreed[purpose] and deciding(labels)
        ]

    @cached_property
    def _agreed(self) -> dict[Purpose, dict[int, L]]:
        agreed: dict[Purpose, dict[int, L]] = {purpose: {} for purpose in PURPOSES}
        for purpose, by_pair in self.answers.items():
            for key, labels in by_pair.items():
                sure = deciding(labels)
                if len({one.answer for one in sure}) == 1:
                    agreed[purpose][key] = max(sure, key=lambda one: one.at)
        return agreed


def _labels(answers: Mapping[int, Labelled]) -> Labels:
    return Labels(Pairs.from_keys(list(answers)), np.array([one.answer == "match" for one in answers.values()], bool))
