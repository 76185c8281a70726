from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.errors import KatmatchError
from engine.rules.edits import set_verdict
from engine.rules.files import to_json
from store import versions
from tests.conftest import ANALYST, EXPERT
from ui.workflow.label import answers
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

    answers.record(workspace, EXPERT, pair, ["match"], settles=True)
    book = label_book(workspace)
    assert not book.conflicts and book.training[book.training.pairs.find(pair)].match.tolist() == [True]
    answers.undo(workspace, EXPERT)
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
        lambda: drafts.settle_proposal(own, True),
        lambda: approvals.approve_rule(own, id, ""),
        lambda: approvals.reject_rule(own, id, ""),
    ):
        with pytest.raises(KatmatchError, match="Only an expert"):
            action()
    drafts.learn(own, workspace)
    assert versions.head(workspace.project) == signed
