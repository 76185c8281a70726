"""A rule set's matches, review queue, unmatched records and clusters, as tables for people."""

import numpy as np
import polars as pl

from engine.data.arrays import Bools, Ints
from engine.data.labels import NO_LABELS
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.tokens import fold
from engine.entities.doubts import why_apart
from engine.entities.exports import cells
from engine.entities.matches import BY_LABEL, Matches, strength
from engine.entities.outcome import Fate, Outcome
from engine.rules.document import RuleSet
from engine.rules.wording import counted
from ui.workflow.label.answers import WORDS
from ui.workflow.label.book import label_book
from ui.workflow.workspace import Workspace


def outcome(workspace: Workspace, rule_set: RuleSet, with_labels: bool = True) -> Outcome:
    return workspace.outcome(rule_set, label_book(workspace).overruling if with_labels else NO_LABELS)


def overruled(result: Outcome) -> str:
    """Why there are more or fewer matches than the rules give, or nothing."""
    ruled, matches = result.ruled.pairs, result.matches
    added = int((matches.rule == BY_LABEL).sum())
    refused = int((ruled.find(result.labels.pairs[~result.labels.match]) >= 0).sum())
    limited = len(ruled) + added - refused - len(matches.pairs)
    said = [f"People's labels add {added:,} and take away {refused:,}."] * bool(added or refused)
    said += [f"The limit on partners takes away {limited:,}."] * (limited > 0)
    return " ".join([f"The rules match {len(ruled):,}.", *said]) if said else ""


def unused_labels(workspace: Workspace) -> str:
    """Which of people's answers do not overrule the rules, or nothing."""
    book = label_book(workspace)
    disputed = sum(int(pair.keys[0]) not in book.rulings for _, pair, _ in book.conflicts)
    said = [f"people disagree on {counted(disputed, 'pair')}"] * bool(disputed)
    said += [f"the records of {counted(len(book.flags), 'labelled pair')} have changed or gone"] * bool(book.flags)
    return f"Some labels are not used: {', and '.join(said)}. The rules alone decide those pairs." if said else ""


def account(workspace: Workspace, result: Outcome, fate: Fate, pair: Pairs) -> str:
    """Why a pair's fate is not what its rule says, or nothing."""
    if fate.cause == "label":
        ruling = label_book(workspace).rulings[int(pair.keys[0])]
        where = {"train": "", "check": " in the check sample", "test": " in the test set"}[ruling.purpose]
        return f"{ruling.author} answered “{WORDS[ruling.answer]}”{where}, and labels overrule the rules."
    if fate.cause == "partners":
        winners = "; ".join(" with ".join(ids) for ids in result.records.id_frame(fate.winners[:3]).iter_rows())
        where = " in a table without duplicates" * (len(result.records.tables) > 2)
        return f"A record may have only one partner{where}, and another match comes first: {winners}."
    if fate.cause == "table":
        return "Their table is marked as having no duplicates, so two of its records never match."
    if fate.cause == "search":
        return (
            "These two are not a candidate pair: the search did not bring them together, so the rules never saw them."
        )
    return ""


def clustered(result: Outcome, fate: Fate, pair: Pairs) -> str:
    """Where a pair's clusters go against its verdict, or nothing."""
    together = result.clusters[pair.a[0]] == result.clusters[pair.b[0]]
    if together == (fate.verdict == "match"):
        return ""
    if together:
        return "They are in one cluster all the same, through their matches with other records."
    return f"They are in different clusters all the same. {why_apart(result, pair)}"


def closest(result: Outcome, position: int) -> Pairs:
    """A record's candidates, the most similar first."""
    candidates = result.decisions.pairs
    original = result.records.originals[position]
    own = candidates[(candidates.a == original) | (candidates.b == original)]
    others = own.a + own.b - original
    own = Pairs.of(np.full(len(own), position), np.where(others == position, original, others))
    return own[np.argsort(-strength(result.decisions.rule_set, result.scorer, own), kind="stable")]


def search(records: Records, query: str) -> Bools:
    """Which records have this id, or hold every word of the query."""
    found = np.ones(len(records), bool)
    for word in fold(pl.Series([query]))[0].split():
        found &= records.whole.texts.str.contains(word, literal=True).to_numpy()
    return found | _has_id(records, query)


def _has_id(records: Records, query: str) -> Bools:
    return ((records.ids == query.strip()) | (records.references == query.strip())).to_numpy()


def searched(records: Records, matches: Matches, query: str, rule: str | None = None) -> Matches:
    keep = np.ones(len(matches.pairs), bool) if rule is None else (matches.rule == rule).to_numpy()
    if query.strip():
        found = search(records, query)
        keep = keep & (found[matches.pairs.a] | found[matches.pairs.b])
    return Matches(matches.pairs[keep], matches.rule.filter(keep))


def find_records(records: Records, side: int, query: str, most: int = 50) -> dict[int, str]:
    """By position, a line about each record for one side of a pair that the query finds. An exact id comes first."""
    span = records.sides[side]
    found = np.flatnonzero(search(records, query)[span]) + span.start
    found = found[np.argsort(~_has_id(records, query)[found], kind="stable")][:most]
    return dict(zip(found.tolist(), summaries(records, found), strict=True))


def summaries(records: Records, positions: Ints) -> list[str]:
    """A line about each of these records, which starts with its id as label files write it."""
    homes, lines = records.layout.table_of(positions), dict[int, str]()
    for home in np.unique(homes):
        own = positions[homes == home]
        rows = cells(records, home, own).replace_column(0, records.references[own].alias("")).iter_rows()
        lines |= {at: " · ".join(filter(None, row))[:140] for at, row in zip(own.tolist(), rows, strict=True)}
    return [lines[at] for at in positions.tolist()]


def summary(records: Records, position: int) -> str:
    return summaries(records, np.array([position]))[0]
