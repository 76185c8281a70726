import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from engine.data.labels import NO_LABELS
from engine.errors import KatmatchError
from engine.kaer.blend import fit_blend
from engine.kaer.card import read_card
from engine.kaer.settings import SMALL_ENCODER, silent
from engine.learning.guide import fit_guide
from engine.learning.second_look import second_look
from tests.conftest import ANALYST, EXPERT, SAMPLES, katmatch, true_pairs
from tests.engine.kaer.tiny import tiny_encoder
from ui.cli import app
from ui.workflow.compare import choices, tasks
from ui.workflow.compare.second_opinion import blended, second_opinion
from ui.workflow.label import answers, batches
from ui.workflow.label.book import label_book
from ui.workflow.results import review
from ui.workflow.rules import checks

TABLES = SAMPLES / "products" / "left.csv", SAMPLES / "products" / "right.csv"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return tiny_encoder(SMALL_ENCODER, tmp_path_factory.mktemp("encoder"))


def check(workspace, version, count):
    checks.draw_more(workspace, EXPERT, version, count)
    pairs, truth = checks.waiting(workspace), true_pairs(SAMPLES / "products")
    given = ["match" if ids in truth else "no_match" for ids in workspace.records.id_frame(pairs).iter_rows()]
    answers.record(workspace, EXPERT, pairs, given, "check")
    return pairs


@pytest.fixture
def quick(workspace, encoder, monkeypatch):
    monkeypatch.setenv("KATMATCH_KAER_ENCODER", encoder)
    monkeypatch.setattr(choices.Survey, "first_scored", 200)
    choices.change(workspace.project, encoder=encoder, epochs=1, warm_pairs=100)


def test_it_never_learns_from_the_check_sample_and_scores_later_draws_on_request(workspace, desk, quick):
    project, drawn = workspace.project, check(workspace, desk.version, 60)
    answers.record(workspace, EXPERT, drawn[:2], ["match", "match"])
    tasks.run(project, silent, "train")
    first = second_opinion(workspace, desk.version.rule_set)
    assert ((first.scores.labelled + first.scores.guessed).find(drawn) < 0).all()
    assert [(one.name, one.pairs, one.trained_on) for one in first.held_out()] == [("check sample", 60, 0)]
    assert first.new_labels == 0
    tasks.run(project, silent, "score", limit=300)
    assert second_opinion(workspace, desk.version.rule_set).held_out() == first.held_out()

    check(workspace, desk.version, 200)
    first = second_opinion(workspace, desk.version.rule_set)
    assert first.unscored_held_out > 0
    assert first.held_out() == []
    tasks.run(project, silent, "score", limit=400)
    second = second_opinion(workspace, desk.version.rule_set)
    [held] = second.held_out()
    assert held.pairs + held.trained_on == 260
    assert first.coverage[0] < second.coverage[0] < second.coverage[1]
    assert second.scores.opinions.weights.sum() == pytest.approx(second.coverage[1])
    assert second.reading(drawn[:1]) == first.reading(drawn[:1])

    tasks.run(project, silent, "train")
    assert len(list(project.subfolder("models").iterdir())) == 1


def test_every_disagreement_is_accounted_for_and_a_label_settles_one(workspace, desk, quick):
    rule_set, drawn = desk.version.rule_set, check(workspace, desk.version, 40)
    tasks.run(workspace.project, silent, "train")
    opinion = second_opinion(workspace, rule_set)
    found, (overall, by_rule) = opinion.disagreements(), opinion.agreement()
    assert min(len(found.open), len(found.settled), found.blind) > 0
    assert (drawn.find(found.open + found.settled) < 0).all()
    assert (len(found), overall.scored) == (overall.disagreements, opinion.coverage[0])
    assert all(len(opinion.disagreements(id)) == one.disagreements for id, one in by_rule.items())

    kaer, guide = opinion.scores.opinions.on(found.open), fit_guide(workspace.pool, label_book(workspace).training)
    chances = blended(workspace, found.open, guide.probabilities(workspace.pool.values_of(found.open)))
    wrong = np.where(kaer >= 0.5, chances, 1 - chances)
    assert (np.diff(wrong) < 1e-6).all() and wrong[0] > 2 * wrong[-1]

    answers.record(workspace, EXPERT, found.open[:2], ["match" if kaer[0] >= 0.5 else "no_match", "unsure"])
    after = second_opinion(workspace, rule_set).disagreements()
    assert (len(after), len(after.open), after.for_kaer) == (len(found), len(found.open) - 1, found.for_kaer + 1)
    assert after.settled.keys[0] == found.open.keys[0]


