"""The stages, joined once. The app, the commands, Python and the benchmarks all learn and apply through these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import cast

import polars as pl

from engine import hif
from engine.blocking.candidates import Search, Searcher, settings_for, summary
from engine.cleaning.records import keeping_placeholders, line_up
from engine.data.attribute import Attribute
from engine.data.batches import once
from engine.data.excerpt import Embedder
from engine.data.labels import NO_LABELS, Labels
from engine.data.log import Log
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.search_settings import CandidateSettings
from engine.data.table import ReadOptions, Table
from engine.entities.cluster_files import require_kin
from engine.entities.copies import copy_weights, thinning_note
from engine.entities.evidence import evidence
from engine.entities.lineage import NO_DELIVERY, Delivery
from engine.entities.lookup import Finder, place_of
from engine.entities.master_list import MasterList
from engine.entities.outcome import Outcome
from engine.entities.resolver import Resolver
from engine.entities.survivorship import unused_note
from engine.errors import KatmatchError
from engine.io.label_files import locate_pairs
from engine.io.writing import write_atomically
from engine.learning.label_checks import require_sense
from engine.learning.learner import LearnOptions, learn_tree
from engine.learning.pool import Pool, build_pool
from engine.measures.catalogue import Measure
from engine.measures.scorer import Scorer
from engine.rules.document import ClusterSettings, Learning, Linkage, RuleSet, Weights, of_tree, task_for
from engine.rules.drift import shifts, size_notes
from engine.rules.evaluator import decide
from engine.rules.files import find_weights, outdated, weights_of
from engine.rules.glossary import learning_notes
from engine.rules.profile import profile
from engine.schema.chosen_kinds import with_kinds
from engine.schema.column_pairing import pair_columns
from engine.schema.sources import Source, read_tables

_SUPPORT = {"deduplicate": 0.5, "link": 0.5, "combine": 0.4}
"""Tables differ in what they hold, so among three or more a record joins two others if it matches one of them."""


@dataclass(frozen=True, eq=False)
class Prepared:
    """Tables that have been lined up and searched."""

    searcher: Searcher
    search: Search

    @property
    def records(self) -> Records:
        return self.searcher.records

    @property
    def settings(self) -> CandidateSettings:
        return self.searcher.settings

    @property
    def candidates(self) -> Pairs:
        """Those that need no rules. A rule set may bring more."""
        return self.search.candidates

    @once
    def scorer(self) -> Scorer:
        return Scorer(self.records, self.candidates)

    @once
    def resolver(self) -> Resolver:
        return Resolver(self.searcher, self.search, self.scorer)

    @once
    def summary(self) -> str:
        return summary(self.records, self.candidates)

    def pool(self, seed: int = 0, measures: Sequence[Measure] | None = None) -> Pool:
        return build_pool(
            self.scorer, self.search.weights() * copy_weights(self.records, self.candidates), seed, measures
        )

    def with_hif(self, model: hif.Hif) -> "Prepared":
        """The same, with this model's measures on offer."""
        return self.with_embedder(hif.embedder(model, self.records))

    def with_embedder(self, embedder: Embedder) -> "Prepared":
        return Prepared(Searcher(self.records.with_embedder(embedder), self.settings), self.search)


def prepare(
    tables: Sequence[Table],
    attributes: Sequence[Attribute] | None = None,
    settings: CandidateSettings | None = None,
    kinds: Mapping[str, str] = {},
) -> Prepared:
    """By default the columns are paired, their kinds are guessed and the search is set to suit the tables."""
    records = line_up(tables, with_kinds(attributes or pair_columns(tables), kinds))
    return search(records if attributes else replace(records, attributes=keeping_placeholders(records)), settings)


def search(records: Records, settings: CandidateSettings | None = None) -> Prepared:
    searcher = Searcher(records, settings or settings_for(records))
    return Prepared(searcher, searcher.search())


@dataclass(frozen=True, eq=False)
class Meanings:
    """A HIF model on offer to the learner."""

    weights: Weights
    prepared: Prepared
    seed: int = 0

    @once
    def pool(self) -> Pool:
        return self.prepared.pool(self.seed)


