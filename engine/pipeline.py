"""The stages, joined once. The app, the commands, Python and the benchmarks all learn and apply through these."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from engine import hif
from engine.blocking.candidates import find_candidates, lonely, settings_for, summary
from engine.cleaning.records import line_up
from engine.data.attribute import Attribute
from engine.data.batches import once
from engine.data.excerpt import Embedder
from engine.data.labels import NO_LABELS, Labels
from engine.data.log import Log
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.search_settings import CandidateSettings
from engine.data.table import Table
from engine.entities.outcome import Outcome
from engine.errors import KatmatchError
from engine.io.label_files import locate_pairs
from engine.io.writing import write_atomically
from engine.learning.label_checks import require_sense
from engine.learning.learner import LearnOptions, learn_tree
from engine.learning.pool import Pool, build_pool
from engine.measures.catalogue import Measure
from engine.measures.scorer import Scorer
from engine.rules.document import Learning, RuleSet, Weights, tree_rules
from engine.rules.drift import emptied, shifts
from engine.rules.evaluator import decide
from engine.rules.files import find_weights, outdated, weights_of
from engine.schema.column_pairing import pair_columns


@dataclass(frozen=True, eq=False)
class Prepared:
    """Tables that have been lined up and searched."""

    records: Records
    settings: CandidateSettings
    candidates: Pairs

    @once
    def scorer(self) -> Scorer:
        return Scorer(self.records, self.candidates)

    @property
    def summary(self) -> str:
        return summary(len(self.records), len(self.candidates), len(lonely(self.candidates, len(self.records))))

    def pool(self, seed: int = 0, measures: Sequence[Measure] | None = None) -> Pool:
        return build_pool(self.scorer, seed, measures)

    def with_hif(self, model: hif.Hif) -> "Prepared":
        """The same, with this model's measures on offer."""
        return self.with_embedder(hif.embedder(model, self.records))

    def with_embedder(self, embedder: Embedder) -> "Prepared":
        return replace(self, records=self.records.with_embedder(embedder))


def prepare(
    tables: Sequence[Table], attributes: Sequence[Attribute] | None = None, settings: CandidateSettings | None = None
) -> Prepared:
    """By default the columns are paired, and the search is set, to suit the tables."""
    return search(line_up(tables, attributes or pair_columns(tables)), settings)


def search(records: Records, settings: CandidateSettings | None = None) -> Prepared:
    settings = settings or settings_for(records)
    return Prepared(records, settings, find_candidates(records, settings))


@dataclass(frozen=True, eq=False)
class Meanings:
    """A HIF model on offer to the learner."""

    weights: Weights
    pool: Pool


def train_meanings(prepared: Prepared, seed: int, log: Log) -> tuple[Meanings, bytes]:
    """Also gives the model's file, which rules that use it need beside them."""
    model = hif.train_hif(
        prepared.records, seed=seed, candidates=prepared.candidates, progress=lambda _, step: log.say(f"HIF: {step}")
    )
    content = hif.hif_bytes(model)
    return Meanings(weights_of(content), prepared.with_hif(model).pool(seed)), content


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
        raise KatmatchError("Partners can be limited only when two tables are linked.")
    require_sense(records, pool, labels)
    tree = learn_tree(meanings.pool if meanings else pool, labels, options)
    rule_set = RuleSet(
        task="link" if records.linking else "deduplicate",
        rules=tree_rules(tree),
        linkage=options.linkage,
        attributes=records.attributes,
        reading=tuple(table.lasting_options for table in records.tables),
        candidates=prepared.settings,
        learning=Learning(
            method=options.method,
            depth=options.depth,
            seed=options.seed,
            labels=len(labels),
            matches=int(labels.match.sum()),
            precision=options.precision,
        ),
    )
    return rule_set.changed(hif=meanings.weights) if meanings and rule_set.uses_hif else rule_set


def learn_and_keep(
    prepared: Prepared, pool: Pool, labels: Labels, options: LearnOptions, hif_folder: Path | None, log: Log
) -> RuleSet:
    """`learn` for callers with no HIF model. With `hif_folder` one is trained, and kept there if it is used."""
    log.say(f"Learning from {len(labels):,} labels, of which {labels.match.sum():,} are matches.")
    if hif_folder is None:
        return learn(prepared, pool, labels, options)
    require_sense(prepared.records, pool, labels)
    meanings, content = train_meanings(prepared, options.seed, log)
    rule_set = learn(prepared, pool, labels, options, meanings)
    if rule_set.hif:
        write_atomically(hif_folder / rule_set.hif.file, content)
        log.warn(f"The rules use HIF, so keep {rule_set.hif.file} beside them.")
    return rule_set


def require_task(rule_set: RuleSet, tables: int) -> None:
    if tables > 1 and rule_set.task != "link":
        raise KatmatchError("These rules find the duplicates in one table, but there are two tables.")
    if tables == 1 and rule_set.task == "link":
        raise KatmatchError("These rules link two tables, but there is only one. Give the right table too.")


def prepare_for(rule_set: RuleSet, tables: Sequence[Table], folder: Path = Path()) -> Prepared:
    """The tables as the rule set reads and searches them. `folder` holds its HIF file, if it has one."""
    require_task(rule_set, len(tables))
    model = hif.load_hif(find_weights(rule_set.hif, folder)) if rule_set.uses_hif else None
    prepared = prepare(tables, rule_set.attributes, rule_set.candidates)
    return prepared.with_hif(model) if model else prepared


def resolve(rule_set: RuleSet, prepared: Prepared, labels: Labels = NO_LABELS) -> Outcome:
    """The rules' verdicts and all that follows from them. `labels` overrule the rules."""
    return Outcome(decide(rule_set, prepared.scorer), prepared.scorer, labels)


def apply(rule_set: RuleSet, prepared: Prepared, labels: Labels = NO_LABELS, log: Log = Log()) -> Outcome:
    """`resolve`, with the notes and guards of an unattended run."""
    for table in prepared.records.tables:
        log.say(f"{table.name} has {len(table):,} records.")
    log.say(prepared.summary)
    outcome = resolve(rule_set, prepared, labels)
    report(rule_set, [*emptied(prepared.records), *shifts(outcome.decisions)], len(outcome.review.pairs), log)
    return outcome


def report(rule_set: RuleSet, shifted: Sequence[str], waiting: int, log: Log) -> None:
    if note := outdated(rule_set):
        log.warn(note)
    log.shifts(shifted)
    if waiting:
        log.warn(f"The rules send {waiting:,} pairs to review. They are not among the matches.")


def decide_listed(rule_set: RuleSet, prepared: Prepared, ids: pl.DataFrame, source: str) -> pl.DataFrame:
    """`left_id,right_id,rule,match` for exactly the listed pairs, candidates or not."""
    decisions = decide(rule_set, prepared.scorer, locate_pairs(ids, prepared.records, source))
    return ids.with_columns(rule=decisions.rule_ids, match=pl.Series(decisions.where("match")).cast(pl.Int8))
