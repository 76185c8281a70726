"""Every page, file and command shows the same result."""

import io
import shlex
import zipfile

import polars as pl
import pytest

from engine.rules import edits
from engine.rules.tree import nodes
from tests.conftest import ANALYST, EXPERT, SAMPLES
from tests.test_known_faults import run
from tests.ui.test_changing_tables import upload
from ui.workflow.label import answers, batches
from ui.workflow.label.book import label_book
from ui.workflow.results import deliveries, exports, review, tables
from ui.workflow.results.bundle import bundle
from ui.workflow.rules import approvals, checks, drafts, effects
from ui.workflow.users import User


def contradict(workspace, rule_set):
    """Labels of every kind that go against the rules, and some that must not count."""
    decisions, other = workspace.decisions(rule_set), User("Other", "analyst")
    yes, no = (
        decisions.pairs[decisions.where(kind)].without(answers.spoken_for(workspace)) for kind in ("match", "no_match")
    )
    for at, purpose in enumerate(("train", "check", "test")):
        answers.record(workspace, EXPERT, yes[[at]] + no[[at]], ["no_match", "match"], purpose)
    answers.record(workspace, ANALYST, yes[[0, 1, 3, 4]], ["match", "match", "no_match", "unsure"])
    answers.record(workspace, other, yes[[3]], ["match"])
    return yes[:5], no[:3]


@pytest.mark.parametrize("linkage", ["many_to_many", "one_to_one"])
def test_flips_are_what_the_download_gains_and_loses(workspace, desk, linkage):
    old = desk.version.rule_set.edited(linkage=linkage)
    contradict(workspace, old)
    for new in (
        old.with_tree("match"),
        edits.set_verdict(old, "1", "review"),
        edits.prune(old, max(nodes(old.tree)), True),
    ):
        flips = effects.flips(workspace, old, new)
        before, after = (set(tables.outcome(workspace, one).matches.pairs.keys) for one in (old, new))
        assert (set(flips.gained.keys), set(flips.lost.keys)) == (after - before, before - after)
    assert effects.flips(workspace, old, old.with_tree("match")).held > 0


def test_an_experts_answer_stands_and_results_say_what_is_not_used(workspace, desk):
    rule_set = desk.version.rule_set
    yes, _ = contradict(workspace, rule_set)
    outcome = tables.outcome(workspace, rule_set)
    assert [outcome.fate(yes[[at]]).verdict for at in range(5)] == ["no_match"] * 3 + ["match"] * 2
    assert "“no match” in the check sample" in tables.account(workspace, outcome, outcome.fate(yes[[1]]), yes[[1]])
    assert "an expert's answer stands" in answers.outranked(workspace, yes[[0]], "match")[0]
    assert "people disagree on 1 pair" in tables.unused_labels(workspace)


@pytest.mark.parametrize("case", ["approved", "draft without labels", "another id column"])
def test_one_download_reproduces_the_result(workspace, desk, tmp_path, monkeypatch, case):
    drafts.edit(desk, desk.version.rule_set.edited(linkage="one_to_one"))
    contradict(workspace, desk.version.rule_set)
    with_labels = case != "draft without labels"
    if with_labels:
        approvals.approve_set(desk, workspace, "")
    if case == "another id column":
        left = pl.read_csv(SAMPLES / "products" / "left.csv", infer_schema=False)
        workspace = upload(workspace.project, left.drop("id").reverse(), format="xlsx")
    job, outcome = (
        bundle(workspace, desk.version.rule_set, with_labels),
        tables.outcome(workspace, desk.version.rule_set, with_labels),
    )
    assert ("--draft" in job.command) == (case != "approved")
    master = deliveries.deliver(workspace, EXPERT, desk.version, outcome)
    zipfile.ZipFile(io.BytesIO(job.content(master))).extractall(tmp_path / "job")
    monkeypatch.chdir(tmp_path / "job")
    run(*shlex.split(job.command)[1:])
    assert pl.read_csv("matches.csv", infer_schema=False).equals(outcome.matches.frame(workspace.records))
    assert pl.read_csv("clusters.csv", infer_schema=False).equals(master.cluster_frame)
    assert pl.read_csv("merged.csv", infer_schema=False).equals(master.merged())


def test_the_report_follows_the_switch_and_knows_what_was_learned_from(workspace, desk):
    contradict(workspace, desk.version.rule_set)
    for with_labels in (True, False):
        count = len(tables.outcome(workspace, desk.version.rule_set, with_labels).matches.pairs)
        report = " ".join(exports.report(workspace, desk.version, with_labels).split())
        assert f"{count:,} are delivered" in report and ("by the rules alone" in report) != with_labels
        assert "learned from 60 labels" in report


def test_people_in_a_queue_get_different_pairs_and_never_a_blind_one(workspace, desk):
    drafts.edit(desk, edits.set_verdict(desk.version.rule_set, "1", "review"))
    checks.draw_more(workspace, EXPERT, desk.version, 300)
    outcome = tables.outcome(workspace, desk.version.rule_set)
    for next_pair in (review.pair_to_review, review.pair_to_look_at):
        ours, theirs = (next_pair(workspace, user, outcome) for user in (EXPERT, ANALYST))
        assert len(ours) == len(theirs) == 1 and ours not in theirs
    assert ours not in checks.waiting(workspace) and ours not in outcome.review.pairs

    first = review.pair_to_review(workspace, EXPERT, outcome)
    answers.answer(workspace, EXPERT, first, "unsure", "review")
    assert first not in review.pair_to_review(workspace, EXPERT, outcome)
    assert first in review.unsettled(workspace, outcome)
    answers.undo(workspace, EXPERT, "review")
    assert first in review.pair_to_review(workspace, EXPERT, outcome) and len(label_book(workspace).training) == 60
    assert len(batches.export_labels(workspace)) == 60
