"""Faults that the users of other matching tools report. Each is ruled out here."""

import json
import re
import tracemalloc

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.entities.clusters import Constraints, find_clusters
from engine.errors import ChoiceNeeded, KatmatchError
from engine.measures.offer import pool_measures
from engine.pipeline import prepare
from engine.rules.files import read_rule_set, to_json
from engine.schema.tables import make_table
from store import versions
from tests.conftest import EXPERT, ROOT, SAMPLES, katmatch, true_pairs
from tests.ui.test_changing_tables import PEOPLE, create_project, upload
from ui.cli import app
from ui.commands.reading import flags_for
from ui.workflow.label import answers, batches
from ui.workflow.label.book import label_book
from ui.workflow.results import clusters, deliveries, tables
from ui.workflow.rules import checks

PRODUCTS = [SAMPLES / "products" / name for name in ("left.csv", "right.csv")]
TRUTH = SAMPLES / "products" / "matches.csv"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    """The command line, in this process."""
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def read(path):
    return pl.read_csv(path, infer_schema=False)


def table(**columns):
    return make_table("table.csv", pl.DataFrame(columns, dict.fromkeys(columns, pl.String)))


def made_up_names(letters, count=40):
    chance = np.random.default_rng(0)
    return [" ".join("".join(chance.choice(list(letters), 4)) for _ in range(3)) for _ in range(count)]


def link(names, ids=None, **more):
    """Learns and applies rules on a table and its copy, in which each name lacks its last letter."""
    for side, own in (("left", names), ("right", [name[:-1] for name in names])):
        pl.DataFrame(({"id": ids} if ids else {}) | {"name": own} | more).write_csv(f"{side}.csv")
    ids = ids or [str(n + 1) for n in range(len(names))]
    pl.DataFrame({"left_id": ids, "right_id": ids}).write_csv("truth.csv")
    run("learn", "left.csv", "right.csv", "--simulate", "truth.csv", "--budget", 30, "--out", "rules.json")
    run("apply", "rules.json", "left.csv", "right.csv", "--draft", "--out", "found.csv")
    return set(read("found.csv").select("left_id", "right_id").rows()), set(zip(ids, ids, strict=True))


LATIN = made_up_names("abcdefghiklmnoprstu")


def test_two_empty_values_neither_agree_nor_divide_by_zero():
    columns = {"note": ["", " ", "N/A", None, "red", "red"], "price": [None, "", "-", None, "0", "0"]}
    scorer = prepare([table(name=["Ann Lee"] * 6, **columns)]).scorer
    measures = [one for one in pool_measures(scorer.records) if one.attribute in columns and not one.lead]
    empty = np.flatnonzero(scorer.records.rows < 4)
    with np.errstate(all="raise"):
        values = scorer.on_pairs(measures, Pairs.of(empty[:3], empty[1:]))
    assert {one.attribute for one in measures} == set(columns)
    assert all(np.isnan(row).all() for row in values.values())


def test_a_column_with_no_values_is_skipped_with_a_note():
    found, truth = link(LATIN, fax=[None] * 40, note=["N/A"] * 40)
    assert found == truth
    assert "Skipped, having no values: “fax”, “note”" in run("inspect", "left.csv")


def test_a_table_of_one_column_works():
    found, truth = link(LATIN)
    assert found == truth


def test_ids_come_out_exactly_as_they_went_in():
    odd = ["007", "7", "7.0", "1e5", " 7", "=1+1", "NA", "a,b", 'q"', "ünï"]
    found, truth = link(LATIN, [*odd, *(str(10**19 + n) for n in range(30))])
    assert found == truth


def test_repeated_ids_are_named_and_row_numbers_offered():
    pl.DataFrame({"id": ["a1", "a2", "a2"], "name": LATIN[:3]}).write_csv("left.csv")
    with pytest.raises(ChoiceNeeded, match="repeats the ids “a2”") as asked:
        run("inspect", "left.csv")
    assert "--number-rows" in flags_for(asked.value)
    assert "numbered from 1" in run("inspect", "left.csv", "--number-rows")


