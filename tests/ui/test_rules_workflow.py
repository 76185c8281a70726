from dataclasses import replace

import pytest

from engine.entities.exports import cluster_table, looked_up, unmatched
from engine.entities.master_list import MasterList
from engine.entities.matches import strength
from engine.errors import KatmatchError
from engine.rules import edits
from engine.rules.evaluator import decide
from engine.rules.files import from_json, is_signed, to_json
from engine.rules.tree import nodes
from store import versions
from tests.conftest import EXPERT, SAMPLES, label_truthfully, true_pairs
from ui.workflow.label import answers, batches
from ui.workflow.label.book import label_book
from ui.workflow.results import exports, tables
from ui.workflow.rules import approvals, checks, drafts


def nudge(desk):
    """Moves the deepest threshold, and returns its path."""
    rule_set = desk.version.rule_set
    path, node = max(nodes(rule_set.tree).items(), key=lambda item: len(item[0]))
    drafts.edit(
        desk, edits.set_question(rule_set, path, replace(node.question, threshold=node.question.threshold + 0.05))
    )
    return path


def test_an_edit_starts_a_draft_in_which_only_untouched_rules_stay_approved(desk, workspace):
    approvals.approve_set(desk, workspace, "Fine.")
    approved = desk.version
    assert is_signed(from_json(to_json(approved.rule_set), "file"))
    assert approved.rule_set.profile.matches == len(workspace.decisions(approved.rule_set).matches)
    path = nudge(desk)
    draft = desk.version.rule_set
    untouched = {rule.id for rule in draft.rules} - {rule.id for rule in draft.below(path + "y") if rule.steps}
    assert draft.status == "draft" and untouched and drafts.standing(desk.project, draft).keys() == untouched
    assert versions.latest(desk.project, "approved") == approved


def test_the_export_holds_no_records_values(desk, workspace):
    approvals.approve_set(desk, workspace, "")
    document = to_json(desk.version.rule_set)
    assert not any(value in document for value in [*workspace.records.ids, *workspace.records.values[0]])


def test_a_rejected_rules_pairs_go_to_review(desk, workspace):
    count = workspace.decisions(desk.version.rule_set).counts["1"]
    approvals.reject_rule(desk, "1", "Too loose.")
    approvals.approve_set(desk, workspace, "")
    rule_set = desk.version.rule_set
    assert len(tables.outcome(workspace, rule_set, with_labels=False).review.pairs) == count
    assert [(a.decision, a.comment) for a in rule_set.approvals if a.rule == "1"] == [("rejected", "Too loose.")]


def test_learning_again_replaces_untouched_rules_but_never_an_experts_edits(desk, workspace):
    label_truthfully(workspace, EXPERT, SAMPLES / "products", 5)
    drafts.learn(desk, workspace)
    assert desk.version.rule_set.learning.labels == 65 and drafts.proposal(desk.project) is None
    drafts.edit(desk, edits.add_rule(desk.version.rule_set, "review", desk.version.rule_set.rules[0].steps))
    nudge(desk)
    edited = desk.version
    drafts.learn(desk, workspace)
    assert versions.head(desk.project) == edited
    proposed = drafts.proposal(desk.project).rule_set
    drafts.settle_proposal(desk, drafts.proposal(desk.project), adopt=True)
    assert (desk.version.rule_set.tree, desk.version.rule_set.expert_rules) == (
        proposed.tree,
        edited.rule_set.expert_rules,
    )


def test_check_and_test_labels_train_nothing(desk, workspace):
    before, truth = label_book(workspace).training, true_pairs(SAMPLES / "products")
    checks.draw_more(workspace, EXPERT, desk.version, 30)
    while len(pair := checks.pair_to_check(workspace, EXPERT)):
        given = "match" if workspace.records.id_frame(pair).row(0) in truth else "no_match"
        answers.answer(workspace, EXPERT, pair, given, "check")
    assert (label_book(workspace).training.pairs.keys == before.pairs.keys).all()
    figures = checks.figures(workspace, desk.version.rule_set)
    assert (figures.checked, figures.tuned) == (30, False)
    nudge(desk)
    assert checks.figures(workspace, desk.version.rule_set).tuned

    left, right = workspace.records.id_frame(before.pairs[:1]).row(0)
    batches.import_labels(workspace, EXPERT, "test.csv", f"left_id,right_id,label\n{left},{right},1".encode(), "test")
    assert (label_book(workspace).training.pairs.keys == before.pairs[1:].keys).all()


