"""Measures and verdicts, a batch of candidates at a time. Lead is settled by the part that holds each record."""

import numpy as np
import polars as pl

from engine.data.arrays import Ints, compacted
from engine.data.pairs import Pairs
from engine.data.records import in_file_order
from engine.distributed.blocking import BATCHES_IN_PART
from engine.distributed.job import Job
from engine.distributed.statistics import counted_excerpt
from engine.entities.matches import STRENGTH
from engine.measures.catalogue import Lead
from engine.measures.lead import lead, sides
from engine.measures.scorer import compare_within
from engine.rules.evaluator import Decisions, first_rule


def _lead_bases(job: Job) -> list[str]:
    return list(dict.fromkeys(measure.base.name for measure in job.rule_set.measures if measure.lead))


def supply(job: Job, part: int) -> None:
    wanted = job.shelf.get("wanted", job.parts, part)
    records = job.shelf.get("counted", [part])[wanted["at"] - job.bounds[part]]
    job.shelf.put("supplies", part, records.with_columns(wanted["at"]), wanted["batch"].to_numpy())


def measure(job: Job, with_strength: bool, batch: int) -> None:
    pairs = Pairs.from_keys(job.shelf.get("pairs", [batch // BATCHES_IN_PART], batch)["key"].to_numpy())
    records = job.shelf.get("supplies", job.parts, batch)
    positions = records["at"].to_numpy()
    within = Pairs.of(positions.searchsorted(pairs.a), positions.searchsorted(pairs.b))
    bases = list(dict.fromkeys([one.base for one in job.rule_set.measures] + [STRENGTH] * with_strength))
    values = compare_within(counted_excerpt(job, records), bases, within)
    frame = pl.DataFrame({"key": pairs.keys} | {one.name: row for one, row in zip(bases, values, strict=True)})
    left, right = (
        records.select("id", "row")[side] for side in in_file_order(within, records["row"].to_numpy(), job.linking)
    )
    named = frame.with_columns(left_id=left["id"], right_id=right["id"], left_row=left["row"], right_row=right["row"])
    job.shelf.put("measured", batch, named)
    rivals = pl.DataFrame([frame[name] for name in ("key", *_lead_bases(job))]).with_columns(
        batch=pl.lit(batch, pl.Int64)
    )
    a, b = job.part_of(pairs.a), job.part_of(pairs.b)
    job.shelf.put("rivals", batch, pl.concat([rivals, rivals.filter(a != b)]), np.concatenate([a, b[a != b]]))


def take_leads(job: Job, part: int) -> int:
    """Each lead over the rivals of this part's records. Gives how many of them have no candidate."""
    rivals = job.shelf.get("rivals", job.batches, part)
    pairs = Pairs.from_keys(rivals["key"].to_numpy())
    positions, places = compacted(np.concatenate([pairs.a, pairs.b]), len(job))
    within = Pairs(*np.split(places, 2))
    leads = {name: lead(within, rivals[name].to_numpy(), within, rivals[name].to_numpy()) for name in _lead_bases(job)}
    ends: dict[Lead, Ints] = {"left": pairs.a, "right": pairs.b}
    for side, owners in ends.items():
        own = job.part_of(owners) == part
        frame = pl.DataFrame({"key": rivals["key"]} | {name: found[side] for name, found in leads.items()})
        job.shelf.put(f"leads-{side}", part, frame.filter(own), rivals["batch"].to_numpy()[own])
    return job.bounds[part + 1] - job.bounds[part] - int((job.part_of(positions) == part).sum())


def decide(job: Job, rows_in_page: int, batch: int) -> Ints:
    """Leaves the matches and the pairs for review by their left row. Gives how many pairs each rule decides."""
    rule_set, measured = job.rule_set, job.shelf.get("measured", [batch])
    values = {one.base.name: measured[one.base.name].to_numpy() for one in rule_set.measures}
    if leads := [one for one in rule_set.measures if one.lead]:
        left, right = (job.shelf.get(f"leads-{side}", job.parts, batch).sort("key") for side in ("left", "right"))
        for one in leads:
            assert one.lead
            values[one.name] = sides(left[one.base.name].to_numpy(), right[one.base.name].to_numpy())[one.lead]
    pairs = Pairs.from_keys(measured["key"].to_numpy())
    decisions = Decisions(rule_set, pairs, first_rule(rule_set.rules, values, len(pairs)))
    kept = ("key", "left_id", "right_id", "left_row", "right_row", STRENGTH.name)
    frame = measured.select(name for name in kept if name in measured.columns).with_columns(decisions.rule_ids)
    for verdict in ("match", "review"):
        chosen = frame.filter(decisions.where(verdict))
        job.shelf.put(verdict, batch, chosen, chosen["left_row"].to_numpy() // rows_in_page)
    return np.array(list(decisions.counts.values()))
