"""The matches that are delivered: the rules' own, overruled by labels, within the limit on partners."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Floats
from engine.data.batches import slices
from engine.data.labels import NO_LABELS, Labels
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.entities.copies import with_copies
from engine.measures.scorer import Scorer
from engine.rules.document import Linkage, RuleSet
from engine.rules.evaluator import Decisions

BY_LABEL = "label"


@dataclass(frozen=True, eq=False)
class Matches:
    pairs: Pairs
    rule: pl.Series
    """The deciding rule's id, or “label” where a person overruled the rules."""

    def pages(self, records: Records) -> Iterator[pl.DataFrame]:
        """`left_id,right_id,rule`, in the order of the files, a bounded number at a time."""
        left, right = records.in_file_order(self.pairs)
        order = np.argsort(records.rows[left].astype(np.int64) << 32 | records.rows[right])
        for page in slices(len(order), 100_000):
            yield records.id_frame(self.pairs[order[page]]).with_columns(rule=self.rule[order[page]])

    def frame(self, records: Records) -> pl.DataFrame:
        return pl.concat(self.pages(records))


def final_matches(decisions: Decisions, scorer: Scorer, labels: Labels = NO_LABELS) -> Matches:
    """The rules' matches, overruled by people's labels, and limited to as many partners as the rule set allows."""
    ruled = with_copies(decisions[np.flatnonzero(decisions.where("match"))], scorer.records)
    places = ruled.pairs.find(labels.pairs)
    ruled = ruled[np.delete(np.arange(len(ruled.pairs)), places[(places >= 0) & ~labels.match])]
    added = labels.pairs[(places < 0) & labels.match]
    pairs = ruled.pairs + added
    rule = pl.concat([ruled.rule_ids, pl.Series("rule", [BY_LABEL] * len(added), pl.String)])
    keep = ~contested(pairs, decisions.rule_set.linkage)
    if not keep.all():
        rivals = pairs[~keep]
        confirmed = labels.pairs[labels.match].find(rivals) >= 0
        keep[~keep] = best_partners(
            rivals, strength(decisions.rule_set, scorer, rivals), confirmed, decisions.rule_set.linkage
        )
    return Matches(pairs[keep], rule.filter(keep))


def limits(linkage: Linkage) -> tuple[bool, bool]:
    """Whether a left record, and whether a right one, may have only one partner."""
    return linkage in ("many_to_one", "one_to_one"), linkage in ("one_to_many", "one_to_one")


def contested(pairs: Pairs, linkage: Linkage) -> Bools:
    """The pairs with a record that has more partners than it may. Only those need ranking."""
    crowded = np.zeros(len(pairs), bool)
    for limited, own in zip(limits(linkage), (pairs.a, pairs.b), strict=True):
        if limited:
            crowded |= np.bincount(own)[own] > 1
    return crowded


def strength(rule_set: RuleSet, scorer: Scorer, pairs: Pairs) -> Floats:
    """Ranks matches among themselves: which wins under a limit on partners, and which link joins a cluster first."""
    return np.nan_to_num(scorer.on_pairs([rule_set.scored_by], pairs)[rule_set.scored_by.name])


def best_partners(pairs: Pairs, strengths: Floats, confirmed: Bools, linkage: Linkage) -> Bools:
    """Labelled matches all stay. Then the strongest come first, and ties go by the records' text."""
    limit_left, limit_right = limits(linkage)
    order = np.lexsort((pairs.b, pairs.a, -strengths, ~confirmed))
    taken: set[int] = set()
    keep = confirmed.copy()
    for place, a, b in zip(order.tolist(), pairs.a[order].tolist(), pairs.b[order].tolist(), strict=True):
        if keep[place] or not ((limit_left and a in taken) or (limit_right and b in taken)):
            keep[place] = True
            taken.update((a, b))
    return keep
