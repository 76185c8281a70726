"""The matches that are delivered: the rules' own, overruled by labels, within the limit on partners."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Floats, Ints
from engine.data.batches import slices
from engine.data.labels import NO_LABELS, Labels
from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.measures.scorer import Scorer
from engine.rules.document import RuleSet
from engine.rules.evaluator import Decisions

BY_LABEL = "label"


@dataclass(frozen=True, eq=False)
class Matches:
    pairs: Pairs
    rule: pl.Series
    """The deciding rule's id, or “label” where a person overruled the rules."""

    def pages(self, records: Records, more: pl.DataFrame | None = None) -> Iterator[pl.DataFrame]:
        """`left_id,right_id,rule` and any `more` columns, in the order of the files, a bounded number at a time."""
        left, right = records.in_file_order(self.pairs)
        order = np.argsort(records.file_places[left].astype(np.int64) << 32 | records.file_places[right])
        columns = pl.DataFrame([self.rule.alias("rule"), *(() if more is None else more)])
        for page in slices(len(order), 100_000):
            yield records.id_frame(self.pairs[order[page]]).hstack(columns[order[page]])

    def frame(self, records: Records) -> pl.DataFrame:
        return pl.concat(self.pages(records))


def final_matches(ruled: Decisions, scorer: Scorer, labels: Labels = NO_LABELS) -> Matches:
    """The rules' matches, overruled by people's labels, and limited to as many partners as the rule set allows."""
    rule_set, layout = ruled.rule_set, scorer.records.layout
    places = ruled.pairs.find(labels.pairs)
    ruled = ruled[np.delete(np.arange(len(ruled.pairs)), places[(places >= 0) & ~labels.match])]
    added = labels.pairs[(places < 0) & labels.match & layout.allows(labels.pairs)]
    pairs = ruled.pairs + added
    rule = pl.concat([ruled.rule_ids, pl.Series("rule", [BY_LABEL] * len(added), pl.String)])
    seats = seats_of(pairs, layout, rule_set.limited)
    keep = ~contested(seats)
    if not keep.all():
        rivals = pairs[~keep]
        confirmed = labels.pairs[labels.match].find(rivals) >= 0
        keep[~keep] = best_partners(rivals, strength(rule_set, scorer, rivals), confirmed, seats[:, ~keep])
    return Matches(pairs[keep], rule.filter(keep))


def seats_of(pairs: Pairs, layout: Layout, limited: Sequence[bool]) -> Ints:
    """A record has one seat for a partner from each `limited` table. For each end of each pair: that seat, or -1."""
    seats = np.full((2, len(pairs)), -1, np.int32)
    if any(limited):
        for row, own, other in zip(seats, (pairs.a, pairs.b), (pairs.b, pairs.a), strict=True):
            row[:] = np.where(np.array(limited)[layout.table_of(other)], layout.facing(own, other), -1)
    return seats


def contested(seats: Ints) -> Bools:
    """The pairs that want a seat which another wants too. Only those need ranking."""
    wanted = np.append(np.bincount(seats[seats >= 0]), 0)
    return np.asarray((wanted[seats] > 1).any(axis=0))


def strength(rule_set: RuleSet, scorer: Scorer, pairs: Pairs) -> Floats:
    """Ranks matches among themselves: which wins under a limit on partners, and which link joins a cluster first."""
    return np.nan_to_num(scorer.recalled(rule_set.scored_by, pairs))


def best_partners(pairs: Pairs, strengths: Floats, confirmed: Bools, seats: Ints) -> Bools:
    """Labelled matches all stay. Then the strongest come first, and ties go by the records' text."""
    order = np.lexsort((pairs.b, pairs.a, -strengths, ~confirmed))
    taken: set[int] = set()
    keep = confirmed.copy()
    for place, one, other in zip(order.tolist(), *seats[:, order].tolist(), strict=True):
        if keep[place] or not (one in taken or other in taken):
            keep[place] = True
            taken.update((one, other))
            taken.discard(-1)
    return keep