def test_a_bad_import_leaves_the_rules_alone(desk):
    before = desk.version
    renamed = to_json(before.rule_set).replace('"title"', '"headline"')
    with pytest.raises(KatmatchError, match="no column “headline”"):
        drafts.import_rules(desk, {"drafts.json": renamed.encode()})
    assert versions.head(desk.project) == before


def test_the_left_table_comes_back_whole_and_in_order_with_its_matches(desk, workspace):
    outcome, left = tables.outcome(workspace, desk.version.rule_set), workspace.records.tables[0]
    table = looked_up(outcome)
    assert table["id"].unique(maintain_order=True).to_list() == left.ids.to_list()
    matched = table.drop_nulls("rule").select("id", "matched id", "rule")
    assert sorted(matched.rows()) == sorted(outcome.matches.frame(workspace.records).rows())
    assert table["matched id"].null_count() == len(unmatched(outcome, 0)) > 0


def test_clusters_come_with_each_records_own_values(desk, workspace):
    table = cluster_table(MasterList.of(tables.outcome(workspace, desk.version.rule_set)))
    for side, own in zip(("left", "right"), workspace.records.tables, strict=True):
        assert table.filter(table=side).select(own.cells.columns).equals(own.cells)


def test_an_unmatched_records_closest_candidate_comes_first(desk, workspace):
    outcome = tables.outcome(workspace, desk.version.rule_set)
    closest = tables.closest(outcome, position := int(unmatched(outcome, 0)[0]))
    likeness = strength(desk.version.rule_set, workspace.prepared.scorer, closest)
    assert set(closest.a) == {position} and likeness[0] == likeness.max() > likeness[-1]


def test_a_few_checks_are_given_as_counts_and_called_too_few(desk, workspace):
    checks.draw_more(workspace, EXPERT, desk.version, 10)
    drawn, rule_set = checks.waiting(workspace), desk.version.rule_set
    answers.record(workspace, EXPERT, drawn[:1], ["match"], "check")
    rule = rule_set.rules[decide(rule_set, workspace.prepared.scorer, drawn[:1]).rule[0]]
    said = exports.checked(rule, checks.figures(workspace, rule_set))
    assert said == f"Checked: {int(rule.verdict == 'match')} of 1 right, too few to tell."


def test_approving_a_rejected_rule_gives_it_its_verdict_back(desk):
    before = desk.version.rule_set
    for _ in range(2):
        approvals.reject_rule(desk, "1", "Too loose.")
    assert desk.seen == 2
    approvals.approve_rule(desk, "1", "Fine after all.")
    assert desk.version.rule_set == before and drafts.standing(desk.project, before)["1"].decision == "approved"


def test_a_rule_that_failed_its_checks_is_signed_only_knowingly(desk, workspace):
    checks.draw_more(workspace, EXPERT, desk.version, 40)
    with pytest.raises(KatmatchError, match="drawn already"):
        checks.draw_more(workspace, EXPERT, desk.version, 40)
    drawn, rule_set = checks.waiting(workspace), desk.version.rule_set
    rule = next(rule for rule in rule_set.rules if rule.verdict == "match")
    own = drawn[(decide(rule_set, workspace.prepared.scorer, drawn).rule_ids == rule.id).to_numpy()][:5]
    answers.record(workspace, EXPERT, own, ["no_match"] * 5, "check")
    assert "0 of 5 right, so this rule seems to be wrong" in exports.checked(rule, checks.figures(workspace, rule_set))
    with pytest.raises(KatmatchError, match=f"rule {rule.id} was mostly wrong"):
        approvals.approve_set(desk, workspace, "")
    approvals.approve_set(desk, workspace, "", despite=[rule.id])
    assert is_signed(desk.version.rule_set)


def test_the_advice_to_stop_is_never_taken_back(workspace):
    said = []
    for _ in range(8):
        label_truthfully(workspace, EXPERT, SAMPLES / "products", 10)
        said.append(answers.advice(workspace)[0])
    assert said == sorted(said) and said[-1]
