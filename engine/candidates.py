"""Stage 2: the pairs worth comparing. Each record keeps its nearest neighbours, and needs no blocking rules."""

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict, Field
from scipy.sparse import csr_array, csr_matrix
from sparse_dot_topn import sp_matmul_topn

from engine.batches import CORES, in_parallel, slices
from engine.fields import Bag
from engine.pairs import NO_PAIRS, Pairs
from engine.records import Records


class CandidateSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    neighbours: int = Field(4, ge=1, le=100, description="Nearest neighbours that every record keeps.")
    most_neighbours: int = Field(60, ge=1, le=500, description="Neighbours kept at most, where many are close.")
    closeness: float = Field(0.5, ge=0, le=1, description="A further neighbour's least score, as a share of the best.")
    least_score: float = Field(0.1, ge=0, le=1, description="A further neighbour's least score in itself.")
    letter_budget: int = Field(5_000_000, ge=0, le=10**9, description="Steps spent on the search by letter groups.")
    rare_words: int = Field(
        7, ge=1, le=12, description="How many of a record's rarest words form keys in large tables."
    )
    largest_key: int = Field(100, ge=2, le=1000, description="A key that more records share is dropped.")


def settings_for(records: Records) -> CandidateSettings:
    return CandidateSettings(closeness=0.7 if records.linking else 0.35)


def find_candidates(records: Records, settings: CandidateSettings) -> Pairs:
    """Each candidate pair once, sorted."""
    left, right = records.spans
    searches = [(_key_vectors(records.whole.words, settings), settings.closeness**2)]
    if len(records) <= 30_000:
        searches.append((_letter_vectors(records, settings), settings.closeness))
    directions = [(left, right), (right, left)] if records.linking else [(left, right)]
    found = [_nearest(vectors, *way, settings, closeness) for vectors, closeness in searches for way in directions]
    return sum(found, _identical(records, settings)).unique()


def _letter_vectors(records: Records, settings: CandidateSettings) -> csr_array:
    """TF-IDF vectors without the commonest letter groups, which cost the most to search and say the least."""
    letters = records.whole.letters
    terms = letters.terms
    left, right = (np.bincount(terms[span].indices, minlength=terms.shape[1]) for span in records.spans)
    order = np.argsort(left * right, kind="stable")
    affordable = np.zeros(terms.shape[1], bool)
    affordable[order] = np.cumsum((left * right)[order]) <= settings.letter_budget
    weights = (letters.rarity * affordable)[terms.indices] / np.repeat(letters.lengths, letters.sizes)
    vectors = csr_array((weights, terms.indices, terms.indptr), shape=terms.shape, copy=True)
    vectors.eliminate_zeros()
    return vectors


def _key_vectors(words: Bag, settings: CandidateSettings) -> csr_array:
    """Keys are single words, and pairs among a record's rarest words. The cap on a key's records keeps work linear."""
    terms = words.terms
    counts = np.bincount(terms.indices, minlength=terms.shape[1])
    by_rarity = np.argsort(counts, kind="stable")
    rank = np.empty(len(counts), np.int32)
    rank[by_rarity] = np.arange(len(counts))
    ranked = csr_array((counts[terms.indices] > 1, rank[terms.indices], terms.indptr.copy()), shape=terms.shape)
    ranked.eliminate_zeros()
    ranked.sort_indices()
    sizes, starts = np.diff(ranked.indptr), ranked.indptr[:-1]
    owners = [np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)]
    keys = [ranked.indices.astype(np.int64)]
    for second in range(1, settings.rare_words):
        rows = np.flatnonzero(sizes > second).astype(np.int32)
        high = (ranked.indices[starts[rows] + second].astype(np.int64) + 1) << 32
        for first in range(second):
            owners.append(rows)
            keys.append(high | ranked.indices[starts[rows] + first])
    groups = pl.DataFrame({"key": np.concatenate(keys), "owner": np.concatenate(owners)}).sort("key")
    key, owner = groups["key"].to_numpy(), groups["owner"].to_numpy()
    shared = np.diff(np.flatnonzero(np.diff(key, prepend=-1, append=-1)))
    useful = (shared > 1) & (shared <= settings.largest_key)
    owner, shared = owner[np.repeat(useful, shared)], shared[useful]
    weights = np.repeat(np.log(len(sizes) / shared).astype(np.float32), shared)
    bounds = np.concatenate([[0], np.cumsum(shared)]).astype(np.int32)
    vectors = csr_array((weights, owner, bounds), shape=(len(shared), len(sizes))).T.tocsr()
    lengths = np.sqrt(np.bincount(owner, weights**2, len(sizes)))
    vectors.data /= np.repeat(lengths, np.diff(vectors.indptr))
    return vectors


def _nearest(vectors: csr_array, askers: slice, among: slice, settings: CandidateSettings, closeness: float) -> Pairs:
    asking, index = csr_matrix(vectors[askers]), csr_matrix(vectors[among].T)

    def search(batch: slice) -> Pairs:
        top = sp_matmul_topn(asking[batch], index, top_n=settings.most_neighbours + 1, sort=True)
        a = np.repeat(np.arange(top.shape[0]) + askers.start + batch.start, np.diff(top.indptr))
        b = top.indices + among.start
        a, b, scores = a[a != b], b[a != b], top.data[a != b]
        best = np.searchsorted(a, a)
        keep = (np.arange(len(a)) - best < settings.neighbours) | (
            scores >= np.maximum(closeness * scores[best], settings.least_score)
        )
        return Pairs.of(a[keep], b[keep])

    size = min(50_000, asking.shape[0] // CORES + 1)
    return sum(in_parallel(search, slices(asking.shape[0], size)), NO_PAIRS)


def _identical(records: Records, settings: CandidateSettings) -> Pairs:
    """Records with the same text, which the searches lose when there are very many. Each gets a few of its copies."""
    texts = records.whole.texts
    copies = pl.DataFrame({"text": texts}).with_row_index("at").filter(texts.is_duplicated() & (texts != ""))
    left, right = (
        copies.filter(pl.col("at").is_between(span.start, span.stop, "left")).with_columns(
            turn=pl.int_range(pl.len()).over("text"), count=pl.len().over("text")
        )
        for span in records.spans
    )
    found = NO_PAIRS
    for one, other in ((left, right), (right, left)):
        sized = one.drop("count").join(other.select("text", "count").unique(), on="text")
        for step in range(settings.neighbours):
            met = sized.with_columns(turn=(pl.col("turn") + step) % pl.col("count")).join(other, on=["text", "turn"])
            found += Pairs.of(met["at"], met["at_right"])
    return found[found.a != found.b]
