from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.errors import KatmatchError
from engine.learning.learner import LearnOptions
from engine.rules.edits import set_verdict
from engine.rules.files import to_json
from store import versions
from tests.conftest import ANALYST, EXPERT
from ui.workflow.label import answers, batches
from ui.workflow.label.book import label_book
from ui.workflow.rules import approvals, drafts
from ui.workflow.users import User


def test_a_conflict_counts_for_nothing_until_an_expert_settles_it(workspace):
    pair, other = answers.pair_to_label(workspace, ANALYST), User("Other", "analyst")
    answers.answer(workspace, ANALYST, pair, "match")
    answers.answer(workspace, other, pair, "no_match")
    book = label_book(workspace)
    assert [[event.author for event in events] for _, _, events in book.conflicts] == [["Analyst", "Other"]]
    assert len(book.training) == len(book.overruling) == 60
    with pytest.raises(KatmatchError, match="Only an expert"):
        answers.record(workspace, other, pair, ["no_match"], settles=True)

    action = answers.correct(workspace, EXPERT, pair, "match")
    book = label_book(workspace)
    assert not book.conflicts and book.training[book.training.pairs.find(pair)].match.tolist() == [True]
    batches.set_withdrawn(workspace, EXPERT, action, EXPERT.name, True)
    assert len(label_book(workspace).conflicts) == 1


def test_of_experts_who_save_at_once_one_wins_and_the_rest_are_told(workspace, desk):
    start = desk.version

    def edit(number):
        own = drafts.Desk(workspace.project, User(f"Expert {number}"), start.id)
        try:
            drafts.edit(own, set_verdict(start.rule_set, start.rule_set.rules[number % 2].id, "review"))
        except KatmatchError as error:
            return str(error)

    with ThreadPoolExecutor(6) as pool:
        told = list(filter(None, pool.map(edit, range(6))))
    winner = versions.head(workspace.project)
    assert (len(told), winner.parent) == (5, start.id)
    assert all(message.startswith(f"{winner.author} changed the rules") for message in told)
    with pytest.raises(KatmatchError, match="changed the rules"):  # Nobody signs what they have not seen.
        approvals.approve_set(desk, workspace, "")


def test_an_analyst_changes_no_rules(workspace, desk):
    approvals.approve_set(desk, workspace, "")
    signed, own = desk.version, drafts.Desk(workspace.project, ANALYST, desk.seen)
    id = signed.rule_set.rules[0].id
    for action in (
        lambda: drafts.edit(own, set_verdict(signed.rule_set, id, "review")),
        lambda: drafts.go_to(own, signed.parent),
        lambda: drafts.restore(own, signed),
        lambda: drafts.import_rules(own, {"drafts.json": to_json(signed.rule_set).encode()}),
        lambda: drafts.settle_proposal(own, signed, True),
        lambda: approvals.approve_rule(own, id, ""),
        lambda: approvals.reject_rule(own, id, ""),
    ):
        with pytest.raises(KatmatchError, match="Only an expert"):
            action()
    drafts.learn(own, workspace)
    assert versions.head(workspace.project) == signed


def test_undo_passes_only_through_ones_own_changes_and_leaves_a_trace(workspace, desk):
    drafts.edit(desk, set_verdict(desk.version.rule_set, "1", "review"))
    other = drafts.Desk(workspace.project, User("Bob"), desk.seen)
    drafts.edit(other, set_verdict(other.version.rule_set, "2", "review"))
    assert desk.shown().id == 2 and desk.overtaken() == ("Bob", other.version)
    desk.open()
    with pytest.raises(KatmatchError, match="only through your own"):
        drafts.go_to(desk, 2)
    drafts.go_to(other, 2)
    assert drafts.neighbours(other) == (None, 3)
    assert [(id, what, by) for id, what, by, _, _ in drafts.chronicle(workspace.project)[:2]] == [
        (2, "undo", "Bob"),
        (3, "edited", "Bob"),
    ]


def test_only_the_draft_that_was_shown_is_adopted(workspace, desk):
    drafts.learn(desk, workspace, compare=True)
    shown = drafts.proposal(workspace.project)
    drafts.learn(drafts.Desk(workspace.project, ANALYST), workspace, LearnOptions(depth=1), compare=True)
    for adopt in (True, False):
        with pytest.raises(KatmatchError, match="Analyst has learned another draft"):
            drafts.settle_proposal(desk, shown, adopt)
    assert desk.overtaken() is None and drafts.proposal(workspace.project).author == "Analyst"
