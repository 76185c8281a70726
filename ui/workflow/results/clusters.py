"""Finding clusters, and splitting and joining them by hand. Both are saved as labels, so they outlast the rules."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from engine.data.answers import Answer
from engine.data.arrays import Bools, Ints
from engine.data.headers import named_apart
from engine.data.labels import Labels
from engine.data.pairs import NO_PAIRS, Pairs
from engine.data.records import Records
from engine.data.tokens import fold
from engine.entities import doubts
from engine.entities.clusters import components
from engine.entities.master_list import MasterList
from engine.entities.matches import strength
from engine.entities.outcome import Outcome
from engine.errors import KatmatchError
from engine.rules.wording import amount, counted
from engine.schema.attribute_values import joined
from ui.workflow.label.answers import outranked, record
from ui.workflow.label.batches import Receipt
from ui.workflow.memo import remembered
from ui.workflow.results.deliveries import merger
from ui.workflow.results.tables import summaries
from ui.workflow.users import User
from ui.workflow.workspace import Workspace

MOST_JOINED = 500
"""How many records two clusters may have together, to be joined by hand. Each gets a label."""


def listed(workspace: Workspace, master: MasterList, outcome: Outcome, query: str, largest: bool) -> pl.DataFrame:
    """Rows of `doubts`. Without a query, records that stand alone and match nothing are left out."""
    frame = _doubts(workspace, outcome)
    if largest:
        frame = frame.sort("size", descending=True, maintain_order=True)
    if not (query := query.strip()):
        return frame.filter((pl.col("size") > 1) | (pl.col("outside") > 0))
    records = workspace.records
    named = (records.ids == query) | (records.references == query) | (master.lineage.ids == query.upper())
    hits = np.zeros(len(records), np.int8)
    hits[outcome.clusters[_holding(workspace, query)]] = 1
    hits[outcome.clusters[(named | (master.lineage.ids == query)).to_numpy()]] = 2
    own = hits[frame["cluster"].to_numpy()]
    return pl.concat([frame.filter(own == 2), frame.filter(own == 1)])


@remembered(2)
def _doubts(workspace: Workspace, outcome: Outcome) -> pl.DataFrame:
    return doubts.doubts(outcome)


@remembered(4)
def _holding(workspace: Workspace, query: str) -> Bools:
    """Which records hold every word of the query, in any column."""
    found = np.ones(len(workspace.records), bool)
    for word in fold(pl.Series([query]))[0].split():
        found &= _texts(workspace).str.contains(word, literal=True).to_numpy()
    return found


@remembered(1)
def _texts(workspace: Workspace) -> pl.Series:
    written = (one for column in merger(workspace).columns.values() for one in column.written)
    return fold(joined([workspace.records.references, *written]))


def concern(outcome: Outcome, row: dict[str, float]) -> str:
    """What speaks against a row of `doubts`."""
    said = [f"{row['links']:,} of {row['possible']:,} pairs match"] * (row["links"] < row["possible"])
    said += [f"{row['outside']:,} match{'es' * (row['outside'] > 1)} with other clusters"] * bool(row["outside"])
    if np.isfinite(row["weakest"]):
        said.append(f"weakest link {amount(outcome.decisions.rule_set.scored_by, row['weakest'])}")
    return "; ".join(said)


def overview(master: MasterList, outcome: Outcome, rows: pl.DataFrame) -> pl.DataFrame:
    """Some rows of `doubts`, each with its merged record."""
    id, *values = master.merged(rows["cluster"].to_numpy())
    concerns = pl.Series("Doubts", [concern(outcome, row) for row in rows.iter_rows(named=True)], pl.String)
    return named_apart([id.alias("Cluster"), rows["size"].alias("Records"), concerns, *values])


def nearest(outcome: Outcome, members: Ints) -> Ints:
    """The other clusters with which these records have candidates, the most alike first."""
    inside, pairs = np.zeros(len(outcome.records), bool), outcome.decisions.pairs
    inside[outcome.records.originals[members]] = True
    pairs = pairs[inside[pairs.a] != inside[pairs.b]]
    order = np.argsort(-strength(outcome.decisions.rule_set, outcome.scorer, pairs), kind="stable")
    return (
        pl.Series(outcome.clusters[np.where(inside[pairs.a], pairs.b, pairs.a)[order]])
        .unique(maintain_order=True)
        .to_numpy()
    )


def origins(records: Records, positions: Ints) -> list[str]:
    """Each record's id, and among several tables that of its table."""
    homes = records.layout.table_of(positions)
    tables = [f"{table.name}: " if records.linking else "" for table in records.tables]
    return [tables[home] + id for home, id in zip(homes, records.references[positions], strict=True)]


