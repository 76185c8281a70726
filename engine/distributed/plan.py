"""The steps of a run, in order. The caller says how their tasks are run; only counts come back from them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from engine.data.fields import entropy
from engine.data.table import ReadOptions
from engine.distributed import blocking, parts, statistics, verdicts
from engine.distributed.job import Job
from engine.distributed.results import Results
from engine.distributed.shuffle import Shelf
from engine.errors import KatmatchError
from engine.rules.document import RuleSet

Each = Callable[[Callable[[int], Any], Sequence[int]], list[Any]]
"""Runs a task for each number, anywhere and perhaps more than once, and gives their results in order."""


def apply_in_parts(
    rule_set: RuleSet,
    tables: Sequence[tuple[str, Path, ReadOptions]],
    folder: Path,
    each: Each,
    say: Callable[[str], None],
    part_rows: int,
    with_clusters: bool,
) -> Results:
    """`tables` are Parquet files or folders, each with its name. Every task must see them, and the empty `folder`."""
    sources = [parts.survey(*table, side, part_rows) for side, table in enumerate(tables)]
    job = Job(rule_set.model_dump_json(), Shelf(folder.absolute()), len(sources[0]))
    say(f"Reading {sum(map(len, sources)):,} records in {sum(source.parts for source in sources):,} parts.")
    job = _ordered(job, sources, each)
    say("Counting words.")
    job = _counted(job, each)
    say("Finding candidates.")
    job = _searched(job, each, part_rows)
    if not job.batches:
        return Results(job, part_rows, [0] * len(rule_set.rules), len(job))
    say(f"Measuring {len(job.batches):,} batches of candidates.")
    each(partial(verdicts.supply, job), job.parts)
    job.shelf.clear("counted", "wanted")
    each(partial(verdicts.measure, job, with_clusters or rule_set.linkage != "many_to_many"), job.batches)
    job.shelf.clear("supplies", "pairs")
    lonely = sum(each(partial(verdicts.take_leads, job), job.parts))
    counts = np.sum(each(partial(verdicts.decide, job, part_rows), job.batches), axis=0)
    return Results(job, part_rows, counts.tolist(), lonely)


def _ordered(job: Job, sources: list[parts.Source], each: Each) -> Job:
    sizes: list[int] = []
    for source in sources:
        each(partial(parts.deal, job, source), range(len(source.pieces)))
        shares, readings = zip(*each(partial(parts.clean, job, source), range(source.parts)), strict=True)
        for attribute, ways in zip(job.rule_set.attributes, zip(*readings, strict=True), strict=True):
            if len(set(ways)) > 1:
                raise KatmatchError(
                    f"Different parts of {source.name} suggest different ways to read “{attribute.name}”. Write its "
                    "values in one format, such as ISO dates or plain numbers, or run on one machine."
                )
        each(partial(parts.gather, job, source, len(sizes)), range(source.parts))
        job.shelf.clear(f"hands-{source.side}", f"cleaned-{source.side}")
        sizes += np.sum(shares, axis=0).tolist()
    return replace(job, bounds=tuple(np.cumsum([0, *sizes]).tolist()))


def _counted(job: Job, each: Each) -> Job:
    each(partial(statistics.count, job), job.parts)
    uses = pl.concat(each(partial(statistics.add_up, job), job.parts)).cast(pl.Int64)
    uses = uses.group_by("kind", "uses").sum().sort("uses")
    each(partial(statistics.join_letters, job), [0])
    each(partial(statistics.take_totals, job), job.parts)
    job.shelf.clear("words", "letters", "values", "word-totals")
    by_attribute = (uses.filter(kind=kind) for kind in range(len(job.rule_set.attributes)))
    return replace(job, information=tuple(entropy(u["uses"].to_numpy(), u["values"].to_numpy()) for u in by_attribute))


def _searched(job: Job, each: Each, part_rows: int) -> Job:
    for step in (blocking.group_keys, blocking.scale, blocking.search):
        each(partial(step, job), job.parts)
    each(partial(blocking.search_letters, job), [0])
    job.shelf.clear("entries", "prints", "postings")
    batches = each(partial(blocking.batch_up, job, part_rows), job.parts)
    return replace(job, batches=tuple(batch for own in batches for batch in own))
