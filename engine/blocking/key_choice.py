"""Chooses the keys that bring together the most of some wanted pairs for the fewest other pairs (a greedy set cover).

A key's cost is measured on a sample of the records, so columns that say the same thing, such as a town and its
postcode, count once.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.blocking.keys import Blocks, entries, most_partners
from engine.blocking.parts import Tokeniser
from engine.data.arrays import Bools, Floats, hash_places
from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.data.search_settings import Key, Part
from engine.data.tokens import ODD

SIZING = 6000
"""How many records the cost of a key is measured on."""
MOST_KEYS, _MOST_PARTS, _BEAM = 24, 7, 4
_KEY_COST, _ENTRY_COST = 0.1, 0.15
"""What a key costs for each record, and for each token, where a pair costs 1."""
_NARROWER = 0.7
"""A further part must leave at most this share of a key's pairs."""
_SPLIT_LOSS = 0.7
"""The share of its pairs that a block is taken to lose when it is too large and has to be split."""


@dataclass(frozen=True)
class Cost:
    pairs: float
    entries: float
    kept: float = 1
    """The share of the wanted pairs that survive the splitting of blocks."""


@dataclass(frozen=True, eq=False)
class Sizing:
    """Estimates what keys cost in the whole tables, whose layout is `whole`, from some of their records."""

    tokeniser: Tokeniser
    layout: Layout
    whole: Layout
    _costs: dict[frozenset[Part], Cost] = field(default_factory=dict)

    def cost(self, key: Key) -> Cost:
        if (parts := frozenset(key)) not in self._costs:
            self._costs[parts] = self._measure(key)
        return self._costs[parts]

    @property
    def scale(self) -> float:
        """How many pairs of the whole tables one of the sample stands for."""
        return max(self.whole.possible, 1) / max(self.layout.possible, 1)

    def blocks(self, key: Key) -> Blocks:
        return Blocks.of(entries(self.tokeniser, key, np.arange(len(self.layout)), self.layout), self.layout)

    def _measure(self, key: Key) -> Cost:
        blocks, thinning = self.blocks(key), len(self.whole) / len(self.layout)
        # In a thin sample, a block of a few records may be chance.
        large = blocks.too_large(most_partners(len(self.whole)) / thinning) & (blocks.counts > 3)
        kept = 1 - _SPLIT_LOSS * blocks.sizes[large].sum() / max(blocks.entries, 1)
        return Cost((blocks.counts.sum() + 0.5) * self.scale, blocks.entries * thinning, kept)

    def evidence(self, part: Part) -> float:
        """What it says, in nats, that two records share a token of the part."""
        return float(np.log(max(self.whole.possible, 1) / self.cost((part,)).pairs))

    def total(self, pairs: Floats | float, entries: Floats | float) -> Floats:
        return np.asarray(pairs + _ENTRY_COST * entries + _KEY_COST * len(self.whole))


def sharing(tokeniser: Tokeniser, part: Part, pairs: Pairs) -> Bools:
    """Which of these pairs share a token of the part."""
    (ours, x), (theirs, y) = (tokeniser.of(part, side) for side in (pairs.a, pairs.b))
    shared = np.zeros(len(pairs), bool)
    known, sought = np.sort(y + theirs.astype(np.uint64) * ODD), x + ours.astype(np.uint64) * ODD
    shared[ours[hash_places(known, sought) >= 0]] = True
    return shared


def choose_keys(
    shared: Mapping[Part, Bools], worth: Floats, sizing: Sizing, budget: float, used: Sequence[Key] = ()
) -> list[Key]:
    """`shared` says which wanted pairs each part joins. A pair's `worth`, like the `budget`, is in pairs to compare."""
    parts = [part for part, joins in shared.items() if joins.any()]
    joins, keys = np.array([shared[part] for part in parts], np.float32), list[Key]()
    while parts and len(keys) < MOST_KEYS and worth.sum() > sizing.total(0, 0):
        joins, worth = joins[:, worth > 0], worth[worth > 0]
        key = _best_key(
            parts, joins, worth.astype(np.float32), sizing, budget, {frozenset(one) for one in (*used, *keys)}
        )
        if not key:
            break
        keys.append(key)
        worth = worth * (1 - sizing.cost(key).kept * joins[[parts.index(part) for part in key]].prod(axis=0))
        budget -= sizing.cost(key).pairs
    return keys


def _best_key(
    parts: list[Part], joins: Floats, worth: Floats, sizing: Sizing, budget: float, used: set[frozenset[Part]]
) -> Key:
    """The one that brings the most worth for its cost, if any brings more than it costs. Keys grow a part at a time."""
    alone = [sizing.cost((part,)) for part in parts]
    narrowing = np.array([cost.pairs for cost in alone]) / max(sizing.whole.possible, 1)
    widening = np.array([cost.entries for cost in alone]) / len(sizing.whole)
    columns = np.array([part.attribute for part in parts])
    best: tuple[float, Key] = (1, ())
    beam: list[Key] = [(part,) for part in parts]
    left = joins * worth  # For each key of the beam, the worth of the pairs that it joins.
    for _ in range(_MOST_PARTS):
        costs, gains = [sizing.cost(key) for key in beam], left.sum(axis=1)
        pairs, tokens = np.array([(cost.pairs, cost.entries) for cost in costs]).reshape(-1, 2).T
        for key, cost, merit in zip(beam, costs, gains / sizing.total(pairs, tokens), strict=True):
            if merit * cost.kept > best[0] and cost.pairs <= budget and frozenset(key) not in used:
                best = merit * cost.kept, key
        # A further part is taken to be independent of the others, unless it is of the same column.
        related = np.array([np.isin(columns, [part.attribute for part in key]) for key in beam])
        floor = sizing.total(0, np.outer(tokens, widening.clip(1)))
        hoped, joined = floor + pairs[:, None] * narrowing ** np.where(related, 0.25, 1), left @ joins.T
        promise = np.where(
            (joined / floor > 1.1 * best[0])
            & (hoped - floor < _NARROWER * pairs[:, None])
            & (pairs[:, None] > floor / 5),
            joined / np.sqrt(hoped * floor) ** 0.8,
            0,
        )
        grown: dict[frozenset[Part], tuple[Key, Floats]] = {}
        for place, n in zip(
            *np.unravel_index(np.argsort(-promise, axis=None)[: 4 * _BEAM], promise.shape), strict=True
        ):
            longer = (*beam[place], parts[n])
            if promise[place, n] and len(grown) < _BEAM and sizing.cost(longer).pairs < _NARROWER * pairs[place]:
                grown.setdefault(frozenset(longer), (longer, left[place] * joins[n]))
        if not grown:
            break
        beam, left = [key for key, _ in grown.values()], np.array([own for _, own in grown.values()])
    return best[1]
