"""Three or more tables in the commands and in a project."""

import io
import shlex
import shutil
import zipfile

import polars as pl
import pytest

from engine.errors import KatmatchError
from engine.kaer.settings import SMALL_ENCODER
from engine.rules.files import to_json
from store import archive
from store.home import create_project, open_project
from tests.conftest import EXPERT, ROOT, SAMPLES, label_truthfully
from tests.engine.kaer.tiny import tiny_encoder
from tests.ui.test_cli import f1, read, run  # noqa: F401
from ui.workflow.data import kinds, uploads
from ui.workflow.data.naming import rename_table
from ui.workflow.data.preparation import prepare_project
from ui.workflow.label import answers
from ui.workflow.label.book import label_book
from ui.workflow.projects import lifecycle
from ui.workflow.results import deliveries, exports, tables
from ui.workflow.results.bundle import bundle
from ui.workflow.rules import approvals, drafts
from ui.workflow.workspace import open_workspace

FOLDER = SAMPLES / "systems"
CRM, SHOP, BILLING, TRUTH = (FOLDER / f"{name}.csv" for name in ("crm", "shop", "billing", "matches"))
LEARNING = "--simulate", TRUTH, "--budget", 40, "--out", "rules.json"


def put(project, place, path, name=None, **options):
    uploads.use_table(
        project, place, uploads.keep_file(project, name or path.name, path.read_bytes()).changed(**options)
    )


def opened(project):
    project.save_settings(hif_wanted=False)
    uploads.save_pairing(project, setup := uploads.current_setup(project))
    prepare_project(project, lambda share, message: None, setup.key)
    return open_workspace(project)


@pytest.fixture
def project():
    project = create_project("Systems")
    for place, path in enumerate((CRM, SHOP, BILLING)):
        put(project, place, path, no_duplicates=path == BILLING)
    return project


def test_from_three_files_to_a_score_and_on_to_files_with_other_names(run):  # noqa: F811
    assert "E-mail" in run("inspect", CRM, SHOP, BILLING).split("are compared")[1]
    run("learn", CRM, SHOP, BILLING, "--no-duplicates-in", "shop", "--no-duplicates-in", "billing", *LEARNING)
    later = [shutil.copy(path, f"may-{n}.csv") for n, path in enumerate((CRM, SHOP, BILLING))]
    writing = "--draft", "--out", "found.csv", "--clusters", "clusters.csv"
    run("apply", "rules.json", *later, *writing)
    assert min(f1(run("evaluate", name, TRUTH)) for name in ("found.csv", "clusters.csv")) > 0.93
    assert read("clusters.csv").group_by("table").len().sort("table").rows() == [
        ("billing", 394),
        ("crm", 689),
        ("shop", 449),
    ]
    assert "in this order: crm, shop, billing" in run("apply", "rules.json", SHOP, CRM, BILLING, *writing, status=2)
    assert "combine 3 tables" in run("apply", "rules.json", CRM, SHOP, *writing, status=2)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((CRM, SHOP, "other/CRM.xlsx"), "Tables 1 and 3 are both called “CRM”"),
        ((CRM, SHOP, "a:b.csv"), "no colon"),
        ((CRM, SHOP, BILLING, "--no-duplicates-in", "shops"), "Choose from “crm”, “shop”, “billing”, or “all”"),
        ((CRM, "--no-duplicates-in", "all"), "nothing to match"),
        ((CRM, SHOP, BILLING, "--id", "id", "--id", "Customer ID"), "3 tables, but 2 values for the id column"),
        ([f"{n}.csv" for n in range(21)], "at most 20 tables, not 21"),
    ],
)
def test_bad_tables_are_refused_before_any_is_read(run, tmp_path, arguments, said):  # noqa: F811
    assert said in run("learn", *arguments, *LEARNING, status=2)
    assert not (tmp_path / "rules.json").exists()


def test_of_two_tables_one_without_duplicates_limits_the_partners(run, tmp_path):  # noqa: F811
    left, right, truth = (SAMPLES / "products" / f"{name}.csv" for name in ("left", "right", "matches"))
    run("learn", left, right, "--no-duplicates-in", "right", "--simulate", truth, "--budget", 20, "--out", "rules.json")
    assert '"linkage": "many_to_one"' in (tmp_path / "rules.json").read_text()


