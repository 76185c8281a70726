"""Looks records up in one table. Each gets the verdicts that it would get in a batch of its own."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from engine.blocking.candidates import Searcher
from engine.blocking.index import Index
from engine.blocking.parts import Tokeniser
from engine.cleaning.records import line_up
from engine.data.arrays import Floats, Ints, ranges
from engine.data.attribute import Attribute, column_fields
from engine.data.batches import once
from engine.data.excerpt import Embedder
from engine.data.headers import column_named
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.table import Table
from engine.entities.evidence import figures
from engine.entities.queries import Queries, QueryReader, sheet_of
from engine.entities.shortlist import Query, Shortlister
from engine.measures.on_demand import OnDemand
from engine.measures.scorer import Scorer
from engine.rules.document import RuleSet
from engine.rules.equalities import join_key
from engine.rules.evaluator import first_rule
from engine.rules.tree import Verdict
from engine.schema.sources import Source

BY_PARTNERS = "partners"
"""Stands for the rule where the limit on partners gave the query to a better match."""
RUNNERS_UP = 3
_SHORTLISTS = (80, 500, 3000)
"""How many of the nearest records are compared. If the rules want a fifth of them, there may be more."""
_SHORTEST = 30
"""A lead tells a batch from a whole table by their sizes, so a shorter list is padded with other records."""
_RIVALS = 6
"""In one table, each candidate has rivals of its own for a lead. It is compared with so many."""
RANKS: dict[Verdict, int] = {"match": 0, "review": 1, "no_match": 2}


@dataclass(frozen=True, eq=False)
class Answer:
    """Some records of the table, best first."""

    records: Ints
    verdicts: list[Verdict]
    rules: list[str]
    scores: Floats

    @property
    def rows(self) -> list[tuple[object, ...]]:
        return list(zip(self.records.tolist(), self.verdicts, self.rules, self.scores.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Finder:
    """Is built once and asked often, also by several threads. It keeps nothing of what it is asked."""

    rule_set: RuleSet
    reader: QueryReader
    index: Index
    shortlister: Shortlister
    embedder: Callable[[Records], Embedder] | None

    @classmethod
    def of(
        cls, rule_set: RuleSet, table: Table, place: int, embedder: Callable[[Records], Embedder] | None = None
    ) -> "Finder":
        """`place` says which of the rules' tables this one is."""
        records = line_up([table], [_alone(attribute, place) for attribute in rule_set.attributes])
        always = (rule for rule in rule_set.expert_rules if rule.verdict != "no_match")
        # A batch chooses further keys from the pairs that it sees. Only one table has such pairs before any query.
        own = Searcher(records, rule_set.candidates).search().keys if rule_set.table_count == 1 else ()
        index = Index.of(records, [*own, *rule_set.keys], [join_key(rule, rule_set.attributes) for rule in always])
        side = int(place == 0 and rule_set.table_count > 1)
        shortlister = Shortlister(records, place, side, rule_set.table_count)
        finder = cls(rule_set, QueryReader.of(rule_set, records, side), index, shortlister, embedder)
        finder._warm_up()
        return finder

    @property
    def records(self) -> Records:
        return self.shortlister.records

    def frame(self, queries: Queries, top: int | None = None) -> pl.DataFrame:
        """`query_id,id,verdict,rule,score`. A query that resembles no record has one row, with no id."""
        answers = self.answers(queries, top)
        rows: list[tuple[object, ...]] = [
            (query, *row) for query, one in enumerate(answers) for row in one.rows or [(None, "no_match", None, np.nan)]
        ]
        types = {"query": pl.Int64, "record": pl.Int64, "verdict": pl.String, "rule": pl.String, "score": pl.Float64}
        query, record, verdict, rule, score = pl.DataFrame(rows, types, orient="row")
        ids = queries.ids[query].alias("query_id"), self.records.ids.gather(record)
        return pl.DataFrame([*ids, verdict, rule, figures("score", score.to_numpy())])

    def answers(self, queries: Queries, top: int | None = None) -> list[Answer]:
        """For each, its `top` best records. By default, all that match or go to review, and the runners-up."""
        tokeniser = Tokeniser(queries.columns)
        return [self._answer(Query(queries, row), tokeniser, top) for row in range(len(queries.ids))]

    def _answer(self, query: Query, tokeniser: Tokeniser, top: int | None) -> Answer:
        rules = self.rule_set.rules
        for count in _SHORTLISTS:
            found = self.index.candidates(tokeniser, query.row, max(count, top or 0))
            values = self._measured(query, found)
            deciding = first_rule(rules, values, len(found))
            rank = np.array([RANKS[rule.verdict] for rule in rules])[deciding]
            if len(found) < count or (rank < RANKS["no_match"]).sum() < count / 5:
                break
        scores = np.nan_to_num(values[self.rule_set.scored_by.name][np.arange(len(found))])
        order = np.lexsort((found, -scores, rank))
        copies = self._copies[found[order]]
        listed, positions = np.repeat(order, copies), ranges(found[order], copies)
        kept = top or int((rank[listed] < RANKS["no_match"]).sum()) + RUNNERS_UP
        said = [(rules[place].verdict, rules[place].id) for place in deciding[listed[:kept]]]
        if self.rule_set.limited[self.shortlister.place]:
            said[1:] = [("no_match", BY_PARTNERS) if verdict == "match" else (verdict, id) for verdict, id in said[1:]]
        return Answer(positions[:kept], [one for one, _ in said], [id for _, id in said], scores[listed[:kept]])

    def _measured(self, query: Query, found: Ints) -> dict[str, OnDemand]:
        """The rules' measures and score. Their first values are those of the query with these records."""
        rivals = self._rivals(found)
        padding = self.records.distinct[: _SHORTEST * (len(found) < _SHORTEST)]
        members = np.unique(np.concatenate([found, rivals.a, rivals.b, padding]))
        records, at = self.shortlister.shortlist(query, members), self.shortlister.position(members)
        if self.embedder:
            records = records.with_embedder(self.embedder(records))

        def placed(some: Ints) -> Ints:
            return members.searchsorted(some) + (at == 0)

        pairs = Pairs.of(np.full(len(found), at), placed(found)) + Pairs.of(placed(rivals.a), placed(rivals.b))
        return Scorer(records, pairs).on_demand([*self.rule_set.measures, self.rule_set.scored_by])

    def _rivals(self, found: Ints) -> Pairs:
        """The pairs within the table that a lead has to know of."""
        needed = self.rule_set.table_count == 1 and any(measure.lead for measure in self.rule_set.measures)
        near = {one: self.index.candidates(self._tokeniser, one, _RIVALS) for one in found.tolist() if needed}
        pairs = Pairs.joined([Pairs.of(np.full(len(others), one), others) for one, others in near.items()])
        return pairs[pairs.a != pairs.b].unique()

    def _warm_up(self) -> None:
        """Takes every measure once, so that the first query does not wait for the table's statistics."""
        records, first = self.records, self.records.distinct[:1]
        own = Queries(records.ids, records.values, records.columns)
        for values in self._measured(Query(own, 0), first).values():
            values.everything()

    @once
    def _copies(self) -> Ints:
        return np.bincount(self.records.originals)

    @once
    def _tokeniser(self) -> Tokeniser:
        return Tokeniser(self.records.columns)


def place_of(rule_set: RuleSet, source: Source) -> int:
    """Which of the rules' tables is to be searched: the last, or of three or more the one whose columns it has."""
    if rule_set.task != "combine":
        return rule_set.table_count - 1
    content, names = source.content, [options.name for options in rule_set.reading]
    if isinstance(content, Path) and content.stem in names:
        return names.index(content.stem)
    headers = sheet_of(source).cells.columns

    def fit(place: int) -> tuple[bool, int, int]:
        held = [bool(column_named(headers, name)) for one in rule_set.attributes for name in one.columns[place]]
        return all(held), sum(held) + (rule_set.reading[place].id_column in headers), place

    return max(range(len(names)), key=fit)


def _alone(attribute: Attribute, place: int) -> Attribute:
    """As if the table at this place were the only one. It may have no column for the attribute."""
    return attribute.model_copy(update=column_fields([attribute.columns[place]]))
