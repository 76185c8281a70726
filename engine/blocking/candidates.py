"""The pairs worth comparing. Each record keeps its nearest neighbours, and needs no blocking rules."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from engine.blocking import word_keys
from engine.blocking.neighbours import Reach, Side, mutually_nearest, nearest
from engine.blocking.word_keys import Keying, Ranking
from engine.data.arrays import Bools, Ints
from engine.data.batches import in_parallel, slices
from engine.data.fields import Bag
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.search_settings import CandidateSettings

SMALL = 30_000
"""Up to this many records are also searched by letter groups, which finds more but does not stay linear."""
Spans = tuple[slice, slice]


def keying_for(settings: CandidateSettings, population: int) -> Keying:
    return Keying(population, settings.rare_words, settings.largest_key)


def key_reach(settings: CandidateSettings, population: int) -> Reach:
    least = 0 if population <= SMALL else int(keying_for(settings, population).weight(settings.lone_key))
    return Reach(settings.neighbours, settings.most_neighbours, settings.closeness**2, settings.least_score, least)


def settings_for(records: Records) -> CandidateSettings:
    if not records.linking:  # One table may hold many records of a thing, so a key of many records is still a sign.
        return CandidateSettings(closeness=0.35, lone_key=100)
    if len(records) <= SMALL:
        return CandidateSettings(closeness=0.7)
    # In large tables, further neighbours are nearly all chance look-alikes, and measuring them is most of the work.
    return CandidateSettings(closeness=0.7, neighbours=2, most_neighbours=20, largest_key=50)


def find_candidates(records: Records, settings: CandidateSettings) -> Pairs:
    """Each candidate pair once, sorted."""

    def by_keys() -> Pairs:
        return both_ways(_key_side(records, settings), records.spans, key_reach(settings, len(records)))

    def by_values() -> Pairs:
        filled = np.flatnonzero(records.whole.present)
        return copies(word_keys.value_prints(list(records.fields.values()))[filled], filled, records.spans, settings)

    found = in_parallel(lambda search: search(), (by_keys, by_values))
    if len(records) <= SMALL:
        found.append(by_letters(records.whole.letters, records.spans, settings))
    return Pairs.joined(found).unique()


def lonely(candidates: Pairs, count: int) -> Ints:
    """Those of `count` records that have no candidate."""
    paired = np.zeros(count, bool)
    paired[candidates.a] = paired[candidates.b] = True
    return np.flatnonzero(~paired)


def summary(records: int, candidates: int, lonely: int) -> str:
    if not candidates:
        return "There are no candidate pairs: no two records share a word or a group of letters."
    alone = f" Records that resemble no other, and so have none: {lonely:,}." if lonely else ""
    return f"{records:,} records give {candidates:,} candidate pairs.{alone}"


def both_ways(everyone: Side, spans: Spans, reach: Reach) -> Pairs:
    if spans[0] == spans[1]:
        return nearest(everyone, everyone, reach)
    left, right = in_parallel(everyone.__getitem__, spans)
    return mutually_nearest(left, right, reach)


def _key_side(records: Records, settings: CandidateSettings) -> Side:
    keying, (terms, prints) = keying_for(settings, len(records)), word_keys.stems(records.whole)
    ranking = Ranking.of(prints, word_keys.side_counts(terms, records.left_count), records.linking)
    batches = slices(len(records), 20_000)
    starts = word_keys.shard_starts(len(batches))

    def by_shard(rows: slice) -> list[Ints]:
        entries = keying.entries(terms[rows], rows.start, ranking)
        return np.split(entries, entries.searchsorted(starts))

    shards = zip(*in_parallel(by_shard, batches), strict=True)
    postings: csr_array = vstack(in_parallel(lambda own: keying.postings(np.concatenate(own)), shards), format="csr")
    return Side(postings, np.arange(len(records), dtype=np.int32), word_keys.scales(postings))


def by_letters(letters: Bag, spans: Spans, settings: CandidateSettings) -> Pairs:
    """By TF-IDF cosine, without the commonest letter groups, which cost the most to search and say the least."""
    left, right = (np.bincount(letters.terms[span].indices, minlength=letters.terms.shape[1]) for span in spans)
    order = np.argsort(left * right, kind="stable")
    affordable = np.sort(order[np.cumsum((left * right)[order]) <= settings.letter_budget])
    holders = letters.terms.T.tocsr()[affordable]
    weights = np.repeat(letters.squares[affordable], np.diff(holders.indptr))
    vectors = csr_array((weights, holders.indices, holders.indptr), shape=holders.shape)
    everyone = Side(vectors, np.arange(vectors.shape[1], dtype=np.int32), 1 / letters.lengths.clip(min=1e-9))
    reach = Reach(settings.neighbours, settings.most_neighbours, settings.closeness, settings.least_score)
    return both_ways(everyone, spans, reach)


def copies(prints: Ints, positions: Ints, spans: Spans, settings: CandidateSettings) -> Pairs:
    """Records with the same values, which the searches lose when there are very many. Each gets a few of its copies."""
    ordered = np.sort(prints)
    repeated: Bools = pl.Series(prints).is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode()).to_numpy()
    twins = pl.DataFrame({"text": prints[repeated], "at": positions[repeated]}).sort("at")
    left, right = (
        twins.filter(pl.col("at").is_between(span.start, span.stop, "left")).with_columns(
            turn=pl.int_range(pl.len()).over("text"), count=pl.len().over("text")
        )
        for span in spans
    )
    found = []
    for one, other in ((left, right), (right, left)) if len(twins) else ():
        sized = one.drop("count").join(other.select("text", "count").unique(), on="text")
        for step in range(settings.neighbours):
            met = sized.with_columns(turn=(pl.col("turn") + step) % pl.col("count")).join(other, on=["text", "turn"])
            found.append(Pairs.of(met["at"], met["at_right"]))
    pairs = Pairs.joined(found)
    return pairs[pairs.a != pairs.b]
