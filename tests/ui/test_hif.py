"""HIF in a project: from upload to rules that use it, exported and imported."""

import polars as pl

from benchmarks.paper.synonyms import write_synonyms
from engine.rules.files import to_json
from store import jobs
from store.home import create_project
from tests.conftest import EXPERT, finished, label_truthfully
from ui.workflow.data import hif, uploads
from ui.workflow.data.hif_job import hif_job
from ui.workflow.data.preparation import start_preparing
from ui.workflow.results import exports
from ui.workflow.rules import drafts
from ui.workflow.workspace import open_workspace


def uploaded(name, folder):
    project = create_project(name)
    for place, side in enumerate(("left", "right")):
        uploads.use_table(
            project, place, uploads.keep_file(project, f"{side}.csv", (folder / f"{side}.csv").read_bytes())
        )
    return project


def test_hif_trains_by_itself_and_its_rules_move_to_another_project(tmp_path):
    folder = write_synonyms(tmp_path / "tables", 150)
    project = uploaded("Here", folder)
    start_preparing(project, EXPERT, uploads.current_setup(project))
    assert finished(project, "prepare").status == "done"
    workspace = open_workspace(project)
    label_truthfully(workspace, EXPERT, folder, 40)
    job = finished(project, "hif")
    assert job.status == "done", job.message
    weights = drafts.offered_hif(workspace)
    assert len(job.details["curve"]) == len(workspace.hif_model(weights).curve) > 1

    doctors = (workspace.records.values[1] == "physician").arg_true()
    nearest = hif.nearest_records(workspace, weights, doctors[0], "job")
    assert nearest["job"].to_list() == ["doctor"] * 8 and nearest["Similar"].is_sorted(descending=True)
    shares = hif.reliance_table(workspace.hif_model(weights))
    assert shares.filter(pl.col("column") == "name").sort("share")["source"].to_list() == ["job", "name"]

    desk = drafts.Desk(project, EXPERT)
    drafts.learn(desk, workspace)
    rule_set = desk.version.rule_set
    assert rule_set.uses_hif and rule_set.hif == weights

    other = uploaded("There", folder)
    hif.want_hif(other, EXPERT, False)
    files = {"drafts.json": to_json(rule_set).encode(), weights.file: exports.hif_file(project, rule_set)}
    drafts.import_rules(drafts.Desk(other, EXPERT), files)
    assert finished(other, "prepare").status == "done" and jobs.latest_job(other, "hif") is None
    assert (open_workspace(other).decisions(rule_set).rule == workspace.decisions(rule_set).rule).all()

    hif.want_hif(project, EXPERT, False)
    drafts.learn(desk, workspace)
    assert not desk.version.rule_set.uses_hif
    hif.want_hif(project, EXPERT, True)
    assert drafts.offered_hif(workspace) == weights and jobs.latest_job(project, "hif").id == job.id


def test_switching_hif_off_stops_its_training(workspace):
    hif.want_hif(workspace.project, EXPERT, True)
    running = hif_job(workspace.project, workspace.setup)
    assert running.process
    hif.want_hif(workspace.project, EXPERT, False)
    assert running.process is None and hif_job(workspace.project, workspace.setup).status == "cancelled"
