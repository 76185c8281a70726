"""The search for candidates. Identical records are searched once, and the effort changes smoothly with size."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from engine.blocking.key_choice import SIZING, Sizing, choose_keys, sharing
from engine.blocking.keys import Blocks, entries, key_pairs
from engine.blocking.parts import Tokeniser, key_parts, search_parts
from engine.blocking.probes import HELD_OUT, MOST_PROBES, Nearest, probe
from engine.blocking.word_search import by_words
from engine.data.arrays import Bools, Floats, Ints, compacted
from engine.data.attribute import Attribute
from engine.data.batches import in_parallel, once
from engine.data.column import EMPTY, Column
from engine.data.excerpt import Excerpt
from engine.data.layout import Layout
from engine.data.pairs import NO_PAIRS, Pairs
from engine.data.records import Records
from engine.data.search_settings import CandidateSettings, Key, Part
from engine.data.tokens import spread_over

_MOST_COLUMNS = 16
"""Of a wide table, only the most telling columns form keys."""
_LIKELY_WORTH, _MATCH_WORTH = 200, 2000
"""How many pairs it is worth comparing to find one that looks like a match, and one that the rules match."""
_SURE = 0.99
_BYSTANDERS, _TELLING_ALONE = 300, 10
"""So many pairs are sampled for each column in which a record has fewer than ten such partners."""
_FIRST_SHARE = 0.05
"""How much of the budget may be spent before the rules have said what matches."""
_KEYS = TypeAdapter(tuple[Key, ...])


@dataclass(frozen=True, eq=False)
class Search:
    candidates: Pairs
    """Each once, and sorted."""
    keys: tuple[Key, ...]
    unreached: Nearest
    """The probes' nearest pairs that no key and no rare word led to. They stand for many that are no candidates."""

    def with_more(self, found: Pairs, keys: Sequence[Key] = ()) -> "Search":
        """`found` must be sorted."""
        left = self.unreached[found.places(self.unreached.pairs) < 0]
        return Search((self.candidates + found).unique(), (*self.keys, *keys), left)

    def weights(self) -> Floats:
        """How many pairs each candidate stands for."""
        weights = np.ones(len(self.candidates), np.float32)
        weights[self.candidates.places(self.unreached.pairs)] = self.unreached.weights
        return weights

    def arrays(self) -> dict[str, Any]:
        """As `numpy.savez` takes them."""
        keys, unreached = _KEYS.dump_json(self.keys).decode(), vars(self.unreached)
        return unreached | {"pairs": self.unreached.pairs.keys, "candidates": self.candidates.keys, "keys": keys}

    @classmethod
    def of_arrays(cls, saved: Mapping[str, Any]) -> "Search":
        unreached = Nearest(Pairs.from_keys(saved["pairs"]), *(saved[one.name] for one in fields(Nearest)[1:]))
        return cls(Pairs.from_keys(saved["candidates"]), _KEYS.validate_json(str(saved["keys"])), unreached)


def settings_for(records: Records) -> CandidateSettings:
    if not records.linking:  # One table may hold many records of a thing, so a key of many records is still a sign.
        return CandidateSettings(closeness=0.35, lone_key=100)
    return CandidateSettings(closeness=0.7)