def train_meanings(prepared: Prepared, seed: int, log: Log) -> tuple[Meanings, bytes]:
    """Also gives the model's file, which rules that use it need beside them."""
    model = hif.train_hif(
        prepared.records, seed=seed, candidates=prepared.candidates, progress=lambda _, step: log.say(f"HIF: {step}")
    )
    content = hif.hif_bytes(model)
    return Meanings(weights_of(content), prepared.with_hif(model), seed), content


def learn(
    prepared: Prepared,
    pool: Pool,
    labels: Labels,
    options: LearnOptions = LearnOptions(),
    meanings: Meanings | None = None,
) -> RuleSet:
    """A draft rule set."""
    records = prepared.records
    if options.linkage != "many_to_many" and not records.linking:
        instead = " Say which tables have no duplicates instead." * (len(records.tables) > 2)
        raise KatmatchError(f"Partners can be limited only when two tables are linked.{instead}")
    require_sense(records, pool, labels)
    learned = learn_tree(pool, labels, options, meanings.pool if meanings else None)
    task = task_for(len(records.tables))
    rule_set = RuleSet(
        task=task,
        **of_tree(learned.tree),
        score=learned.score.name,
        clusters=ClusterSettings(support=_SUPPORT[task], least_score=learned.plausible_score),
        linkage=_linkage(options.linkage, records),
        attributes=records.attributes,
        reading=records.reading,
        candidates=prepared.settings,
        learning=Learning(
            method=options.method,
            depth=options.depth,
            seed=options.seed,
            labels=len(labels),
            matches=int(labels.match.sum()),
            precision=options.precision,
            recall=learned.recall,
            hif_gain=learned.hif_gain,
        ),
    )
    if meanings and rule_set.uses_hif:
        rule_set, prepared = rule_set.changed(hif=meanings.weights), meanings.prepared
    matched = decide(rule_set, prepared.scorer, pool.pairs).where("match")
    count = float(pool.weights[matched].sum())
    return rule_set.changed(
        keys=prepared.resolver.keys_for(rule_set, count), profile=profile(records, pool.pairs[matched], count)
    )


def _linkage(asked: Linkage, records: Records) -> Linkage:
    """Between two tables, to have no duplicates is to supply at most one partner."""
    ends = (
        "one" if table.options.no_duplicates else end
        for table, end in zip(records.tables, asked.split("_to_"), strict=False)
    )
    return cast(Linkage, "_to_".join(ends)) if records.linking else asked


def learn_and_keep(
    prepared: Prepared, pool: Pool, labels: Labels, options: LearnOptions, hif_folder: Path | None, log: Log
) -> RuleSet:
    """`learn` for callers with no HIF model. With `hif_folder` one is trained, and kept there if it is used."""
    log.say(f"Learning from {len(labels):,} labels, of which {labels.match.sum():,} are matches.")
    require_sense(prepared.records, pool, labels)
    meanings, content = train_meanings(prepared, options.seed, log) if hif_folder else (None, b"")
    rule_set = learn(prepared, pool, labels, options, meanings)
    for note in learning_notes(rule_set.learning):
        log.warn(note)
    if hif_folder and rule_set.hif:
        write_atomically(hif_folder / rule_set.hif.file, content)
        log.warn(f"Keep {rule_set.hif.file} beside the rules.")
    return rule_set


def require_task(rule_set: RuleSet, tables: int) -> None:
    if tables == rule_set.table_count:
        return
    made_for = {
        "deduplicate": "find the duplicates in one table",
        "link": "link two tables",
        "combine": f"combine {rule_set.table_count} tables ({', '.join(one.name or '' for one in rule_set.reading)})",
    }
    given = {1: "there is only one", 2: "there are two tables"}.get(tables, f"there are {tables} tables")
    missing = " Give the right table too." * (rule_set.task == "link" and tables == 1)
    raise KatmatchError(f"These rules {made_for[rule_set.task]}, but {given}.{missing}")


