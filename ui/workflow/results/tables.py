"""A rule set's matches, review queue, unmatched records and clusters, as tables for people."""

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Ints
from engine.data.headers import unique_names
from engine.data.labels import NO_LABELS
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.tokens import fold
from engine.entities.matches import BY_LABEL, Matches, strength
from engine.entities.outcome import Outcome
from engine.errors import KatmatchError
from engine.rules.document import RuleSet
from ui.workflow.label.answers import record
from ui.workflow.label.book import label_book
from ui.workflow.users import User
from ui.workflow.workspace import Workspace


def outcome(workspace: Workspace, rule_set: RuleSet, with_labels: bool = True) -> Outcome:
    book = label_book(workspace)

    def build() -> Outcome:
        labels = book.overruling if with_labels else NO_LABELS
        return Outcome(workspace.decisions(rule_set), workspace.scorer_for(rule_set), labels)

    return workspace.remember("outcome", (rule_set.digest, with_labels and book.revision), build, 2)


def cells(records: Records, side: int, positions: Ints) -> pl.DataFrame:
    """These records as the user wrote them, ids first."""
    table = records.tables[-side]
    columns = [column[records.rows[positions]] for column in table.cells if column.name != table.id_column]
    return _frame([records.ids[positions].alias(table.id_column or "row"), *columns])


def pair_table(records: Records, pairs: Pairs, **first: pl.Series) -> pl.DataFrame:
    """`left_id,right_id`, the columns given, then both records' own, with those that are compared side by side."""
    left, right = (cells(records, side, at) for side, at in enumerate(records.in_file_order(pairs)))
    order = [
        (side, name) for one in records.attributes for side, names in enumerate((one.left, one.right)) for name in names
    ]
    order += [(side, name) for side, frame in enumerate((left, right)) for name in frame.columns[1:]]
    own = [
        (left, right)[side][name].alias(f"{('left', 'right')[side]}_{name}")
        for side, name in dict.fromkeys(order)
        if name in (left, right)[side].columns
    ]
    return _frame([*records.id_frame(pairs), *(column.alias(name) for name, column in first.items()), *own])


def _frame(columns: list[pl.Series]) -> pl.DataFrame:
    names = unique_names(column.name for column in columns)
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])


def match_table(records: Records, matches: Matches) -> pl.DataFrame:
    return pair_table(records, matches.pairs, rule=matches.rule)


def looked_up(result: Outcome) -> pl.DataFrame:
    """The left table in its own order, a row for each match of a record, and one for a record without."""
    records, matches, alone = result.scorer.records, result.matches, unmatched(result, 0)
    left = np.concatenate([matches.pairs.a, alone])
    theirs = (
        cells(records, 1, matches.pairs.b).rename(lambda name: f"matched {name}").hstack([matches.rule.alias("rule")])
    )
    theirs = pl.concat([theirs, theirs.clear(len(alone))])
    return _frame([*cells(records, 0, left), *theirs])[np.argsort(records.rows[left], kind="stable")]


def cluster_table(result: Outcome) -> pl.DataFrame:
    """`table,id,cluster`, and then each record's own columns."""
    tables = result.scorer.records.tables
    own = pl.concat(
        [table.cells[:, [n != table.id_column for n in table.cells.columns]] for table in tables], how="diagonal"
    )
    return _frame([*result.cluster_frame, *own])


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


def unmatched(result: Outcome, side: int) -> Ints:
    records, pairs = result.scorer.records, result.matches.pairs
    alone = np.ones(len(records), bool)
    alone[pairs.a] = alone[pairs.b] = False
    found = np.flatnonzero(alone[records.spans[side]]) + records.spans[side].start
    return np.take(found, np.argsort(records.rows[found]))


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
    examples = summaries(result.scorer.records, 0, shown["first"].to_numpy())
    return {
        first: f"{size} records, weakest link {weakest:.0%} similar: {example}"
        for (first, size, weakest), example in zip(
            shown.select("first", "size", "weakest").iter_rows(), examples, strict=True
        )
    }


def member_table(result: Outcome, first: int) -> pl.DataFrame:
    """A cluster's records, by attribute."""
    records, found = result.scorer.records, np.flatnonzero(result.clusters == first)
    tables = pl.Series("table", [table.name for table in records.tables])[(found >= records.left_count).astype(np.int8)]
    values = (column[found].alias(one.name) for one, column in zip(records.attributes, records.values, strict=True))
    return _frame([tables, records.ids[found], *values])


def members(result: Outcome, first: int) -> dict[int, str]:
    """By position, a line about each record of a cluster."""
    records, found = result.scorer.records, np.flatnonzero(result.clusters == first)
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