def member_lines(records: Records, members: Ints) -> dict[int, str]:
    """By position, a line about each. Two linked tables may have the same ids."""
    sides = [f"{records.names[home].capitalize()}: " * records.linking for home in records.layout.table_of(members)]
    return {
        at: side + line for at, side, line in zip(members.tolist(), sides, summaries(records, members), strict=True)
    }


def split(workspace: Workspace, user: User, outcome: Outcome, leaving: list[int]) -> Receipt:
    """Labels “no match” every match between the records that leave and the rest of their cluster."""
    staying = np.setdiff1d(np.flatnonzero(np.isin(outcome.clusters, outcome.clusters[leaving])), leaving)
    cut = doubts.between(outcome.matches.pairs, np.array(leaving), staying)
    if not len(cut):
        raise KatmatchError("Choose some of the cluster's records, but not all, to split off.")
    ties = _ties(outcome, np.array(leaving), staying)
    kept = f", and {len(ties):,} “match” to keep together those that people had joined" * bool(len(ties))
    done = f"Labelled {counted(len(cut), 'link')} “no match” to split a cluster{kept}."
    return _label(workspace, user, cut, ties, done)


def _ties(outcome: Outcome, leaving: Ints, staying: Ints) -> Pairs:
    """New links for the records that labels had connected through one that leaves."""
    labels, layout = outcome.labels, outcome.records.layout
    group, ties = components(labels.pairs[labels.match], len(layout)), []
    for own in (staying[group[staying] == one] for one in np.intersect1d(group[leaving], group[staying])):
        pairs = doubts.across(layout, own, own).unique().without(labels.pairs[~labels.match])
        ties += [_strongest_tree(outcome, pairs, own)] if len(pairs) else []
    return Pairs.joined(ties).without(labels.pairs)


def join(workspace: Workspace, user: User, outcome: Outcome, one: int, other: int) -> Receipt:
    """Labels “match” enough pairs between two clusters to connect all their records, and those that keep them apart."""
    ours, theirs = doubts.members(outcome, one), doubts.members(outcome, other)
    if len(ours) + len(theirs) > MOST_JOINED:
        raise KatmatchError(
            f"Together these have over {MOST_JOINED} records. Join them with a rule that always matches."
        )
    if obstacle := _obstacle(outcome, ours, theirs):
        raise KatmatchError(f"These clusters cannot be joined. {obstacle}")
    pairs, labels = doubts.across(outcome.records.layout, ours, theirs), outcome.labels
    barring = pairs[outcome.forbidden(pairs)] + doubts.between(labels.pairs[~labels.match], ours, theirs)
    links = (_strongest_tree(outcome, pairs, np.union1d(ours, theirs)) + barring).unique()
    tried = replace(outcome, labels=labels[links.find(labels.pairs) < 0] + Labels(links, np.ones(len(links), bool)))
    if len(np.unique(tried.clusters[np.union1d(ours, theirs)])) > 1:
        raise KatmatchError("These clusters would not stay together, since other labels or never rules part them.")
    done = f"Labelled {counted(len(links), 'pair')} “match” to join two clusters."
    return _label(workspace, user, NO_PAIRS, links, done)


def _obstacle(outcome: Outcome, ours: Ints, theirs: Ints) -> str:
    records, limited = outcome.records, outcome.decisions.rule_set.limited
    shared = np.intersect1d(records.layout.table_of(ours), records.layout.table_of(theirs))
    if not len(doubts.across(records.layout, ours, theirs)) and records.linking:
        return "Both have records of one table only, and these rules link each table to the other."
    if records.linking and any(limited[table] for table in shared):
        return "A record would get a second partner. Change “Partners per record”, or split off the wrong one first."
    return doubts.crowding(outcome, ours, theirs)


def _strongest_tree(outcome: Outcome, pairs: Pairs, members: Ints) -> Pairs:
    """The fewest and likeliest of the pairs that connect the members, since the learner will see them as examples."""
    scores = strength(outcome.decisions.rule_set, outcome.scorer, pairs)
    ends = members.searchsorted(pairs.a), members.searchsorted(pairs.b)
    tree = minimum_spanning_tree(coo_array((1 + scores.max() - scores, ends), shape=(len(members),) * 2).tocsr())
    return Pairs.of(*(members[end] for end in tree.nonzero()))


def _label(workspace: Workspace, user: User, apart: Pairs, together: Pairs, done: str) -> Receipt:
    given: dict[Answer, Pairs] = {"no_match": apart, "match": together}
    answers = [answer for answer, pairs in given.items() for _ in range(len(pairs))]
    action = record(workspace, user, apart + together, answers, settles=user.is_expert, place="batch", note=done)
    return Receipt(done, action, outranked(workspace, apart, "no_match") or outranked(workspace, together, "match"))
