"""The pairs that are put to a person on the Results page: those sent to review, and those worth a second look."""

from dataclasses import dataclass

from engine.data.labels import NO_LABELS
from engine.data.pairs import Pairs
from engine.entities.outcome import Outcome
from engine.learning.second_look import second_look
from ui.workflow.compare.second_opinion import blended, current_guide
from ui.workflow.label.answers import spoken_for
from ui.workflow.label.book import label_book
from ui.workflow.label.claims import claim, claim_first
from ui.workflow.users import User
from ui.workflow.workspace import Workspace

RECENT, FEW = 20, 2
"""A second look has done its work once `RECENT` answers in a row have corrected fewer than `FEW` pairs."""


def unanswered(workspace: Workspace, outcome: Outcome) -> Pairs:
    return outcome.review.pairs.without(label_book(workspace).asked("train"))


def unsettled(workspace: Workspace, outcome: Outcome) -> Pairs:
    """The pairs that still wait although they were answered: as unsure, or in ways that disagree."""
    asked = label_book(workspace).asked("train")
    return asked[outcome.review.pairs.find(asked) >= 0]


def pair_to_review(workspace: Workspace, user: User, outcome: Outcome) -> Pairs:
    return claim_first(workspace, user, "review", unanswered(workspace, outcome))


def pair_to_look_at(workspace: Workspace, user: User, outcome: Outcome) -> Pairs:
    """The likeliest mistake, by the guide and, once it is trained, KAER."""

    def choose(taken: Pairs) -> Pairs:
        chances = blended(workspace, workspace.pool.pairs, current_guide(workspace).on_pool())
        passed = taken + spoken_for(workspace) + outcome.review.pairs
        return second_look(workspace.pool, chances, outcome.matches.pairs, passed)[:1]

    return claim(workspace, user, "second_look", choose)


@dataclass(frozen=True)
class Yield:
    """What the second look has found so far."""

    answered: int
    corrected: int
    exhausted: bool


def second_look_yield(workspace: Workspace, outcome: Outcome) -> Yield:
    """An answer is a correction if the rules, with their limit on partners, deliver the opposite."""
    book = label_book(workspace)
    looked = Pairs.from_keys([key for key, event in book.events if event.place == "second_look"])
    labels = book.agreed("train")
    labels = labels[looked.find(labels.pairs) >= 0]
    unaided = workspace.outcome(outcome.decisions.rule_set, NO_LABELS).matches.pairs
    wrong = labels.match != (unaided.find(labels.pairs) >= 0)
    runs = (wrong[end - RECENT : end].sum() for end in range(RECENT, len(wrong) + 1))
    return Yield(len(looked), int(wrong.sum()), any(run < FEW for run in runs))
