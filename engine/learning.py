"""From a pool and labels to a draft rule set."""

from dataclasses import dataclass

from engine.candidates import settings_for
from engine.errors import KatmatchError
from engine.guide import fit_guide
from engine.induction import paper
from engine.induction.examples import guided_examples
from engine.induction.search import search_tree
from engine.induction.splits import Splitter
from engine.induction.tidying import tidied
from engine.labels import Labels
from engine.pool import Pool
from engine.rules.model import Learning, Method, RuleSet, tree_rules
from engine.rules.tree import Tree


@dataclass(frozen=True)
class LearnOptions:
    method: Method = "guided"
    depth: int | None = 3
    """None is unlimited."""
    seed: int = 0
    precision: float | None = None
    """The share of matches that should be right, as the guide judges it."""
    attributes: tuple[str, ...] | None = None
    """The only attributes that rules may name. None allows all, and the whole record."""


def learn_rules(pool: Pool, labels: Labels, options: LearnOptions = LearnOptions()) -> RuleSet:
    labels.require_both_kinds()
    tree = _guided(pool, labels, options) if options.method == "guided" else _from_labels(pool, labels, options)
    records = pool.scorer.records
    return RuleSet(
        task="link" if records.linking else "deduplicate",
        rules=tree_rules(tree),
        attributes=records.attributes,
        id_columns=tuple(table.id_column for table in records.tables),
        candidates=settings_for(records),
        learning=Learning(
            method=options.method,
            depth=options.depth,
            seed=options.seed,
            labels=len(labels),
            matches=int(labels.match.sum()),
            precision=options.precision,
        ),
    )


def _guided(pool: Pool, labels: Labels, options: LearnOptions) -> Tree:
    examples = guided_examples(fit_guide(pool, labels), labels, options.seed)
    tree = search_tree(Splitter(examples), options.depth or 8)
    return tidied(tree, {measure.name: row for measure, row in zip(examples.measures, examples.values, strict=True)})


def _from_labels(pool: Pool, labels: Labels, options: LearnOptions) -> Tree:
    x = paper.likeness(pool.measures, pool.values_of(labels.pairs))
    if options.method == "id3":
        tree = paper.from_id3(paper.fit_id3(x, labels.match, options.depth, options.seed), pool.measures)
    else:
        tree = paper.from_xgboost(paper.fit_xgboost(x, labels.match, options.depth, options.seed), pool.measures)
    return tidied(tree, {measure.name: row for measure, row in zip(pool.measures, pool.values, strict=True)})
