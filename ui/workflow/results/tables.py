"""A rule set's matches, review queue, unmatched records and clusters, as tables for people."""

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Ints
from engine.data.labels import NO_LABELS
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.tokens import fold
from engine.entities.exports import cells, named_apart
from engine.entities.matches import BY_LABEL, Matches, strength
from engine.entities.outcome import Outcome
from engine.errors import KatmatchError
from engine.rules.document import RuleSet
from ui.workflow.label.answers import record
from ui.workflow.label.book import label_book
from ui.workflow.users import User
from ui.workflow.workspace import Workspace


def outcome(workspace: Workspace, rule_set: RuleSet, with_labels: bool = True) -> Outcome:
    return workspace.outcome(rule_set, label_book(workspace).overruling if with_labels else NO_LABELS)


def overruled(result: Outcome) -> str:
    """Why there are more or fewer matches than the rules give, or nothing."""
    by_rules, added = int(result.decisions.where("match").sum()), int((result.matches.rule == BY_LABEL).sum())
    dropped = by_rules + added - len(result.matches.pairs)
    why = "labels" if result.decisions.rule_set.linkage == "many_to_many" else "labels and the limit on partners"
    return f"The rules match {by_rules:,}. People's {why} add {added:,} and take away {dropped:,}." * bool(
        added or dropped
    )


def closest(result: Outcome, position: int) -> Pairs:
    """A record's candidates, the most similar first."""
    candidates = result.scorer.candidates
    own = candidates[(candidates.a == position) | (candidates.b == position)]
    return own[np.argsort(-strength(result.scorer, own), kind="stable")]


def search(records: Records, query: str) -> Bools:
    """Which records have this id, or hold every word of the query."""
    found = np.ones(len(records), bool)
    for word in fold(pl.Series([query]))[0].split():
        found &= records.whole.texts.str.contains(word, literal=True).to_numpy()
    found |= (records.ids == query.strip()).to_numpy()
    return found


def searched(records: Records, matches: Matches, query: str, rule: str | None = None) -> Matches:
    keep = np.ones(len(matches.pairs), bool) if rule is None else (matches.rule == rule).to_numpy()
    if query.strip():
        found = search(records, query)
        keep = keep & (found[matches.pairs.a] | found[matches.pairs.b])
    return Matches(matches.pairs[keep], matches.rule.filter(keep))


def find_records(records: Records, side: int, query: str, most: int = 50) -> dict[int, str]:
    """By position, a line about each record of one table that the query finds. An exact id comes first."""
    span = records.spans[side]
    found = np.flatnonzero(search(records, query)[span]) + span.start
    found = found[np.argsort((records.ids[found] != query.strip()).to_numpy(), kind="stable")][:most]
    return dict(zip(found.tolist(), summaries(records, side, found), strict=True))


def summaries(records: Records, side: int, positions: Ints) -> list[str]:
    return [" · ".join(filter(None, row))[:140] for row in cells(records, side, positions).iter_rows()]


def cluster_summary(result: Outcome) -> pl.DataFrame:
    """Each cluster of two records or more: its first member, size, links and weakest link."""
    cluster, pairs = result.clusters, result.matches.pairs
    inside = cluster[pairs.a] == cluster[pairs.b]
    links = pl.DataFrame({"first": cluster[pairs.a][inside], "strength": result.strengths[inside]})
    summary = links.group_by("first").agg(links=pl.len(), weakest=pl.col("strength").min())
    summary = summary.with_columns(size=np.bincount(cluster)[summary["first"].to_numpy()])
    return summary.sort("size", "weakest", "first", descending=[True, False, False])


def cluster_menu(result: Outcome, summary: pl.DataFrame, weakest_first: bool, most: int = 200) -> dict[int, str]:
    shown = (summary.sort("weakest", "first") if weakest_first else summary).head(most)
    examples = summaries(result.records, 0, shown["first"].to_numpy())
    return {
        first: f"{size} records, weakest link {weakest:.0%} similar: {example}"
        for (first, size, weakest), example in zip(
            shown.select("first", "size", "weakest").iter_rows(), examples, strict=True
        )
    }


def member_table(result: Outcome, first: int) -> pl.DataFrame:
    """A cluster's records, by attribute."""
    records, found = result.records, np.flatnonzero(result.clusters == first)
    tables = pl.Series("table", [table.name for table in records.tables])[(found >= records.left_count).astype(np.int8)]
    values = (column[found].alias(one.name) for one, column in zip(records.attributes, records.values, strict=True))
    return named_apart([tables, records.ids[found], *values])


def members(result: Outcome, first: int) -> dict[int, str]:
    """By position, a line about each record of a cluster."""
    records, found = result.records, np.flatnonzero(result.clusters == first)
    lines: dict[int, str] = {}
    for side, own in enumerate((found[found < records.left_count], found[found >= records.left_count])):
        table = f"{('Left', 'Right')[side]}: " * records.linking
        lines |= {int(at): table + line for at, line in zip(own, summaries(records, side, own), strict=True)}
    return lines


def split_cluster(workspace: Workspace, user: User, result: Outcome, leaving: list[int]) -> None:
    """Labels “no match” every match between the records that leave and the rest of their cluster."""
    pairs, cluster = result.matches.pairs, result.clusters
    inside = (cluster[pairs.a] == cluster[pairs.b]) & np.isin(cluster[pairs.a], cluster[leaving])
    cut = pairs[inside & (np.isin(pairs.a, leaving) != np.isin(pairs.b, leaving))]
    if not len(cut):
        raise KatmatchError("Choose some of the cluster's records, but not all, to split off.")
    record(workspace, user, cut, ["no_match"] * len(cut), settles=user.is_expert)
