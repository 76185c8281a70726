"""What rules do to the pairs: the spread of a measure at a node, and the pairs that flip between two versions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine import pipeline
from engine.data.arrays import Floats, Ints
from engine.data.labels import NO_LABELS, Labels
from engine.data.pairs import Pairs
from engine.errors import KatmatchError
from engine.learning.induction.splits import round_thresholds
from engine.learning.pool import Pool
from engine.learning.split_suggestions import Suggester
from engine.measures.catalogue import Measure
from engine.measures.offer import expert_measures
from engine.measures.scorer import Scorer
from engine.rules import wording
from engine.rules.document import Rule, RuleSet
from engine.rules.edits import add_rule
from engine.rules.evaluator import decide, holds
from engine.rules.tree import Question, Step, Verdict
from ui.workflow.label.book import label_book
from ui.workflow.memo import remembered
from ui.workflow.workspace import Workspace

DRAWN_AT_MOST = 100_000


@dataclass(frozen=True)
class Spread:
    """For each stop of a slider, the pairs whose value is nearest to it."""

    stops: list[float]
    pairs: Ints
    matches: Ints
    non_matches: Ints


def stops(workspace: Workspace, rule_set: RuleSet, measure: Measure) -> list[float]:
    """The thresholds on offer for a measure, ascending."""
    return _stops(workspace, workspace.scorer_for(rule_set), measure)


@remembered(64)
def _stops(workspace: Workspace, scorer: Scorer, measure: Measure) -> list[float]:
    values = _on_pool(workspace, scorer, measure)
    return sorted(round(float(stop), 4) + 0.0 for stop in round_thresholds(measure, values)) or [0.0]


def _on_pool(workspace: Workspace, scorer: Scorer, measure: Measure) -> Floats:
    pool = workspace.pool
    return pool.row(measure) if measure in pool.measures else scorer.on_pairs([measure], pool.pairs)[measure.name]


def measures_on_offer(workspace: Workspace) -> list[Measure]:
    return expert_measures(workspace.records, workspace.pool.measures)


def spread(
    workspace: Workspace, rule_set: RuleSet, steps: tuple[Step, ...], question: Question, labels: Labels
) -> Spread:
    """Of the pairs that reach a node, by `steps`."""
    marks = sorted({*stops(workspace, rule_set, question.measure), question.threshold})
    labelled = workspace.values_on(rule_set, labels.pairs)
    yes, no = (
        _histogram({key: row[labels.match == match] for key, row in labelled.items()}, steps, question.measure, marks)
        for match in (True, False)
    )
    return Spread(marks, _of_candidates(workspace.scorer_for(rule_set), steps, question.measure, marks), yes, no)


@remembered(64)
def _of_candidates(scorer: Scorer, steps: tuple[Step, ...], measure: Measure, marks: list[float]) -> Ints:
    stride = len(scorer.candidates) // DRAWN_AT_MOST + 1
    drawn = np.arange(0, len(scorer.candidates), stride)
    columns = scorer.on_demand([measure, *(question.measure for question, _ in steps)])
    return stride * _histogram({name: column[drawn] for name, column in columns.items()}, steps, measure, marks)


def _histogram(values: dict[str, Floats], steps: tuple[Step, ...], measure: Measure, marks: list[float]) -> Ints:
    own = values[measure.name][holds(steps, values, len(values[measure.name]))]
    edges = (np.array(marks[1:]) + marks[:-1]) / 2
    return np.bincount(edges.searchsorted(own[~np.isnan(own)]), minlength=len(marks))


@dataclass(frozen=True)
class Flips:
    gained: Pairs
    """Now matches."""
    lost: Pairs
    """No longer matches."""
    others: int
    """Pairs that went between no match and review."""
    held: int
    """Pairs that the rules now see otherwise, but whose fate a label or the limit on partners keeps as it was."""


def flips(workspace: Workspace, old: RuleSet, new: RuleSet) -> Flips:
    """In the matches that are delivered, so the counts are those by which the download changes."""
    labels = label_book(workspace).overruling
    before, after = workspace.outcome(old, labels), workspace.outcome(new, labels)
    gained, lost = _only_in(before.matches.pairs, after.matches.pairs)
    flipped = gained + lost
    others = Pairs.joined(_only_in(before.review.pairs, after.review.pairs)).without(flipped)
    held = Pairs.joined(_only_in(before.ruled.pairs, after.ruled.pairs)).without(flipped)
    return Flips(_mixed(gained), _mixed(lost), len(others), len(held))


def _only_in(before: Pairs, after: Pairs) -> tuple[Pairs, Pairs]:
    """The pairs that have come, and those that have gone."""
    places = before.find(after)
    return after[places < 0], before[np.delete(np.arange(len(before)), places[places >= 0])]


def _mixed(pairs: Pairs) -> Pairs:
    """In a fixed random order, so that the first few are a fair sample."""
    return pairs[np.random.default_rng(0).permutation(len(pairs))]


def with_measure(
    workspace: Workspace, rule_set: RuleSet, steps: tuple[Step, ...], old: Question, measure: Measure
) -> Question:
    """The question asked by another measure, at the threshold that changes the fewest answers."""
    pool = workspace.pool
    values = workspace.values_on(rule_set, pool.pairs)
    reaching = holds(steps, values, len(pool.pairs))
    answers, own = old.answers(values[old.measure.name])[reaching], pool.row(measure)[reaching]
    trials = (Question(measure, stop, old.missing) for stop in stops(workspace, rule_set, measure))
    return min(trials, key=lambda trial: pool.weights[reaching][trial.answers(own) != answers].sum())


def split_suggestions(workspace: Workspace, rule_set: RuleSet, rule: Rule) -> dict[Question, str]:
    """Questions that would split a rule, each with about how many of its pairs would answer yes."""
    return _suggestions(workspace, rule_set, rule.id, label_book(workspace).training)


@remembered()
def _suggestions(workspace: Workspace, rule_set: RuleSet, id: str, labels: Labels) -> dict[Question, str]:
    pool, suggestions = workspace.meanings(rule_set.hif).pool if rule_set.hif else workspace.pool, {}
    deciding = decide(rule_set, workspace.scorer_for(rule_set), pool.pairs).rule_ids
    weights = pool.weights * (deciding == id).to_numpy()
    for question in _suggester(workspace, pool, labels, rule_set.measures).questions(rule_set, id):
        yes = weights @ question.answers(pool.row(question.measure))
        if 0 < yes < weights.sum():
            suggestions[question] = f"{wording.question(question)} ({yes / weights.sum():.0%} of its pairs say yes)"
    return suggestions


@remembered(2)
def _suggester(workspace: Workspace, pool: Pool, labels: Labels, measures: Sequence[Measure]) -> Suggester:
    return Suggester(pool, labels, measures)


def reach(workspace: Workspace, rule_set: RuleSet, verdict: Verdict, steps: Sequence[Step]) -> str:
    """What a new rule would do to the matches that are delivered, in a sentence."""
    trial = add_rule(rule_set, verdict, steps)
    decided = workspace.decisions(trial).counts[trial.expert_rules[-1].id]
    changed = flips(workspace, rule_set, trial)
    return (
        f"It would decide {wording.counted(decided, 'pair')}. "
        f"The matches would gain {len(changed.gained):,} and lose {len(changed.lost):,}."
    )


def refusal(workspace: Workspace, rule_set: RuleSet) -> str:
    """Why the rules cannot run on these tables, or nothing."""
    try:
        workspace.decisions(rule_set)
    except KatmatchError as error:
        return str(error)
    return ""


def cautions(workspace: Workspace, rule_set: RuleSet) -> list[str]:
    return _cautions(workspace, rule_set, repr(rule_set.profile))


@remembered()
def _cautions(workspace: Workspace, rule_set: RuleSet, profile: str) -> list[str]:
    """The profile is not signed, so rules that are otherwise the same may differ in it."""
    outcome = replace(workspace.outcome(rule_set, NO_LABELS), decisions=workspace.decisions(rule_set))
    return [*pipeline.alarms(outcome), *pipeline.notes(outcome)]
