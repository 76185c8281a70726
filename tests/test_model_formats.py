"""The models that earlier releases saved must still give the same answers. `fixtures/make_models.py` adds a set."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import torch

import engine
from engine.hif import embedder, load_hif
from engine.kaer.model import load_kaer
from engine.kaer.settings import silent
from engine.measures.catalogue import parse_measure
from engine.rules.files import weights_of
from engine.rules.tree import Node, Question
from store import versions
from tests.conftest import EXPERT, ROOT
from tests.test_known_faults import run
from ui.workflow.compare import tasks
from ui.workflow.compare.scores import scores
from ui.workflow.compare.second_opinion import second_opinion
from ui.workflow.data import uploads
from ui.workflow.data.preparation import prepare_project
from ui.workflow.projects import lifecycle
from ui.workflow.workspace import open_workspace

FIXTURES = ROOT / "tests" / "fixtures"
pytestmark = pytest.mark.parametrize("number", sorted(file.stem[5:] for file in FIXTURES.glob("kaer-*.zip")))


@pytest.fixture
def saved(number, monkeypatch):
    monkeypatch.setattr("engine.kaer.matcher.mixed_precision", lambda on: torch.autocast(on.type, enabled=False))
    project = lifecycle.import_project(EXPERT, "a.zip", (FIXTURES / f"kaer-{number}.zip").read_bytes())
    prepare_project(project, silent, uploads.current_setup(project).key)
    return open_workspace(project)


def test_a_saved_hif_model_embeds_as_it_did(number, saved):
    embeddings = embedder(load_hif(FIXTURES / f"hif-{number}.safetensors"), saved.records)(np.arange(3))
    assert embeddings.reshape(3, -1) == pytest.approx(np.loadtxt(FIXTURES / f"hif-{number}.txt"), abs=1e-4)


def test_a_saved_kaer_model_reads_and_scores_as_it_did(saved):
    then = scores(saved)
    now = load_kaer(then.folder).decide(saved.records, then.opinions.pairs, explain=True)
    assert now["text_1", "text_2"].equals(then.frame["text_1", "text_2"])
    assert now["probability"].to_numpy() == pytest.approx(then.opinions.probabilities, abs=1e-4)


def test_kaers_saved_scores_outlive_a_change_of_the_candidates(saved, monkeypatch):
    rule_set, stored = versions.head(saved.project).rule_set, scores(saved).opinions.pairs
    kept, lost = stored[::2], stored[1::2]
    search = saved.prepared.search.with_more((kept + lost).unique())
    prepared = replace(saved.prepared, search=replace(search, candidates=search.candidates.without(lost)))
    searched = replace(saved, prepared=prepared, pool=prepared.pool())
    opinion = second_opinion(searched, rule_set)
    found, overall = opinion.disagreements(), opinion.agreement()[0]
    assert opinion.coverage[0] == overall.scored == len(kept)
    assert len(found) == overall.disagreements > 0
    assert (kept.find(found.open + found.settled) >= 0).all()
    assert opinion.reading(lost[:1])

    monkeypatch.setattr(tasks, "open_workspace", lambda project: searched)
    tasks.run(saved.project, silent, "score", limit=10_000)
    scored, everything = second_opinion(searched, rule_set).coverage
    assert scored == everything > len(kept)


def test_predict_runs_a_saved_model_on_ids_that_a_spreadsheet_has_respelled(saved, tmp_path):
    model, project = scores(saved), saved.project
    tables = [project.folder / "tables" / one.file for one in uploads.stored_uploads(project)]
    ids = saved.records.id_frame(model.opinions.pairs)
    ids.with_columns(left_id="'" + pl.col("left_id")).write_csv(tmp_path / "pairs.csv")
    run("kaer", "predict", model.folder, *tables, "--pairs", tmp_path / "pairs.csv", "--out", tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["probability"].to_numpy() == pytest.approx(
        model.opinions.probabilities, abs=1e-4
    )


def test_a_look_up_by_meaning_agrees_with_the_batch(number, saved, tmp_path):
    content = (FIXTURES / f"hif-{number}.safetensors").read_bytes()
    (tmp_path / weights_of(content).file).write_bytes(content)
    meaning = parse_measure(f"hif_cosine:{saved.records.attributes[0].name}")
    rule_set = versions.head(saved.project).rule_set.with_tree(Node(Question(meaning, 0.5, False), "match", "no_match"))
    rule_set = rule_set.edited(hif=weights_of(content), score=meaning.name)
    left, right = (table.cells for table in saved.records.tables)
    found = engine.Lookup(rule_set, right, folder=tmp_path).find(left[:1], top=3)
    pairs = found.select(left_id="query_id", right_id="id")
    decided = engine.decide(rule_set, left[:1], right, pairs=pairs, folder=tmp_path, explain=True)
    assert len(found) == 3 and found["rule", "score"].equals(decided["rule", "score"])
