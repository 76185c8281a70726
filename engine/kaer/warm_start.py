"""What the matcher learns from: the labels, and a warm start from unlabelled data, since a hundred are too few."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array

from engine.data.arrays import Floats, Ints
from engine.data.labels import Labels
from engine.data.pairs import NO_PAIRS, Pairs
from engine.data.records import Records
from engine.kaer.corruption import corrupted
from engine.kaer.serialise import Entry, Lessons
from engine.kaer.settings import WarmStart
from engine.learning.guide import expit, fit_guide
from engine.learning.pool import Pool
from engine.measures.lead import behind_best
from engine.pipeline import search

SURE = 0.85
MATCH_SHARE = 0.35
_NEARLY_BEST = 1.0
"""A guessed match is within this many nats of each record's best candidate, or an album's songs would all match."""


@dataclass(frozen=True, eq=False)
class Syllabus:
    """The pairs of records behind the lessons."""

    labels: Labels
    guessed: Pairs
    guesses: Floats
    """The guide's probability for each guessed pair."""
    lookalikes: Pairs
    """Each gives two lessons: its first record matches a corrupted copy of itself, and not one of the second."""

    def lessons(self, entries_of: Callable[[Ints], list[Entry]], seed: int) -> Lessons:
        random = np.random.default_rng(seed)
        entries, places = paired_entries(self.labels.pairs + self.guessed + self.lookalikes, entries_of)
        real, alike = np.split(places, [len(self.labels) + len(self.guessed)])
        copies = [corrupted(entries[at], random) for at in alike.ravel()]
        made = np.stack([alike[:, 0].repeat(2), len(entries) + np.arange(len(copies))], axis=1)
        targets = np.concatenate([self.labels.match, self.guesses, np.tile([1.0, 0.0], len(alike))])
        return Lessons(
            entries + copies, np.concatenate([real, random.permuted(made, axis=1)]), targets, len(self.labels)
        )


def paired_entries(pairs: Pairs, entries_of: Callable[[Ints], list[Entry]]) -> tuple[list[Entry], Ints]:
    """The entry of each record in these pairs, and for each pair its two places among them."""
    positions, places = np.unique(np.stack([pairs.a, pairs.b], axis=1), return_inverse=True)
    return entries_of(positions), places.reshape(-1, 2)


def plan_syllabus(
    labels: Labels, pool: Callable[[], Pool], warm_start: WarmStart, count: int, unseen: Pairs, seed: int
) -> Syllabus:
    """The labels and up to `count` other lessons. No pair of `unseen` is among them, labelled or not."""
    random = np.random.default_rng(seed)
    allowed = unseen.find(labels.pairs) < 0
    labels = Labels(labels.pairs[allowed], labels.match[allowed])
    labels.require_both_kinds()
    guessed = alike = NO_PAIRS
    guesses: Floats = np.zeros(0)
    copies = {"none": 0, "guide": 0, "both": count // 4, "copies": count}[warm_start]
    if warm_start in ("guide", "both"):
        guessed, guesses = confident_pairs(pool(), labels, unseen, count - copies, random)
        copies = max(copies, count - len(guessed) - len(labels))  # Small tables have few pairs to guess at.
    if copies:
        alike = lookalikes(pool().scorer.candidates, labels.pairs + unseen, copies // 2, random)
    return Syllabus(labels, guessed, guesses, alike)


def pool_for(records: Records, seed: int) -> Pool:
    return search(records).pool(seed)


def confident_pairs(
    pool: Pool, labels: Labels, unseen: Pairs, count: int, random: np.random.Generator
) -> tuple[Pairs, Floats]:
    """Up to `count` candidates that the guide is sure of, none labelled or `unseen`, and its probability for each."""
    log_odds = fit_guide(pool, labels).log_odds()
    chances, free = expit(log_odds), (labels.pairs + unseen).find(pool.pairs) < 0
    leading = np.maximum(*behind_best(pool.pairs, log_odds)) <= _NEARLY_BEST
    matches = random.permutation(np.flatnonzero(free & leading & (chances >= SURE)))[: round(MATCH_SHARE * count)]
    others = np.flatnonzero(free & (chances <= 1 - SURE))
    # Most non-matches are obvious and teach nothing, so the nearer ones are drawn more often.
    rank = np.argsort(np.argsort(-chances[others], kind="stable"))
    wanted = min(count - len(matches), 3 * len(matches))
    others = others[np.argsort(random.exponential(size=len(others)) * (rank + wanted / 4) ** 1.5)[:wanted]]
    chosen = np.concatenate([matches, others])
    return pool.pairs[chosen], chances[chosen]


def lookalikes(candidates: Pairs, unseen: Pairs, count: int, random: np.random.Generator) -> Pairs:
    """Records that share a candidate but are not candidates of each other: alike, and seldom the same thing."""
    if not len(candidates):
        return candidates
    ends, others = np.concatenate([candidates.a, candidates.b]), np.concatenate([candidates.b, candidates.a])
    near = coo_array((np.ones(len(ends), bool), (ends, others))).tocsr()
    shared = random.choice(ends, 4 * count)
    first, second = near.indices[random.integers(near.indptr[shared], near.indptr[shared + 1], (2, len(shared)))]
    pairs = Pairs.of(first, second)[first != second].unique()
    return pairs[random.permutation(np.flatnonzero((candidates + unseen).find(pairs) < 0))[:count]]
