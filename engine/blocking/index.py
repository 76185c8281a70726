"""One table's blocking tokens, sorted, so that the candidates of a single record are found without a pass over it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.blocking.keys import entries
from engine.blocking.parts import Tokeniser, key_parts, search_parts
from engine.data.arrays import Floats, Ints, ranges, run_starts
from engine.data.batches import in_parallel
from engine.data.records import Records
from engine.data.search_settings import Key

_MOST_COLUMNS = 16
_FEW_COLUMNS = 4
"""With fewer, a typo leaves little else to go by, so the many tokens that catch it are worth their memory."""
_STEPS = 60_000
"""A record asks by its rarest tokens until they have led to so many others. Commoner ones cost most and say least."""
_MOST_OF_A_KEY = 5
"""A key brings at most this many times as many records as were asked for, the most alike first."""


@dataclass(frozen=True, eq=False)
class Postings:
    """The records that hold each token of a key."""

    key: Key
    entries: Ints
    """Sorted, as `keys.entries` makes them."""
    low_bits: np.uint64

    @classmethod
    def of(cls, key: Key, records: Records) -> "Postings":
        found = np.sort(entries(Tokeniser(records.columns), key, records.distinct, records.layout))
        return cls(key, found[run_starts(found)], np.uint64(2 ** len(records).bit_length() - 1))

    def spans(self, tokeniser: Tokeniser, record: int) -> tuple[Ints, Ints]:
        """For each of the record's tokens, where its holders start and how many they are."""
        tokens = np.unique(tokeniser.of_key(self.key, np.array([record]))[1])
        starts = self.entries.searchsorted(tokens & ~self.low_bits)
        return starts, self.entries.searchsorted(tokens | self.low_bits, "right") - starts

    def holders(self, starts: Ints, sizes: Ints) -> Ints:
        return (self.entries[ranges(starts, sizes)] & self.low_bits).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Index:
    """Of the records that are no copy."""

    size: int
    parts: Sequence[Postings]
    """Those by which the batch compares a sample of its records with all others."""
    keys: Sequence[Postings]
    joins: Sequence[Postings]
    """Keys of which every holder must be compared."""

    @classmethod
    def of(cls, records: Records, keys: Sequence[Key], joins: Sequence[Key]) -> "Index":
        columns = records.most_telling(_MOST_COLUMNS)
        parts = [(part,) for column in columns for part in search_parts(column, columns)]
        if len(columns) < _FEW_COLUMNS:
            parts += [(part,) for column in columns for part in key_parts(column, columns) if part.form == "typo"]
        built = {one.key: one for one in in_parallel(lambda key: Postings.of(key, records), {*parts, *keys, *joins})}
        return cls(len(records), *([built[key] for key in own] for own in (parts, keys, joins)))

    def candidates(self, tokeniser: Tokeniser, record: int, count: int) -> Ints:
        """The `count` that are most like one of the tokeniser's records, and those that share a key with it."""
        alike, evidence = self._evidence(tokeniser, record)

        def best(some: Ints, most: int) -> Ints:
            return some[np.argsort(-evidence[some], kind="stable")[:most]]

        if len(alike) > count * len(self.parts):  # A record stands in `alike` once for each token that it shares.
            alike = alike[evidence[alike] >= np.partition(evidence[alike], at := -count * len(self.parts))[at]]
        keyed = [best(one.holders(*one.spans(tokeniser, record)), _MOST_OF_A_KEY * count) for one in self.keys]
        joined = [one.holders(*one.spans(tokeniser, record)) for one in self.joins]
        return np.unique(np.concatenate([best(np.unique(alike), count), *keyed, *joined]))

    def _evidence(self, tokeniser: Tokeniser, record: int) -> tuple[Ints, Floats]:
        """The records that share a token with this one, and for every record how rare the tokens are that it shares."""
        spans = [one.spans(tokeniser, record) for one in self.parts]
        counts = np.sort(np.concatenate([sizes[sizes > 0] for _, sizes in spans]))
        commonest = counts[np.cumsum(counts) - counts < _STEPS].max(initial=0)
        holders, weights = [], []
        for postings, (starts, sizes) in zip(self.parts, spans, strict=True):
            asked = (sizes > 0) & (sizes <= commonest)
            holders.append(postings.holders(starts[asked], sizes[asked]))
            rarity = np.log(1 + self.size / sizes[asked]) ** 2 / np.sqrt(max(len(sizes), 1))
            weights.append(np.repeat(rarity, sizes[asked]))
        alike = np.concatenate(holders)
        return alike, np.asarray(np.bincount(alike, np.concatenate(weights), self.size), float)
