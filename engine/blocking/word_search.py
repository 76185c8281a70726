"""The search for prose: each record keeps its nearest neighbours by rare words and pairs of them."""

from itertools import combinations, compress

import numpy as np
from scipy.sparse import csr_array, vstack

from engine.blocking import word_keys
from engine.blocking.neighbours import Reach, Side, mutually_nearest, nearest
from engine.blocking.word_keys import Keying, Ranking
from engine.data.arrays import Ints
from engine.data.batches import in_parallel, slices
from engine.data.fields import Field
from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.data.search_settings import CandidateSettings

_EVERY_KEY_COUNTS = 30_000
"""Beyond this many records, a lone key must be ever rarer to make a candidate."""


def keying_for(settings: CandidateSettings, population: int) -> Keying:
    return Keying(population, settings.rare_words, settings.largest_key)


def key_reach(settings: CandidateSettings, population: int) -> Reach:
    lone = max(settings.lone_key, settings.largest_key * _EVERY_KEY_COUNTS // max(population, 1))
    least = int(keying_for(settings, population).weight(lone)) if lone < settings.largest_key else 0
    return Reach(settings.neighbours, settings.most_neighbours, settings.closeness**2, settings.least_score, least)


def by_words(whole: Field, layout: Layout, settings: CandidateSettings) -> Pairs:
    everyone, reach = _key_side(whole, layout, settings), key_reach(settings, len(layout))
    tables = in_parallel(everyone.__getitem__, layout.spans) if len(layout.spans) > 1 else [everyone]
    # Each table is searched apart, or a record's look-alikes from its own source would crowd out its match in another.
    between = [mutually_nearest(one, other, reach) for one, other in combinations(tables, 2)]
    return Pairs.joined([*between, *(nearest(one, one, reach) for one in compress(tables, layout.within))])


def _key_side(whole: Field, layout: Layout, settings: CandidateSettings) -> Side:
    keying, (terms, prints) = keying_for(settings, len(layout)), word_keys.stems(whole)
    ranking = Ranking.of(prints, word_keys.side_counts(terms, layout.bounds[1]), layout.within == (False, False))
    batches = slices(len(layout), 20_000)
    starts = word_keys.shard_starts(len(batches))

    def by_shard(rows: slice) -> list[Ints]:
        entries = keying.entries(terms[rows], rows.start, ranking)
        return np.split(entries, entries.searchsorted(starts))

    shards = zip(*in_parallel(by_shard, batches), strict=True)
    postings: csr_array = vstack(in_parallel(lambda own: keying.postings(np.concatenate(own)), shards), format="csr")
    return Side(postings, np.arange(len(layout), dtype=np.int32), word_keys.scales(postings))
