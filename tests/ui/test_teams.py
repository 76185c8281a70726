from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.errors import KatmatchError
from engine.rules.editing import set_verdict
from engine.rules.files import to_json
from store import versions
from tests.conftest import ANALYST, EXPERT
from ui.workflow import approving, labelling, rules
from ui.workflow.label_book import label_book
from ui.workflow.users import User


def test_a_conflict_counts_for_nothing_until_an_expert_settles_it(workspace):
    pair, other = labelling.pair_to_label(workspace, ANALYST), User("Other", "analyst")
    labelling.answer(workspace, ANALYST, pair, "match")
    labelling.answer(workspace, other, pair, "no_match")
    book = label_book(workspace)
    assert [[event.author for event in events] for _, _, events in book.conflicts] == [["Analyst", "Other"]]
    assert len(book.training) == len(book.overruling) == 60
    with pytest.raises(KatmatchError, match="Only an expert"):
        labelling.record(workspace, other, pair, ["no_match"], settles=True)

    labelling.record(workspace, EXPERT, pair, ["match"], settles=True)
    book = label_book(workspace)
    assert not book.conflicts and book.training[book.training.pairs.find(pair)].match.tolist() == [True]
    labelling.undo(workspace, EXPERT)
    assert len(label_book(workspace).conflicts) == 1


def test_of_experts_who_save_at_once_one_wins_and_the_rest_are_told(workspace, desk):
    start = desk.version

    def edit(number):
        own = rules.Desk(workspace.project, User(f"Expert {number}"), start.id)
        try:
            rules.edit(own, set_verdict(start.rule_set, start.rule_set.rules[number % 2].id, "review"))
        except KatmatchError as error:
            return str(error)

    with ThreadPoolExecutor(6) as pool:
        told = list(filter(None, pool.map(edit, range(6))))
    winner = versions.head(workspace.project)
    assert (len(told), winner.parent) == (5, start.id)
    assert all(message.startswith(f"{winner.author} changed the rules") for message in told)
    with pytest.raises(KatmatchError, match="changed the rules"):  # Nobody signs what they have not seen.
        approving.approve_set(desk, workspace, "")


def test_an_analyst_changes_no_rules(workspace, desk):
    approving.approve_set(desk, workspace, "")
    signed, own = desk.version, rules.Desk(workspace.project, ANALYST, desk.seen)
    id = signed.rule_set.rules[0].id
    for action in (
        lambda: rules.edit(own, set_verdict(signed.rule_set, id, "review")),
        lambda: rules.go_to(own, signed.parent),
        lambda: rules.restore(own, signed),
        lambda: rules.import_rules(own, {"rules.json": to_json(signed.rule_set).encode()}),
        lambda: rules.settle_proposal(own, True),
        lambda: approving.approve_rule(own, id, ""),
        lambda: approving.reject_rule(own, id, ""),
    ):
        with pytest.raises(KatmatchError, match="Only an expert"):
            action()
    rules.learn(own, workspace)
    assert versions.head(workspace.project) == signed
