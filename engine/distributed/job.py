"""What every task knows: the rules, the shelf, and where each part's records stand."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from engine.blocking.word_keys import shard_starts
from engine.blocking.word_search import Spans
from engine.data.arrays import Ints
from engine.data.excerpt import Excerpt, make_fields, whole_field
from engine.distributed.shuffle import Shelf
from engine.rules.document import RuleSet

_parsed = lru_cache(maxsize=1)(RuleSet.model_validate_json)


@dataclass(frozen=True)
class Job:
    """A record's position is the one that it has in `Records`, and a part is a run of positions in one table."""

    rules: str
    shelf: Shelf
    left_count: int
    bounds: tuple[int, ...] = ()
    """Where each part starts, and where the last one ends."""
    information: tuple[float, ...] = ()
    batches: tuple[int, ...] = ()
    """The numbers of the batches of candidates."""

    @property
    def rule_set(self) -> RuleSet:
        return _parsed(self.rules)

    @property
    def linking(self) -> bool:
        return self.rule_set.task == "link"

    def __len__(self) -> int:
        return self.bounds[-1]

    @property
    def spans(self) -> Spans:
        return slice(0, self.left_count), slice(self.left_count if self.linking else 0, len(self))

    @property
    def parts(self) -> range:
        """Also the numbers of the shards, which divide words and keys as parts divide records."""
        return range(len(self.bounds) - 1)

    def part_of(self, positions: Ints) -> Ints:
        return np.searchsorted(self.bounds, positions, "right") - 1

    def shard_of(self, prints: Ints) -> Ints:
        return shard_starts(len(self.parts)).searchsorted(prints, "right")

    def excerpt(self, records: pl.DataFrame) -> Excerpt:
        """These records split into words, as yet with only their own statistics."""
        fields = make_fields({one.name: records[str(place)] for place, one in enumerate(self.rule_set.attributes)})
        return Excerpt(fields, whole_field(list(fields.values())))
