"""A project's check sample and test set, and the figures that they give."""

from dataclasses import dataclass

from engine.data.labels import NO_LABELS, Labels
from engine.data.pairs import Pairs
from engine.errors import KatmatchError
from engine.evaluation import check_sample
from engine.evaluation.intervals import proportion
from engine.evaluation.scores import Score
from engine.rules.document import CheckFigures, Estimate, Rule, RuleSet
from engine.rules.evaluator import Decisions, first_rule
from store import versions
from store.draws import Draw, add_draw, draws
from store.versions import Version
from ui.workflow.label.answers import check_pairs
from ui.workflow.label.book import label_book
from ui.workflow.label.claims import claim_first
from ui.workflow.memo import remembered
from ui.workflow.users import User
from ui.workflow.workspace import Workspace


def draw_more(workspace: Workspace, user: User, version: Version, count: int) -> None:
    if len(waiting(workspace)):
        raise KatmatchError("Pairs have been drawn already. Answer those first.")
    ids = (*(draw.version for draw in draws(workspace.project, workspace.digest)), version.id)
    decisions = workspace.decisions(version.rule_set)
    pairs = check_sample.draw_sample(strata(workspace, ids), decisions, check_pairs(workspace), count, seed=0)
    if not len(pairs):
        raise KatmatchError("Every candidate pair is in the check sample already.")
    add_draw(workspace.project, user.name, workspace.digest, Draw(version.id, pairs))


@remembered(2)
def strata(workspace: Workspace, ids: tuple[int, ...]) -> check_sample.Strata:
    rule_sets = [versions.version(workspace.project, id).rule_set for id in ids]
    return check_sample.stratify([workspace.decisions(one) for one in rule_sets], workspace.scorer_for(rule_sets[0]))


def waiting(workspace: Workspace) -> Pairs:
    """The drawn pairs that have no answer yet."""
    drawn = check_pairs(workspace)
    return drawn[label_book(workspace).asked("check").find(drawn) < 0]


def pair_to_check(workspace: Workspace, user: User) -> Pairs:
    return claim_first(workspace, user, "check", waiting(workspace))


def check_answers(workspace: Workspace) -> Labels:
    answers = label_book(workspace).agreed("check")
    return answers[check_pairs(workspace).find(answers.pairs) >= 0]


def figures(workspace: Workspace, rule_set: RuleSet) -> CheckFigures | None:
    """None until some of the sample is answered."""
    answers = check_answers(workspace)
    if not len(answers):
        return None
    ids = tuple(draw.version for draw in draws(workspace.project, workspace.digest))
    return _figures(workspace, rule_set, ids, answers)


@remembered()
def _figures(workspace: Workspace, rule_set: RuleSet, ids: tuple[int, ...], answers: Labels) -> CheckFigures:
    tuned = versions.version(workspace.project, ids[0]).rule_set.rules != rule_set.rules
    outcome = workspace.outcome(rule_set, NO_LABELS)
    return check_sample.check_figures(strata(workspace, ids), outcome.decisions, outcome.audit, answers, tuned)


def fails(rule: Rule, figures: CheckFigures | None) -> bool:
    """Whether its checks say that a rule is wrong more often than right. One check says nothing."""
    seen, matches = figures.tallies.get(rule.id, (0, 0)) if figures else (0, 0)
    if figures is None or seen < 2 or rule.verdict == "review":
        return False
    share = figures.rules[rule.id].value
    # Checks are spent on the hardest pairs, so their plain count decides only when none was right.
    return (matches == 0 or share < 0.5) if rule.verdict == "match" else (matches == seen or share > 0.5)


@dataclass(frozen=True)
class Agreement:
    """How the rules' own verdicts compare with some labels."""

    labels: Labels
    contradicted: Labels
    score: Score

    @property
    def precision(self) -> Estimate | None:
        return proportion(self.score.right, self.score.found)

    @property
    def recall(self) -> Estimate | None:
        return proportion(self.score.right, self.score.true)


def agreement(workspace: Workspace, rule_set: RuleSet, labels: Labels) -> Agreement:
    values = workspace.values_on(rule_set, labels.pairs)
    decisions = Decisions(rule_set, labels.pairs, first_rule(rule_set.rules, values, len(labels)))
    matched = decisions.where("match")
    contradicted = (matched != labels.match) & ~decisions.where("review")
    return Agreement(labels, labels[contradicted], Score.of(matched, labels.match))