@pytest.mark.parametrize("count", [10_000, 40_000])
def test_one_very_common_value_keeps_the_work_linear(count):
    """All pairs would be 50 and 800 million."""
    names = ["John Smith"] * (count // 2) + [f"John Smith {n:x}q" for n in range(count // 2)]
    people = table(name=names, city=["London"] * count)
    tracemalloc.start()
    candidates = prepare([people]).candidates
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count // 4 <= len(candidates) <= 61 * count
    assert peak < 10_000 * count


def test_no_candidates_gives_an_empty_result_and_its_reason():
    link(LATIN)
    pl.DataFrame({"name": made_up_names("vwxyz")}).write_csv("other.csv")
    said = run("apply", "rules.json", "left.csv", "other.csv", "--draft", "--out", "found.csv", "--clusters", "all.csv")
    assert "no candidate pairs" in said
    assert (read("found.csv").shape, read("all.csv")["cluster"].n_unique()) == ((0, 3), 80)
    learned = CliRunner().invoke(app, "learn left.csv other.csv --simulate truth.csv --out none.json")
    assert isinstance(learned.exception, KatmatchError) and "no candidate pairs" in learned.output

    pl.DataFrame({"name": [*LATIN, "vwxyz zyxwv", "zzzz vvvv"]}).write_csv("other.csv")
    assert "resemble no other, and so have none: 2." in run(
        "apply", "rules.json", "left.csv", "other.csv", "--draft", "--out", "f.csv"
    )


@pytest.mark.parametrize(
    "letters",
    [
        "张伟王芳李娜刘洋陈静杨磊赵敏黄勇周杰",
        "абвгдежзиклмнопрст",
        "ابتثجحخدذرزسشصضطظ",
        "कखगघचछजझटठडढतथदधन",
        "김이박최정강조윤장임한오서신권",
    ],
)
def test_any_script_works(letters):
    found, truth = link([f"😀 {name}" for name in made_up_names(letters)])
    assert found == truth


def test_a_chain_of_weak_links_does_not_become_one_cluster():
    chain = Pairs.of(np.arange(1999), np.arange(1, 2000))
    clusters = find_clusters(Layout((0, 2000), (True,)), chain, lambda pairs: np.ones(len(pairs)), Constraints())
    assert np.bincount(clusters).max() < 10


def test_the_largest_and_the_weakest_clusters_are_shown_first(workspace, desk):
    outcome = tables.outcome(workspace, desk.version.rule_set)
    master = deliveries.master_list(workspace, desk.version, outcome)
    doubtful, largest = (clusters.listed(workspace, master, outcome, "", order) for order in (False, True))
    assert largest["size"][0] == np.bincount(outcome.clusters).max()
    sound = (doubtful["links"] == doubtful["possible"]) & (doubtful["outside"] == 0)
    assert sound.is_sorted() and doubtful.filter(sound)["weakest"].is_sorted()


def test_two_identical_runs_give_the_same_bytes(tmp_path, monkeypatch):
    """One runs here, and one in a fresh process with another hash seed and one thread."""
    monkeypatch.setenv("PYTHONHASHSEED", "1")
    monkeypatch.setenv("POLARS_MAX_THREADS", "1")
    for name, command in (("a", run), ("b", katmatch)):
        command("learn", *PRODUCTS, "--simulate", TRUTH, "--budget", 30, "--out", f"{name}.json")
        command("apply", f"{name}.json", *PRODUCTS, "--draft", "--out", f"{name}.csv", "--clusters", f"{name}.all")
    for kind in ("json", "csv", "all"):
        assert (tmp_path / f"a.{kind}").read_bytes() == (tmp_path / f"b.{kind}").read_bytes()


def test_a_rule_set_from_a_newer_version_is_refused_untouched(tmp_path):
    """`test_formats.py` shows that files from older versions still work."""
    content = json.dumps(json.loads((ROOT / "tests/fixtures/rules-1.json").read_text()) | {"version": 3})
    (tmp_path / "rules.json").write_text(content)
    with pytest.raises(KatmatchError, match="newer Katmatch"):
        run("apply", "rules.json", *PRODUCTS, "--draft", "--out", "found.csv")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"rules.json": content}


def test_labelling_ends_politely_and_undoes():
    workspace, asked = upload(create_project("Tiny"), PEOPLE.head(4)), []
    while len(pair := answers.pair_to_label(workspace, EXPERT)):
        answers.answer(workspace, EXPERT, pair, "match")
        asked += pair.keys.tolist()
    assert sorted(asked) == workspace.pool.pairs.keys.tolist()
    answers.undo(workspace, EXPERT)
    assert answers.pair_to_label(workspace, EXPERT).keys.tolist() == asked[-1:]


def test_labelling_stays_balanced(workspace):
    assert 0.2 < label_book(workspace).training.match.mean() < 0.8


def test_imported_labels_train_and_win(workspace, tmp_path):
    labels = batches.export_labels(workspace).select("left_id", "right_id", "label")
    labels.filter(label="yes").write_csv("labels.csv")
    with pytest.raises(KatmatchError, match="label some non-matches"):
        run("learn", *PRODUCTS, "--labels", "labels.csv", "--out", "rules.json")

    everything = Pairs.of(np.zeros(700, int), np.arange(600, 1300))
    far = workspace.records.id_frame(everything[workspace.candidates.find(everything) < 0][:1]).row(0)
    denied = min(true_pairs(SAMPLES / "products") - set(labels.drop("label").rows()))
    more = pl.DataFrame([(*far, "yes"), (*denied, "no")], labels.schema, orient="row")
    pl.concat([labels, more]).write_csv("labels.csv")
    run("learn", *PRODUCTS, "--labels", "labels.csv", "--out", "rules.json")
    run("apply", "rules.json", *PRODUCTS, "--draft", "--labels", "labels.csv", "--out", "found.csv")
    found = {(left, right): rule for left, right, rule in read("found.csv").rows()}
    assert found[far] == "label" and denied not in found
    assert read_rule_set(tmp_path / "rules.json").learning.labels == 62


def test_the_app_and_the_command_line_give_one_f1(workspace, tmp_path):
    rule_set, labels = versions.head(workspace.project).rule_set, label_book(workspace).training
    (tmp_path / "rules.json").write_text(to_json(rule_set))
    batches.export_labels(workspace).write_csv("labels.csv")
    run("apply", "rules.json", *PRODUCTS, "--draft", "--pairs", "labels.csv", "--out", "decided.csv")
    said = re.search(r"f1 +(\S+)", run("evaluate", "decided.csv", "labels.csv"))[1]
    assert said == f"{checks.agreement(workspace, rule_set, labels).score.f1:.4f}"

    run("apply", "rules.json", *PRODUCTS, "--draft", "--out", "found.csv")
    in_the_app = tables.outcome(workspace, rule_set, with_labels=False).matches.frame(workspace.records)
    assert read("found.csv").equals(in_the_app)
