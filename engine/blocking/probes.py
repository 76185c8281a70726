"""Compares a sample of records, the probes, with every record, and keeps the nearest of each.

Those pairs show which keys are worth having, and later what the keys have missed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from engine.blocking.parts import Tokeniser, Tokens
from engine.data.arrays import Bools, Floats, Ints, hash_places
from engine.data.batches import in_parallel, slices
from engine.data.column import EMPTY
from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.data.search_settings import Part
from engine.data.stages import splittable
from engine.data.tokens import listing, membership, scattered, spread_over

_FEWEST_PROBES, MOST_PROBES, _RECORDS_PER_PROBE = 1500, 6000, 25
HELD_OUT = 3
"""One probe in three chooses no key, and so gives a fair estimate of what the keys miss."""
_NEAREST, _MOST_NEAREST, _NEAREST_PAIRS = 6, 50, 12_000
"""Each keeps its six nearest records, or more if the probes are few."""
_THINNINGS, _THINNED_NEAREST = (4, 16, 64), 4
"""It also keeps its four nearest among a quarter of the records, and so on. Those stand for the many further off."""
_STEPS, _ENOUGH = 30_000_000, 1
"""A probe asks by its rarest tokens, until it has had its share of `_STEPS` and has `_ENOUGH` times the evidence that
singles out one record. Its commoner tokens would cost the most and say the least."""
_DIFFERING = 1
"""In nats, what a column costs that both records fill. Its shared tokens win that back."""
_TIE_BITS, _UNIT = 13, 16
"""Evidence is added up in whole sixteenths of a nat, so that the order of adding changes nothing."""


@dataclass(frozen=True, eq=False)
class Nearest:
    pairs: Pairs
    """Each pair once."""
    evidence: Floats
    """In nats: about minus the log of the chance that two random records share as much."""
    probes: Ints
    """The number of each pair's probe."""
    weights: Floats
    """How many pairs of the whole tables each stands for."""
    further: Bools
    """Whether it is not among its probe's very nearest."""

    @property
    def held_out(self) -> Bools:
        return np.asarray(self.probes % HELD_OUT == HELD_OUT - 1)

    def behind(self, evidence: Floats) -> Floats:
        """By how much each pair's evidence falls short of the best of its probe."""
        best = np.zeros(self.probes.max(initial=0) + 1)
        np.maximum.at(best, self.probes, evidence)
        return np.asarray(best[self.probes] - evidence)

    def __add__(self, other: "Nearest") -> "Nearest":
        arrays = (
            np.concatenate([getattr(one, name) for one in (self, other)])
            for name in ("evidence", "probes", "weights", "further")
        )
        return Nearest(self.pairs + other.pairs, *arrays)

    def __getitem__(self, which: Bools | Ints) -> "Nearest":
        return Nearest(*(part[which] for part in vars(self).values()))


def eligible(layout: Layout) -> Bools:
    """The tables that supply probes. Every pair has a record in one of them."""
    largest = np.arange(len(layout.within)) == len(layout.within) - 1 - layout.sizes[::-1].argmax()
    return np.asarray(~largest | np.array(layout.within))