def test_second_look_follows_the_blend_which_learns_only_from_answers_that_kaer_has_not(workspace, desk, quick):
    pool, outcome = workspace.pool, workspace.outcome(desk.version.rule_set, NO_LABELS)
    tasks.run(workspace.project, silent, "train")
    opinion, taught = second_opinion(workspace, desk.version.rule_set), len(label_book(workspace).training)
    disputed = opinion.disagreements().open[:10]
    given = ["match" if match else "no_match" for match in opinion.scores.opinions.on(disputed) < 0.5]
    answers.record(workspace, EXPERT, disputed, given)
    labels = label_book(workspace).training
    guide = fit_guide(pool, labels)
    chances = fit_blend(guide, opinion.scores.opinions, labels[taught:]).chances(pool.pairs, guide.on_pool())
    assert blended(workspace, pool.pairs, guide.on_pool()) == pytest.approx(chances)
    assert chances != pytest.approx(guide.on_pool(), abs=0.05)
    expected = second_look(pool, chances, outcome.matches.pairs, labels.pairs)
    assert review.pair_to_look_at(workspace, EXPERT, outcome).keys[0] == expected.keys[0]


def test_only_an_expert_with_a_contact_can_send_text_to_wikidata(workspace):
    with pytest.raises(KatmatchError, match="Only an expert"):
        choices.start_training(workspace, ANALYST, "ada@example.org")
    with pytest.raises(KatmatchError, match="contact"):
        choices.start_training(workspace, EXPERT, "")


def test_a_page_cannot_name_a_folder_on_the_server_or_keep_a_faulty_glossary(workspace, tmp_path):
    with pytest.raises(KatmatchError, match="not on offer"):
        choices.change(workspace.project, encoder=str(tmp_path))
    with pytest.raises(KatmatchError, match="no column “term”"):
        choices.use_glossary(workspace.project, "words.csv", b"word,type\nHP,company\n")
    assert choices.choices(workspace.project) == choices.Choices()
    workspace.project.save_settings(kaer_choices={"options": {"encoder": str(tmp_path)}})
    assert choices.choices(workspace.project).options.encoder is None


def test_the_command_line_trains_and_predicts(workspace, encoder, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, ["kaer", *map(str, arguments)], catch_exceptions=False)

    labels, model, out = tmp_path / "labels.csv", tmp_path / "model", tmp_path / "decided.csv"
    given = batches.export_labels(workspace)
    given.write_csv(labels)
    (tmp_path / "glossary.csv").write_text("term,type\nkettle,appliance\nlamp,appliance\nspeaker,appliance\n")
    options = "--encoder", encoder, "--epochs", 1, "--warm-start", "copies", "--warm-pairs", 20
    knowledge = "--column-type", "name=gadget", "--glossary", tmp_path / "glossary.csv"
    run("train", *TABLES, "--labels", labels, "--out", model, *options, *knowledge)
    assert read_card(model).labels == len(label_book(workspace).training)
    run("predict", model, *TABLES, "--pairs", labels, "--out", out, "--explain")
    decided = pl.read_csv(out)
    assert decided["left_id", "right_id"].equals(given["left_id", "right_id"])
    assert (decided["match"] == (decided["probability"] >= 0.5).cast(int)).all()
    assert decided["text_1"].str.starts_with("COL name/gadget VAL").all()
    assert decided["text_2"].str.contains("/appliance").any()
    refused = katmatch("kaer", "predict", model, TABLES[0], "--pairs", labels, "--out", out)
    assert (refused.returncode, "Traceback" in refused.stderr, "two tables" in refused.stderr) == (2, False, True)
