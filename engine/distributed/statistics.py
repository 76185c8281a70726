"""The statistics of the whole tables: each part counts its terms, and each shard adds up some terms' counts."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.blocking import word_keys
from engine.blocking.word_search import keying_for
from engine.data import tokens
from engine.data.arrays import Floats, Ints
from engine.data.excerpt import Excerpt
from engine.data.fields import Field, rarity
from engine.distributed.job import Job
from engine.distributed.shuffle import items, lists


@dataclass(frozen=True, eq=False)
class Census:
    """A field's `Statistics`, for the words and letter groups of one excerpt."""

    population: int
    word_rarity: Floats
    letter_rarity: Floats
    information: float


def _every(excerpt: Excerpt) -> list[Field]:
    return [*excerpt.fields.values(), excerpt.whole]


def _tally(kind: int, prints: Ints, counts: Ints) -> pl.DataFrame:
    """`at` is each term's place, to which its total comes back."""
    held = np.flatnonzero(counts).astype(np.int32)
    tally = pl.DataFrame({"at": held, "print": prints[held], "count": counts[held].astype(np.int32)})
    return tally.with_columns(kind=pl.lit(kind, pl.Int16))


def count(job: Job, part: int) -> None:
    excerpt, first = job.excerpt(job.shelf.get("records", [part])), job.bounds[part]
    vocabulary, fields = excerpt.whole.vocabulary, _every(excerpt)
    words, groups = tokens.fingerprints(vocabulary.words), vocabulary.spelling[1].astype(np.uint64) * tokens.ODD
    stems, prints = word_keys.stems(excerpt.whole)
    tallies = {
        "words": [_tally(-1, prints, np.bincount(stems.indices, minlength=len(prints)))]
        + [_tally(kind, words, field.word_counts) for kind, field in enumerate(fields)],
        "letters": [_tally(kind, groups, field.letter_counts) for kind, field in enumerate(fields)],
        "values": [
            _tally(kind, field.texts.hash().to_numpy(), field.uses * field.present)
            for kind, field in enumerate(fields[:-1])
        ],
    }
    for name, frames in tallies.items():
        tally = pl.concat(frames).with_columns(part=pl.lit(part, pl.Int32), left=first < job.left_count)
        job.shelf.put(name, part, tally, job.shard_of(tally["print"].to_numpy()))
    filled = np.flatnonzero(excerpt.whole.present)
    prints = word_keys.value_prints(fields[:-1])[filled]
    job.shelf.put("prints", part, pl.DataFrame({"print": prints, "at": first + filled}), job.shard_of(prints))


def add_up(job: Job, shard: int) -> pl.DataFrame:
    """Gives, for each attribute (`kind`), how many `values` have each number of `uses`."""
    term, total = ("kind", "print"), pl.col("count").sum()
    words = job.shelf.get("words", job.parts, shard)
    totals = words.select(
        "kind", "at", total=total.over(term), left=(pl.col("count") * pl.col("left")).sum().over(term)
    )
    job.shelf.put("word-totals", shard, totals, words["part"].to_numpy())
    letters = job.shelf.get("letters", job.parts, shard).group_by(term).agg(pl.col("count").cast(pl.Int64).sum())
    job.shelf.put("letter-totals", shard, letters)
    values = job.shelf.get("values", job.parts, shard).group_by(term).agg(uses=total)
    return values.group_by("kind", "uses").len("values")


def join_letters(job: Job, _: int) -> None:
    """Letter groups are few, so every task may read them all."""
    job.shelf.put("alphabet", 0, job.shelf.get("letter-totals", job.parts).sort("kind", "print"))


def take_totals(job: Job, part: int) -> None:
    """Writes each record with its words' counts, so that it can be measured anywhere, and sends out its keys."""
    records, totals = job.shelf.get("records", [part]), job.shelf.get("word-totals", job.parts, part)
    excerpt = job.excerpt(records)

    def spread(kind: int, column: str, width: int) -> Ints:
        own, counts = totals.filter(kind=kind), np.zeros(width, np.int32)
        counts[own["at"].to_numpy()] = own[column].to_numpy()
        return counts

    for kind, field in enumerate(_every(excerpt)):
        terms = field.terms[field.slots]
        counts = spread(kind, "total", terms.shape[1])[terms.indices]
        records = records.with_columns(lists(terms.indptr, counts).alias(f"counts-{kind}"))
    job.shelf.put("counted", part, records)
    stems, prints = word_keys.stems(excerpt.whole)
    everywhere, left = (spread(-1, column, len(prints)) for column in ("total", "left"))
    ranking = word_keys.Ranking.of(prints, np.array([left, everywhere - left]), job.linking)
    entries = keying_for(job.rule_set.candidates, len(job)).entries(stems, job.bounds[part], ranking)
    job.shelf.put("entries", part, pl.DataFrame({"entry": entries}), job.shard_of(entries))


def counted_excerpt(job: Job, records: pl.DataFrame) -> Excerpt:
    """Any records of `take_totals`, with the statistics of the whole tables."""
    excerpt, alphabet = job.excerpt(records), job.shelf.get("alphabet", [0])
    groups = excerpt.whole.vocabulary.spelling[1].astype(np.uint64) * tokens.ODD

    def counted(kind: int, field: Field) -> Field:
        words = np.zeros(field.terms.shape[1], np.int32)
        words[field.terms[field.slots].indices] = items(records[f"counts-{kind}"])
        known = alphabet.filter(kind=kind)
        # A group that this field lacks gets another's count, which no measure reads.
        letters = np.append(known["count"].to_numpy(), 0)[known["print"].to_numpy().searchsorted(groups)]
        census = Census(len(job), rarity(words, len(job)), rarity(letters, len(job)), (*job.information, 0)[kind])
        return replace(field, among=census)

    *fields, whole = (counted(kind, field) for kind, field in enumerate(_every(excerpt)))
    return Excerpt(dict(zip(excerpt.fields, fields, strict=True)), whole)