def test_kaer_trains_and_predicts_across_them(run, tmp_path):  # noqa: F811
    true = read(TRUTH).head(10)
    pl.concat([true.with_columns(label=1), true.with_columns(pl.col("right_id").reverse(), label=0)]).unique(
        ["left_id", "right_id"], keep="first"
    ).write_csv("labels.csv")
    options = "--encoder", tiny_encoder(SMALL_ENCODER, tmp_path / "encoder"), "--epochs", 1, "--warm-pairs", 20
    run("kaer", "train", CRM, SHOP, BILLING, "--labels", "labels.csv", "--out", "model", *options)
    run("kaer", "predict", "model", CRM, SHOP, BILLING, "--pairs", "labels.csv", "--out", "decided.csv")
    assert read("decided.csv")["left_id", "right_id"].equals(read("labels.csv")["left_id", "right_id"])


def test_a_project_delivers_what_its_bundle_and_its_archive_give(project, run):  # noqa: F811
    workspace, desk = opened(project), drafts.Desk(project, EXPERT)
    label_truthfully(workspace, EXPERT, FOLDER, 30)
    drafts.learn(desk, workspace)
    approvals.approve_set(desk, workspace, "")
    rule_set = desk.version.rule_set
    job, outcome = bundle(workspace, rule_set, True), tables.outcome(workspace, rule_set)
    zipfile.ZipFile(io.BytesIO(job.content(deliveries.deliver(workspace, EXPERT, desk.version, outcome)))).extractall()
    run(*shlex.split(job.command)[1:])
    assert "--draft" not in job.command and read("matches.csv").equals(outcome.matches.frame(workspace.records))
    assert "<td>E-mail<td><td>email address" in exports.report(workspace, desk.version, True)
    copy = lifecycle.import_project(EXPERT, "copy.zip", archive.write_archive(project))
    assert uploads.current_setup(copy) == workspace.setup

    twice = workspace.records.locate(pl.Series(["billing:B1007"]), pl.Series(["billing:B1299"]), "")
    assert outcome.fate(twice).cause == "table"
    with pytest.raises(KatmatchError, match="marked as having no duplicates"):
        answers.correct(workspace, EXPERT, twice, "match")
    with pytest.raises(KatmatchError, match="keeps that name"):
        rename_table(project, 0, workspace.setup.uploads[0], "customers")

    put(project, 2, BILLING, "billing-may.csv")
    assert opened(project).suits(rule_set) and label_book(opened(project)).flags == []
    uploads.use_table(project, 1, workspace.setup.uploads[1].changed(no_duplicates=True))
    marked = opened(project)
    assert not marked.suits(rule_set)
    drafts.edit(desk, drafts.on_changed_columns(marked, rule_set))
    assert desk.version.rule_set.limited == (False, True, True)
    drafts.import_rules(desk, {"rules.json": to_json(rule_set).encode()})
    assert uploads.current_setup(project).uploads[1] == workspace.setup.uploads[1]


def test_a_released_project_takes_a_third_table_and_gives_it_back(home):
    project = open_project(shutil.copytree(ROOT / "tests" / "fixtures" / "project-1", home / "saved").name)
    kinds.add_equivalent(project, "brand", "ltd", "limited")
    before = opened(project).setup
    put(project, 2, SAMPLES / "products" / "right.csv", "market.csv")
    workspace = opened(project)
    assert workspace.records.names == ("left", "right", "market")
    brand = workspace.records.attributes[1]
    assert (brand.columns[2], brand.equivalents) == (("manufacturer",), (("ltd", "limited"),))
    assert (len(label_book(workspace).training), label_book(workspace).flags) == (20, [])
    uploads.remove_table(project, 2)
    assert uploads.current_setup(project).attributes[:2] == before.attributes


def test_a_whole_name_in_a_new_table_takes_the_place_of_its_parts(project, tmp_path):
    uploads.save_pairing(project, uploads.current_setup(project))
    read(CRM).select("city", name=pl.concat_str("first_name", "last_name", separator=" ")).write_csv(
        tmp_path / "list.csv"
    )
    put(project, 3, tmp_path / "list.csv")
    found = {one.name: one.columns for one in uploads.current_setup(project).attributes}
    assert found["name"][1::2] == (("Given name", "Surname"), ("name",)) and "first_name" not in found


def test_a_project_refuses_a_second_table_of_one_name_and_a_twenty_first(project):
    before = uploads.stored_uploads(project)
    with pytest.raises(KatmatchError, match="Tables 2 and 4 are both called"):
        put(project, 3, CRM, "Shop.xlsx")
    with pytest.raises(KatmatchError, match="meanwhile"):
        uploads.require_unmoved(project, 2, None)
    assert uploads.stored_uploads(project) == before
    uploads.save_uploads(project, [before[0].changed(name=f"t{n}") for n in range(20)])
    with pytest.raises(KatmatchError, match="at most 20 tables"):
        put(project, 20, SHOP)