def prepare_for(rule_set: RuleSet, tables: Sequence[Table], folder: Path = Path()) -> Prepared:
    """The tables as the rule set reads and searches them. `folder` holds its HIF file, if it has one."""
    require_task(rule_set, len(tables))
    model = _hif_model(rule_set, folder)
    prepared = prepare(tables, rule_set.attributes, rule_set.candidates)
    return prepared.with_hif(model) if model else prepared


def _hif_model(rule_set: RuleSet, folder: Path) -> hif.Hif | None:
    return hif.load_hif(find_weights(rule_set.hif, folder)) if rule_set.uses_hif else None


def finder_for(rule_set: RuleSet, table: Table, place: int, folder: Path = Path()) -> Finder:
    """Indexes the rules' table at this place, for look-ups. `folder` is as in `prepare_for`."""
    model = _hif_model(rule_set, folder)
    return Finder.of(rule_set, table, place, partial(hif.embedder, model) if model else None)


def open_finder(rule_set: RuleSet, listed: Callable[[Sequence[ReadOptions]], Source], folder: Path, log: Log) -> Finder:
    """`finder_for` a table that is yet to be read. `listed` gives its source, from the rules' options for it."""
    place = place_of(rule_set, listed(()))
    (table,) = read_tables([listed(rule_set.reading[place : place + 1])], log)
    for note in filter(None, [outdated(rule_set)]):
        log.warn(note)
    return finder_for(rule_set, table, place, folder)


def resolve(rule_set: RuleSet, prepared: Prepared, labels: Labels = NO_LABELS) -> Outcome:
    """The rules' verdicts and all that follows from them. `labels` overrule the rules."""
    found = prepared.resolver.resolve(rule_set)
    thinned = thinning_note(found.decisions.matches, prepared.records)
    return Outcome(found.decisions, found.scorer, labels, found.audit, (*found.notes, *filter(None, [thinned])))


def apply(rule_set: RuleSet, prepared: Prepared, labels: Labels = NO_LABELS, log: Log = Log()) -> Outcome:
    """`resolve`, with the notes and guards of an unattended run."""
    for table in prepared.records.tables:
        log.say(f"{table.name} has {len(table):,} records.")
    outcome = resolve(rule_set, prepared, labels)
    log.say(summary(prepared.records, outcome.decisions.pairs))
    if not outcome.audit.is_large:
        log.say(outcome.audit.sentence)
    for note in filter(None, [outdated(rule_set), *notes(outcome)]):
        log.warn(note)
    if unused := unused_note(rule_set.survivors, prepared.records):
        log.warn(unused)
    log.shifts(alarms(outcome))
    if waiting := len(outcome.review.pairs):
        log.warn(f"The rules send {waiting:,} pairs to review. They are not among the matches.")
    return outcome


def master_list(outcome: Outcome, previous: Delivery = NO_DELIVERY) -> MasterList:
    """The clusters with their ids, handed on from a `previous` delivery."""
    master = MasterList.of(outcome, previous)
    require_kin(master.lineage.mismatch, previous.name)
    return master


def notes(outcome: Outcome) -> list[str]:
    """What a reader of the matches should know."""
    return [*outcome.notes, *size_notes(outcome.decisions.rule_set, outcome.records, len(outcome.decisions.matches))]


def alarms(outcome: Outcome) -> list[str]:
    """Why the matches may not be trusted."""
    shifted = shifts(outcome.decisions.rule_set, outcome.records, outcome.decisions.matches)
    return shifted + [outcome.audit.sentence] * outcome.audit.is_large


def decide_listed(
    rule_set: RuleSet, prepared: Prepared, ids: pl.DataFrame, source: str, explain: bool = False
) -> pl.DataFrame:
    """`left_id,right_id,rule,match` for exactly the listed pairs, candidates or not."""
    decisions = decide(rule_set, prepared.scorer, locate_pairs(ids, prepared.records, source))
    decided = ids.with_columns(rule=decisions.rule_ids, match=pl.Series(decisions.where("match")).cast(pl.Int8))
    return decided.hstack(evidence(rule_set, prepared.scorer, decisions.pairs, decided["rule"])) if explain else decided