def probe(tokeniser: Tokeniser, parts: Sequence[Part], layout: Layout) -> Nearest:
    supply = np.flatnonzero(np.repeat(eligible(layout), layout.sizes))
    probes = spread_over(supply, min(max(len(layout) // _RECORDS_PER_PROBE, _FEWEST_PROBES), MOST_PROBES))
    among = np.repeat(
        ~eligible(layout) if layout.within == (False, False) else True,
        layout.sizes if layout.within == (False, False) else len(layout),
    )
    own = Tokeniser({name: tokeniser.columns[name].only(probes) for name in {part.attribute for part in parts}})
    questions = in_parallel(lambda part: Question.of(part, own, len(probes)), parts)
    counts = token_counts(tokeniser, among, questions)
    asking, weights = _asking(questions, counts, len(probes), int(among.sum()))
    used = np.split(np.bincount(asking.indices, minlength=asking.shape[1]) > 0, np.cumsum([len(one) for one in counts]))
    holders = token_holders(tokeniser, among, questions, used, weights)
    filled = sum(
        (column.slots != EMPTY).astype(np.uint16) << np.uint16(n)
        for n, column in enumerate(tokeniser.columns[name] for name in dict.fromkeys(part.attribute for part in parts))
    )
    row, column, score, thinning = _sampled(asking, holders, probes, np.asarray(filled), layout)

    pairs, chance = Pairs.of(probes[row], column), eligible(layout) * len(probes) / max(len(supply), 1)
    weights = thinning / (chance[layout.table_of(pairs.a)] + chance[layout.table_of(pairs.b)])
    both = np.bincount(at := np.unique(pairs.keys, return_inverse=True)[1], weights)[at]
    found = Nearest(pairs, score / _UNIT, row, both.clip(1), thinning > 1)
    return found[np.unique(pairs.keys, return_index=True)[1]]


@dataclass(frozen=True, eq=False)
class Question:
    """What the probes hold of one part."""

    part: Part
    tokens: Ints
    """Distinct and sorted."""
    held: csr_array
    """A row for each probe, a column for each of `tokens`."""

    @classmethod
    def of(cls, part: Part, tokeniser: Tokeniser, probes: int) -> "Question":
        places, hashes = tokeniser.of(part, np.arange(probes))
        tokens, columns = np.unique(hashes, return_inverse=True)
        return cls(part, tokens, membership(np.bincount(places, minlength=probes), columns, len(tokens)))

    def counts(self, tokeniser: Tokeniser, among: Bools) -> Ints:
        """How many records hold each token."""
        slots, tokens = tokeniser.cut(self.part)
        uses = np.repeat(np.bincount(slots[among], minlength=len(tokens.sizes)), tokens.sizes)
        return np.bincount(hash_places(self.tokens, tokens.hashes) + 1, uses, len(self.tokens) + 1)[1:].astype(np.int64)

    def holders(self, tokeniser: Tokeniser, among: Bools, used: Bools, weights: Floats) -> csr_array:
        """A row for each token, with its weight at the records that hold it. A value's many tokens share theirs."""
        slots, tokens = tokeniser.cut(self.part)
        asked = hash_places(self.tokens, tokens.hashes)
        kept = Tokens(tokens.sizes, asked).keeping(np.append(used, False)[asked])
        having = np.flatnonzero((kept.sizes > 0)[slots] & among)
        places, rows = kept.of(slots[having])
        records = having[places]
        share = tokens.sizes[slots[records]] ** (-1.0 if self.part.form == "window" else -0.5)
        data = np.ceil(_UNIT * weights[rows] * share).astype(np.int32)
        return csr_array(
            (data, (rows.astype(np.int32), records.astype(np.int32))), shape=(len(self.tokens), len(slots))
        )


@splittable
def token_counts(tokeniser: Tokeniser, among: Bools, questions: list[Question]) -> list[Ints]:
    return in_parallel(lambda question: question.counts(tokeniser, among), questions)


@splittable
def token_holders(
    tokeniser: Tokeniser, among: Bools, questions: list[Question], used: list[Bools], weights: list[Floats]
) -> csr_array:
    holders = in_parallel(lambda n: questions[n].holders(tokeniser, among, used[n], weights[n]), range(len(questions)))
    return csr_array(vstack(holders, format="csr"))


def _shares(questions: list[Question], counts: list[Ints], pairs: int) -> list[float]:
    """How much of a part's evidence is its own. A longer head, or a narrower window, adds only what the next lacks."""
    evidence = {
        one.part: np.log1p(pairs / max((one.held @ count).sum() / (1.5 if one.part.form == "window" else 1), 1))
        for one, count in zip(questions, counts, strict=True)
    }
    shares = []
    for part, own in evidence.items():
        column = {one: value for one, value in evidence.items() if one.attribute == part.attribute}
        wider = [value for one, value in column.items() if value < own and part.form in (one.form, "same")]
        forms = 1 if part.form == "same" else len({one.form for one in column} - {"same"})
        shares.append((1 - max(wider, default=0) / own) / forms**0.5 + 0.03)
    return shares


def _asking(questions: list[Question], counts: list[Ints], probes: int, records: int) -> tuple[csr_array, list[Floats]]:
    """The tokens by which each probe asks, and the weight of each part's tokens."""
    weights = [
        share * (np.log(records / count.clip(1, None) + 0.1) ** 2 / np.log(records + 2) + _DIFFERING)
        for count, share in zip(counts, _shares(questions, counts, probes * records), strict=True)
    ]
    held, count, weight = (
        hstack([one.held for one in questions], format="csr"),
        np.concatenate(counts),
        np.concatenate(weights),
    )
    row = np.repeat(np.arange(probes), np.diff(held.indptr))
    column = held.indices[np.lexsort((count[held.indices], row))]
    row, column = row[count[column] > 0], column[count[column] > 0]

    def before(amounts: Floats | Ints) -> Floats:
        total = np.cumsum(amounts) - amounts
        return total - total[row.searchsorted(row)]

    asked = (before(count[column]) + count[column] <= _STEPS / probes) | (
        before(weight[column]) < _ENOUGH * np.log(records)
    )
    return listing(np.bincount(row[asked], minlength=probes), column[asked], held.shape[1]), weights


def _sampled(asking: csr_array, holders: csr_array, probes: Ints, filled: Ints, layout: Layout) -> tuple[Ints, ...]:
    """For each pair that is kept: its probe's number, the other record, their score, and for how many it stands."""
    luck = scattered(np.arange(len(layout), dtype=np.uint64) + np.uint64(2 << 40))
    dice = (luck >> np.uint64(56)).astype(np.uint8)
    tie_break = (luck & np.uint64(2**_TIE_BITS - 1)).astype(np.int32)
    traits = filled.astype(np.int32) << _TIE_BITS | tie_break  # One look-up in memory gives both.
    nearest = min(max(_NEAREST_PAIRS // len(probes), _NEAREST), _MOST_NEAREST)
    cost = np.int32(_UNIT * _DIFFERING)

    def search(rows: slice) -> Ints:
        products = csr_array(asking[rows] @ holders)
        sizes = np.diff(products.indptr)
        theirs = traits.take(products.indices)
        unfilled = 16 - np.bitwise_count(np.repeat(filled[probes[rows]], sizes) & theirs >> _TIE_BITS)
        products.data = (products.data + cost * unfilled).clip(max=2**17) << _TIE_BITS | theirs & 2**_TIE_BITS - 1
        if layout.within != (False, False):
            products.data *= layout.allows(Pairs(np.repeat(probes[rows], sizes), products.indices))
        found, floor = [], np.full(products.shape[0], np.iinfo(np.int32).max)
        for thinning in (1, *_THINNINGS):
            if thinning > 1:
                products.data *= dice.take(products.indices) < 256 // thinning
            products.eliminate_zeros()
            at = _highest(products, nearest if thinning == 1 else _THINNED_NEAREST)
            row, rank = products.indptr.searchsorted(at, "right") - 1, products.data[at]
            kept = np.stack(
                [row + rows.start, products.indices[at], (rank >> _TIE_BITS) - 16 * cost, 0 * row + thinning]
            )
            found.append(kept[:, rank < floor[row]])
            np.minimum.at(floor, row, rank)
        return np.hstack(found)

    steps = int((asking @ np.diff(holders.indptr)).sum())
    size = max(1, min(750, len(probes) * 10**6 // (steps + 1)))
    return tuple(np.hstack(in_parallel(search, slices(len(probes), size))))


def _highest(products: csr_array, count: int) -> Ints:
    """The places, in its data, of each row's `count` highest products. Ties go to the lower column."""
    sizes, bounds = np.diff(products.indptr), np.zeros(products.shape[0], products.dtype)
    for long in np.flatnonzero(sizes > 4 * count).tolist():
        bounds[long] = np.partition(products.data[products.indptr[long] : products.indptr[long + 1]], -count)[-count]
    at = np.flatnonzero(products.data >= np.repeat(bounds, sizes))
    row = products.indptr.searchsorted(at, "right") - 1
    order = np.lexsort((products.indices[at], -products.data[at], row))
    return at[order][np.arange(len(row)) - row.searchsorted(row) < count]
