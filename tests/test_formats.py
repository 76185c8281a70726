"""What earlier releases saved must still open, with its labels and its signature. `fixtures/make.py` adds a set."""

import shutil

import polars as pl
import pytest

from engine.rules.files import read_rule_set
from store import versions
from store.home import open_project
from tests.conftest import EXPERT, ROOT, SAMPLES, true_pairs
from tests.test_known_faults import run
from ui.workflow.data import uploads
from ui.workflow.data.preparation import prepare_project
from ui.workflow.label.book import label_book
from ui.workflow.projects import lifecycle
from ui.workflow.rules.drafts import standing
from ui.workflow.workspace import open_workspace

FIXTURES = ROOT / "tests" / "fixtures"
pytestmark = pytest.mark.parametrize("number", sorted(file.stem[6:] for file in FIXTURES.glob("rules-*.json")))


def test_a_saved_project_and_its_archive_open(number, home):
    folder = shutil.copytree(FIXTURES / f"project-{number}", home / "saved")
    imported = lifecycle.import_project(EXPERT, "a.zip", (FIXTURES / f"archive-{number}.zip").read_bytes())
    for project in (open_project(folder.name), imported):
        prepare_project(project, lambda share, message: None, uploads.current_setup(project).key)
        workspace, rule_set = open_workspace(project), versions.head(project).rule_set
        assert (len(label_book(workspace).training), label_book(workspace).flags) == (20, [])
        assert rule_set == read_rule_set(FIXTURES / f"rules-{number}.json")
        assert workspace.suits(rule_set)
        assert set(standing(project, rule_set)) == {rule.id for rule in rule_set.rules}


def test_a_saved_rule_set_is_still_approved_and_still_matches(number, home, tmp_path):
    project = open_project(shutil.copytree(FIXTURES / f"project-{number}", home / "saved").name)
    tables = [project.folder / "tables" / one.file for one in uploads.stored_uploads(project)]
    run("apply", FIXTURES / f"rules-{number}.json", *tables, "--out", tmp_path / "found.csv")
    found = set(pl.read_csv(tmp_path / "found.csv").drop("rule").rows())
    assert len(found & true_pairs(SAMPLES / "products")) >= 0.9 * max(len(found), 30)