@dataclass(frozen=True, eq=False)
class Searcher:
    """Works on the records that are no copy, numbered among themselves."""

    records: Records
    settings: CandidateSettings

    def search(self) -> Search:
        prose = any(attribute.is_prose for attribute in self.records.attributes)
        nearest = probe(self._tokeniser, self._parts(search_parts), self._layout)
        nearest = replace(nearest, pairs=self._outward(nearest.pairs))
        worded = self._outward(by_words(self._excerpt.whole, self._layout, self.settings)) if prose else NO_PAIRS
        search = Search((worded + nearest.pairs + self._copies()).unique(), (), nearest[worded.find(nearest.pairs) < 0])
        # Only those that come near their probe's best are worth a closer look.
        left = nearest[
            (nearest.behind(nearest.evidence) < 4 + nearest.evidence.clip(0)) & ~nearest.held_out & ~nearest.further
        ]
        shared = self._shared(left.pairs)
        likely = self._likely(left, shared) * (worded.find(left.pairs) < 0)
        worth = np.where(likely > _SURE, _MATCH_WORTH, _LIKELY_WORTH * likely) * left.weights
        budget = _FIRST_SHARE * self.settings.pair_budget * len(self._layout) + self.settings.least_budget
        return self._with_bystanders(self.widened(search, self._chosen(search, shared, worth, budget)))

    def missing_keys(self, search: Search, missed: Bools, vital: Bools) -> list[Key]:
        """Keys for the `missed` among the unreached pairs. One that is not `vital` joins its cluster another way."""
        wanted = missed & ~search.unreached.held_out
        worth = (search.unreached.weights * np.where(vital, _MATCH_WORTH, _LIKELY_WORTH))[wanted]
        return self._chosen(search, self._shared(search.unreached.pairs[wanted]), worth, self._budget)

    def is_cheap(self, key: Key) -> bool:
        """Whether it costs so little that it need not be shown to find anything."""
        cost = self._sizing.cost(key)
        return bool(
            self._sizing.total(cost.pairs, cost.entries) <= len(self._layout) / 2 + self.settings.least_budget / 3
        )

    def affordable(self, keys: Sequence[Key]) -> list[Key]:
        """Of keys that were chosen on other tables, those that these can bear."""
        kept, left = [], float(self._budget)
        for key in keys:
            if (pairs := self._sizing.cost(key).pairs) <= left:
                kept.append(key)
                left -= pairs
        return kept

    def widened(self, search: Search, keys: Sequence[Key]) -> Search:
        if not (keys := [key for key in keys if key not in search.keys]):
            return search
        return search.with_more(Pairs.joined(in_parallel(self._pairs, keys)).unique(), keys)

    @property
    def _budget(self) -> int:
        return self.settings.pair_budget * len(self._layout) + self.settings.least_budget

    def _chosen(self, search: Search, shared: dict[Part, Bools], worth: Floats, budget: float) -> list[Key]:
        worth = np.where(worth > _LIKELY_WORTH / 50, worth * HELD_OUT / (HELD_OUT - 1), 0)
        return choose_keys(shared, worth, self._sizing, budget, search.keys)

    def _with_bystanders(self, search: Search) -> Search:
        """Adds a sample of the pairs that agree, or nearly, in just one column.

        They are nobody's nearest, but a rule on that column alone would match them, so the learner must see them.
        """
        sizing, found, weights = self._sizing, [], [np.zeros(0)]
        parts = list(
            {part.attribute: part for part in self._parts(key_parts) if part.form in ("same", "typo")}.values()
        )
        for part in (one for one in parts if sizing.cost((one,)).pairs < _TELLING_ALONE * len(self._layout)):
            pairs = Pairs.joined(list(sizing.blocks((part,)).every_pair(10**6))).unique()
            for other in (one for one in parts if one != part):
                pairs = pairs[~sharing(sizing.tokeniser, replace(other, form="same"), pairs)]
            found.append(pairs[spread_over(np.arange(len(pairs)), _BYSTANDERS)])
            weights.append(np.full(len(found[-1]), sizing.scale * len(pairs) / max(len(found[-1]), 1)))
        pairs = Pairs.joined(found)
        pairs = self._outward(Pairs(self._drawn[pairs.a], self._drawn[pairs.b]))
        new = np.unique(pairs.keys, return_index=True)[1]
        new = new[search.candidates.places(pairs[new]) < 0]
        more = Nearest(
            pairs[new],
            np.zeros(len(new)),
            MOST_PROBES + np.arange(len(new)),
            np.concatenate(weights)[new],
            np.ones(len(new), bool),
        )
        return Search((search.candidates + more.pairs).unique(), search.keys, search.unreached + more)

    def _likely(self, near: Nearest, shared: dict[Part, Bools]) -> Floats:
        """How much each pair looks like a match, before any label. A probe's pairs share about two matches' worth."""
        by_column: dict[str, Floats] = {}
        for part, joins in shared.items():
            by_column[part.attribute] = np.maximum(
                by_column.get(part.attribute, 0), joins * self._sizing.evidence(part)
            )
        evidence = np.maximum(sum(by_column.values()), near.evidence)
        likely = np.exp(-near.behind(evidence) / 4) / (1 + np.exp((np.log(self._layout.sizes.max()) - evidence) / 1.5))
        return np.asarray(likely / np.maximum(np.bincount(near.probes, likely)[near.probes] / 2, 1))

    def _shared(self, pairs: Pairs) -> dict[Part, Bools]:
        involved, places = compacted(np.concatenate([pairs.a, pairs.b]), len(self.records))
        few, within = Tokeniser(self.records.excerpt.only(involved).columns), Pairs(*np.split(places, 2))
        parts = self._parts(key_parts)
        return dict(zip(parts, in_parallel(lambda part: sharing(few, part, within), parts), strict=True))

    def _parts(self, of: Callable[[Column, Sequence[Column]], list[Part]]) -> list[Part]:
        columns = [self._sizing.tokeniser.columns[attribute.name] for attribute in self._telling]
        return [part for column in columns for part in of(column, columns)]

    def blocks(self, key: Key) -> Blocks:
        """Their members are numbered as in the records."""
        found = Blocks.of(entries(self._tokeniser, key, np.arange(len(self._layout)), self._layout), self._layout)
        return replace(found, members=self.records.distinct[found.members], layout=self.records.layout)

    def _pairs(self, key: Key) -> Pairs:
        whole = [part.attribute for part in key if part.form == "same"]
        further = next((one for one in self._telling if one.name not in whole), self._telling[0])
        return self._outward(key_pairs(self._tokeniser, key, self._layout, self._excerpt.columns[further.name]))

    def _copies(self) -> Pairs:
        """One pair stands for all those within a group of identical records."""
        originals = self.records.originals
        first = np.flatnonzero(originals[1:] == np.arange(len(originals) - 1))
        filled = np.logical_or.reduce([column.slots[first] != EMPTY for column in self.records.columns.values()])
        pairs = Pairs.of(first, first + 1)[filled]
        return pairs[self.records.layout.allows(pairs)]

    def _outward(self, pairs: Pairs) -> Pairs:
        return Pairs(self.records.distinct.take(pairs.a), self.records.distinct.take(pairs.b))

    @once
    def _excerpt(self) -> Excerpt:
        records = self.records
        return records.excerpt.only(records.distinct) if len(records.distinct) < len(records) else records.excerpt

    @once
    def _tokeniser(self) -> Tokeniser:
        return Tokeniser(self._excerpt.columns)

    @once
    def _layout(self) -> Layout:
        return self.records.layout.only(self.records.distinct)

    @once
    def _telling(self) -> tuple[Attribute, ...]:
        return tuple(column.attribute for column in self.records.most_telling(_MOST_COLUMNS))

    @once
    def _drawn(self) -> Ints:
        """The records on which keys are sized."""
        size, tables = SIZING // len(self._layout.within), pairwise(self._layout.bounds)
        return np.sort(np.concatenate([spread_over(np.arange(*ends), size, 1) for ends in tables]))

    @once
    def _sizing(self) -> Sizing:
        return Sizing(Tokeniser(self._excerpt.only(self._drawn).columns), self._layout.only(self._drawn), self._layout)


def lonely(candidates: Pairs, records: Records) -> Ints:
    """The records that have no candidate."""
    paired = np.zeros(len(records), bool)
    paired[candidates.a] = paired[candidates.b] = True
    return np.flatnonzero(~paired[records.originals])


def summary(records: Records, candidates: Pairs) -> str:
    if not len(candidates):
        return (
            "There are no candidate pairs: in no compared column do two records have the same word, the same start "
            "or end, or a nearby number."
        )
    alone = len(lonely(candidates, records))
    said = f" Records that resemble no other, and so have none: {alone:,}." * bool(alone)
    return f"{len(records):,} records give {len(candidates):,} candidate pairs.{said}"
