"""From a pool and labels to a draft rule set."""

from dataclasses import dataclass, replace

import numpy as np

from engine.data.labels import Labels
from engine.errors import KatmatchError
from engine.learning.guide import Guide, fit_guide
from engine.learning.induction import paper
from engine.learning.induction.beam_search import search_tree
from engine.learning.induction.examples import Examples, Expected, guided_examples
from engine.learning.induction.splits import Splitter
from engine.learning.induction.thresholds import tidied
from engine.learning.pool import Pool
from engine.measures.catalogue import Measure, Row, points
from engine.measures.metrics import METRICS
from engine.measures.offer import is_plain
from engine.rules.document import WORTHWHILE, Linkage, Method
from engine.rules.tree import Node, Tree, nodes

DEEPEST_GUIDED = 8
"""The guided search stops by itself well before this, when no question earns its place."""
_SUMMED_DEPTH = 3
_PLAUSIBLE = 0.15
_LETTERS = Measure(METRICS["rare_letters"])


@dataclass(frozen=True)
class LearnOptions:
    method: Method = "guided"
    depth: int | None = 5
    """None is unlimited."""
    seed: int = 0
    precision: float | None = None
    """The share of matches that should be right, as the guide judges it."""
    attributes: tuple[str, ...] | None = None
    """The only attributes that rules may name. None allows all, and the whole record."""
    linkage: Linkage = "many_to_many"


@dataclass(frozen=True, eq=False)
class Learned:
    tree: Tree
    score: Measure
    """What best ranks its matches."""
    plausible_score: float | None
    """The score from which a pair is a `_PLAUSIBLE` match, which is enough within a cluster."""
    recall: tuple[float, float] | None = None
    """As the guide expects it without the aim at a precision, and with it."""
    hif_gain: float | None = None


def learn_tree(
    pool: Pool, labels: Labels, options: LearnOptions = LearnOptions(), with_hif: Pool | None = None
) -> Learned:
    """`with_hif` is the pool with HIF's measures too. They are used only if they are worthwhile."""
    learned = _learned(fit_guide(pool, labels), labels, options)
    if with_hif:
        guide = fit_guide(with_hif, labels)
        richer = _learned(guide, labels, options)
        gain = _expected(guide, labels, richer.tree).f1 - _expected(guide, labels, learned.tree).f1
        gain *= any(node.question.measure.metric.needs_hif for node in nodes(richer.tree).values())
        learned = replace(richer if gain >= WORTHWHILE else learned, hif_gain=round(max(gain, 0), 4))
    if not isinstance(learned.tree, Node):
        raise KatmatchError(
            "No comparison tells the labelled matches from the non-matches, so there are no rules to learn. "
            "Check the labels, label more pairs, or compare other columns."
        )
    return learned


def _learned(guide: Guide, labels: Labels, options: LearnOptions) -> Learned:
    table, pool = guide.points(), guide.pool
    measures = [
        m for m in pool.measures if not m.table and (options.attributes is None or _within(m, options.attributes))
    ]
    if not measures:
        raise KatmatchError("Rules need something to compare. Choose at least one attribute.")
    score, plausible = _ranking(guide, table)
    if options.method != "guided":
        return Learned(_from_labels(pool, labels, measures, options), score, plausible)
    table = [row for row in table if options.attributes is None or row.measure.attribute in options.attributes]
    totals = [points(table), *[points(table, "both")] * any(m.lead for m in pool.measures)] if len(table) > 1 else []
    examples = guided_examples(guide, labels, options.seed, totals)
    scored = (one for one in measures if one.metric.name != "overall" or one.base == score)
    plain = [one for one in scored if is_plain(one, pool.scorer.records)]
    asked, cut = plain or measures, guide.sharpened().best_cut()
    tree = _guided(examples, asked, totals, cut, options.depth)
    usual = expected = examples.expected(tree)
    while options.precision and cut < 0.98 and expected.precision < options.precision:
        cut += (1 - cut) / 4
        stricter = _guided(examples, asked, totals, cut, options.depth)
        tree = tree if stricter == "no_match" else stricter
        expected = examples.expected(tree)
    recall = (round(usual.recall, 3), round(expected.recall, 3)) if options.precision else None
    return Learned(tidied(tree, examples.by_name), score, plausible, recall)


def _ranking(guide: Guide, table: list[Row]) -> tuple[Measure, float | None]:
    """The points, and the total from which a match is plausible. For prose, the likeness nearest the guide."""
    pool, gains = guide.pool, guide.pool.weights * (guide.on_pool() - _PLAUSIBLE)

    def best_cut(score: Measure) -> tuple[float, float]:
        values = np.nan_to_num(pool.row(score))
        order = np.argsort(-values, kind="stable")
        earned = np.cumsum(np.append(0, gains[order]))
        return float(earned.max()), float(np.append(np.inf, values[order])[earned.argmax()])

    if table:
        least = best_cut(points(table))[1]
        return points(table), least if np.isfinite(least) else None
    scores = [one for one in pool.measures if one.metric.name == "overall" and not one.lead]
    return max(scores or [_LETTERS], key=lambda score: best_cut(score)[0]), None


def _expected(guide: Guide, labels: Labels, tree: Tree) -> Expected:
    asked = dict.fromkeys(node.question.measure for node in nodes(tree).values())
    return guided_examples(guide, labels, 0, list(asked)).expected(tree)


def _within(measure: Measure, attributes: tuple[str, ...]) -> bool:
    return measure.attribute in attributes and measure.metric.name != "overall"


def _guided(examples: Examples, named: list[Measure], totals: list[Measure], cut: float, depth: int | None) -> Tree:
    """Questions on named columns are the easiest to defend, so the total of points must be worthwhile."""
    tree = search_tree(Splitter(examples.only(named).merged()), depth or DEEPEST_GUIDED, cut)
    needed = examples.expected(tree).f1 + WORTHWHILE
    if totals and examples.expected_of(examples.chances > cut).f1 > needed:
        summed = search_tree(Splitter(examples.only(totals).merged()), min(depth or _SUMMED_DEPTH, _SUMMED_DEPTH), cut)
        return summed if examples.expected(summed).f1 > needed else tree
    return tree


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
