"""From a pool and labels to a draft rule set."""

from dataclasses import dataclass

import numpy as np

from engine.blocking.candidates import SMALL
from engine.data.labels import Labels
from engine.errors import KatmatchError
from engine.learning.guide import fit_guide
from engine.learning.induction import paper
from engine.learning.induction.beam_search import Search, search_tree
from engine.learning.induction.column_weights import weighted_measures
from engine.learning.induction.examples import guided_examples
from engine.learning.induction.splits import Splitter
from engine.learning.induction.thresholds import tidied
from engine.learning.pool import Pool
from engine.measures.catalogue import Measure
from engine.rules.document import Linkage, Method
from engine.rules.tree import Node, Tree

DEEPEST_GUIDED = 8
"""The guided search stops by itself well before this, when no question earns its place."""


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
    linkage: Linkage = "many_to_many"


def learn_tree(pool: Pool, labels: Labels, options: LearnOptions = LearnOptions()) -> Tree:
    measures = [m for m in pool.measures if options.attributes is None or _within(m, options.attributes)]
    if not measures:
        raise KatmatchError("Rules need something to compare. Choose at least one attribute.")
    tree = (_guided if options.method == "guided" else _from_labels)(pool, labels, measures, options)
    if not isinstance(tree, Node):
        raise KatmatchError(
            "No comparison tells the labelled matches from the non-matches, so there are no rules to learn. "
            "Check the labels, label more pairs, or compare other columns."
        )
    return tree


def _within(measure: Measure, attributes: tuple[str, ...]) -> bool:
    return measure.attribute in attributes and measure.metric.name != "overall"


def _guided(pool: Pool, labels: Labels, measures: list[Measure], options: LearnOptions) -> Tree:
    guide = fit_guide(pool, labels)
    further = weighted_measures(guide, options.attributes)
    if further and len(pool.scorer.records) > SMALL:
        # The letter groups of whole records cost more than all else in large tables, and then add nothing.
        measures = [one for one in measures if one.base.name != "rare_letters"]
    examples = guided_examples(guide, labels, options.seed, further).only([*measures, *further])
    splitter, cut = Splitter(examples), guide.best_cut()
    tree = search_tree(splitter, options.depth or DEEPEST_GUIDED, cut)
    while options.precision and cut < 0.98 and _expected_precision(Search(splitter, cut), tree) < options.precision:
        cut += (1 - cut) / 4
        stricter = search_tree(splitter, options.depth or DEEPEST_GUIDED, cut)
        tree = tree if stricter == "no_match" else stricter
    return tidied(tree, examples.by_name)


def _expected_precision(search: Search, tree: Tree) -> float:
    weights = search.splitter.examples.weights * search.matched(tree)
    return float(weights @ search.splitter.examples.chances / weights.sum()) if weights.any() else 1.0


def _from_labels(pool: Pool, labels: Labels, measures: list[Measure], options: LearnOptions) -> Tree:
    if options.precision:
        raise KatmatchError("Only the guided method can aim at a precision. Choose it, or leave the precision out.")
    rows = [pool.measures.index(measure) for measure in measures]
    labelled = pool.values_of(labels.pairs)[rows]
    x = paper.likeness(measures, labelled)
    if options.method == "id3":
        tree = paper.from_id3(paper.fit_id3(x, labels.match, options.depth, options.seed), measures)
    else:
        tree = paper.from_xgboost(paper.fit_xgboost(x, labels.match, options.depth, options.seed), measures)
    values = np.hstack([pool.values[rows], labelled])
    return tidied(tree, {measure.name: row for measure, row in zip(measures, values, strict=True)})
