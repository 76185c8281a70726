"""Candidates: each shard groups some of the keys, and each part searches among the records that share one with it."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from engine.blocking import word_keys, word_search
from engine.blocking.neighbours import Side, nearest
from engine.blocking.word_search import key_reach, keying_for
from engine.data import tokens
from engine.data.arrays import Ints, compacted
from engine.data.pairs import NO_PAIRS, Pairs
from engine.distributed.job import Job
from engine.distributed.shuffle import items, lists

BATCHES_IN_PART = 2**16
"""A batch's number is its part's times this, plus its place in the part."""


def _send(job: Job, name: str, sender: int, pairs: Pairs) -> None:
    job.shelf.put(name, sender, pl.DataFrame({"key": pairs.keys}), job.part_of(pairs.a))


def group_keys(job: Job, shard: int) -> None:
    """Sends each key, with all its records, to each part that has one of them. Also finds this shard's copies."""
    settings = job.rule_set.candidates
    postings = keying_for(settings, len(job)).postings(job.shelf.get("entries", job.parts, shard)["entry"].to_numpy())
    holders = tokens.membership(np.diff(postings.indptr), job.part_of(postings.indices), len(job.parts)).T.tocsr()
    owners = csr_array((np.ones(postings.nnz, bool), postings.indices, postings.indptr), shape=postings.shape)
    sent = owners[holders.indices]
    frame = pl.DataFrame({"owners": lists(sent.indptr, sent.indices)})
    job.shelf.put("postings", shard, frame, np.repeat(np.array(job.parts), np.diff(holders.indptr)))
    prints = job.shelf.get("prints", job.parts, shard)
    _send(
        job,
        "copies",
        shard,
        word_search.copies(prints["print"].to_numpy(), prints["at"].to_numpy(), job.spans, settings),
    )


def _postings(job: Job, part: int) -> tuple[csr_array, Ints]:
    """The part's keys, with a column for each record that has one of them, and those records' positions."""
    owners = job.shelf.get("postings", job.parts, part)["owners"]
    shared = owners.list.len().to_numpy()
    positions, columns = compacted(items(owners), len(job))
    return keying_for(job.rule_set.candidates, len(job)).matrix(shared, columns, len(positions)), positions


def scale(job: Job, part: int) -> None:
    postings, positions = _postings(job, part)
    start, stop = job.bounds[part : part + 2]
    own = slice(*positions.searchsorted([start, stop]))
    scales = np.ones(stop - start, np.float32)
    scales[positions[own] - start] = word_keys.scales(postings[:, own])
    job.shelf.put("scales", part, pl.DataFrame({"scale": scales}))


def search(job: Job, part: int) -> None:
    postings, positions = _postings(job, part)
    cuts = positions.searchsorted(job.bounds)
    scales = [
        job.shelf.get("scales", [other])["scale"].to_numpy()[
            positions[cuts[other] : cuts[other + 1]] - job.bounds[other]
        ]
        for other in job.parts
    ]
    everyone = Side(postings, positions, np.concatenate(scales))
    span = job.spans[job.bounds[part] < job.left_count]
    among = everyone[slice(*positions.searchsorted([span.start, span.stop]))] if job.linking else everyone
    reach = key_reach(job.rule_set.candidates, len(job))
    _send(job, "near", part, nearest(everyone[cuts[part] : cuts[part + 1]], among, reach))


def search_letters(job: Job, _: int) -> None:
    """Only tables that one worker easily holds are searched this way."""
    found = NO_PAIRS
    if len(job) <= word_search.SMALL:
        letters = job.excerpt(job.shelf.get("records", job.parts)).whole.letters
        found = word_search.by_letters(letters, job.spans, job.rule_set.candidates)
    _send(job, "spelled", 0, found)


def batch_up(job: Job, size: int, part: int) -> list[int]:
    """Cuts the part's candidates into batches, and asks for the records that each needs. Gives their numbers."""
    found = [job.shelf.get(name, job.parts, part) for name in ("near", "copies")]
    pairs = Pairs.from_keys(pl.concat([*found, job.shelf.get("spelled", [0], part)])["key"].to_numpy()).unique()
    batch = part * BATCHES_IN_PART + np.arange(len(pairs)) // size
    job.shelf.put("pairs", part, pl.DataFrame({"key": pairs.keys}), batch)
    wanted = pl.DataFrame({"batch": np.tile(batch, 2), "at": np.concatenate([pairs.a, pairs.b])})
    wanted = wanted.unique().sort("batch", "at")
    job.shelf.put("wanted", part, wanted, job.part_of(wanted["at"].to_numpy()))
    return [int(number) for number in np.unique(batch)]
