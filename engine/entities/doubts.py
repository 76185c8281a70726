"""Which clusters a person should look at, and why two records that match are in different ones."""

import numpy as np
import polars as pl

from engine.data.arrays import Ints
from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.entities.copies import MOST_LISTED
from engine.entities.matches import BY_LABEL
from engine.entities.outcome import Outcome

_MOST_PAIRS = 250_000


def doubts(outcome: Outcome) -> pl.DataFrame:
    """A row for each `cluster`, first those with the most pairs against them, and then the weakest.

    It has the `size`, the `possible` pairs and the `links` among them, the matches that lead `outside`, and the score
    of the `weakest` link that no person has confirmed.
    """
    cluster, pairs, records = outcome.clusters, outcome.matches.pairs, outcome.records
    size, inside = len(records), cluster[pairs.a] == cluster[pairs.b]
    sizes, links = (np.bincount(some, minlength=size) for some in (cluster, cluster[pairs.a[inside]]))
    possible = sizes * (sizes - 1) // 2
    for span, within in zip(records.spans, records.layout.within, strict=True):
        own = np.bincount(cluster[span], minlength=size)
        possible -= own * (own - 1) // 2 * (not within)
    thinned = cluster[np.flatnonzero(np.bincount(records.originals) > MOST_LISTED)]
    possible[thinned] = links[thinned]
    confirmed = (outcome.matches.rule == BY_LABEL).to_numpy().copy()
    places = pairs.find(outcome.labels.pairs[outcome.labels.match])
    confirmed[places[places >= 0]] = True
    weakest = np.full(size, np.inf, np.float32)
    np.minimum.at(weakest, cluster[pairs.a[inside & ~confirmed]], outcome.strengths[inside & ~confirmed])
    outside = np.bincount(cluster[np.concatenate([pairs.a[~inside], pairs.b[~inside]])], minlength=size)
    columns = {"size": sizes, "possible": possible, "links": links, "outside": outside, "weakest": weakest}
    frame = pl.DataFrame({"cluster": np.arange(size), **columns}).filter(sizes > 0)
    against = pl.col("possible") - pl.col("links") + pl.col("outside")
    # What a person has put together is not in doubt, however little the rules make of it.
    settled = (pl.col("size") > 1) & pl.col("weakest").is_infinite() & (pl.col("outside") == 0)
    return frame.sort(against * ~settled, "weakest", "size", "cluster", descending=[True, False, True, False])


def members(outcome: Outcome, cluster: int) -> Ints:
    """In the order of the files."""
    found = np.flatnonzero(outcome.clusters == cluster)
    return found[np.argsort(outcome.records.file_places[found])]


def leading_out(outcome: Outcome, cluster: int) -> Pairs:
    """The matches between this cluster and others."""
    pairs, inside = outcome.matches.pairs, outcome.clusters == cluster
    return pairs[inside[pairs.a] != inside[pairs.b]]


def between(pairs: Pairs, ours: Ints, theirs: Ints) -> Pairs:
    """Those of the pairs that have a record on each side."""
    return pairs[
        (np.isin(pairs.a, ours) & np.isin(pairs.b, theirs)) | (np.isin(pairs.b, ours) & np.isin(pairs.a, theirs))
    ]


def across(layout: Layout, ours: Ints, theirs: Ints) -> Pairs:
    """The pairs that could match between two groups of records. Of very large groups, only the first records'."""
    ours = ours[: max(_MOST_PAIRS // len(theirs), 1)]
    pairs = Pairs.of(np.repeat(ours, len(theirs)), np.tile(theirs, len(ours)))
    return pairs[layout.allows(pairs)]


def crowding(outcome: Outcome, ours: Ints, theirs: Ints) -> str:
    """Why two clusters cannot be one if that would hold two records of a table without duplicates, or nothing."""
    records = outcome.records
    for table in np.intersect1d(records.layout.table_of(ours), records.layout.table_of(theirs)):
        if records.layout.exclusive[table]:
            return f"Each cluster has a record of “{records.names[table]}”, which is marked as having no duplicates."
    return ""


def why_apart(outcome: Outcome, pair: Pairs) -> str:
    """Why the clusters of a pair's records were not merged."""
    records, labels = outcome.records, outcome.labels
    ours, theirs = (members(outcome, outcome.clusters[end[0]]) for end in (pair.a, pair.b))

    def named(some: Pairs) -> str:
        return " and ".join(records.id_frame(some[:1]).row(0))

    if len(refused := between(labels.pairs[~labels.match], ours, theirs)):
        return f"{named(refused)} are labelled “no match”, and one cluster would hold both."
    if crowded := crowding(outcome, ours, theirs):
        return crowded
    pairs = across(records.layout, ours, theirs)
    unlabelled = pairs.without(labels.pairs[labels.match])
    if len(barred := unlabelled[outcome.forbidden(unlabelled)]):
        rule = outcome.fate(barred[:1]).rule
        return f"Rule {rule.id} says that {named(barred)} never match, and one cluster would hold both."
    count, needed = len(between(outcome.matches.pairs, ours, theirs)), outcome.decisions.rule_set.clusters.support
    matching = f"{count:,} match{'es' * (count == 1)}"
    return f"Of the {len(pairs):,} pairs between the two clusters, {matching}. Merging needs over {needed:.0%}."
