"""The command line, through its own entry point."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from benchmarks.synthetic import generate
from engine.entities.master_list import MasterList
from engine.rules.files import to_json
from tests.conftest import DATA, ROOT, SAMPLES, katmatch
from ui.cli import main
from ui.workflow.rules.approvals import approve_set

LEFT, RIGHT, TRUTH = (SAMPLES / "products" / f"{name}.csv" for name in ("left", "right", "matches"))


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["katmatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return printed.err if status else printed.out + printed.err

    return run


@pytest.fixture
def approved(desk, workspace, tmp_path):
    approve_set(desk, workspace, "")
    (path := tmp_path / "approved.json").write_text(to_json(desk.version.rule_set), encoding="utf-8")
    return path


def read(path):
    return pl.read_csv(path, infer_schema=False)


def f1(printed):
    return float(printed.split()[-1])


def test_linking_from_files_to_a_score(run, tmp_path):
    run("learn", LEFT, RIGHT, "--simulate", TRUTH, "--budget", 60, "--out", "rules.json")
    assert json.loads((tmp_path / "rules.json").read_bytes())["status"] == "draft"
    assert "Rule 1: Match if" in run("rules", "rules.json")
    assert "is a draft" in run("apply", "rules.json", LEFT, RIGHT, "--out", "m.csv", status=2)
    run("apply", "rules.json", LEFT, RIGHT, "--out", "m.csv", "--draft", "--clusters", "c.csv")
    assert read("m.csv").columns == ["left_id", "right_id", "rule"]
    assert read("c.csv").shape == (1300, 3) and read("c.csv").columns == ["table", "id", "cluster"]
    assert f1(run("evaluate", "m.csv", TRUTH)) > 0.85


def test_deduplicating_from_files_to_a_score(run):
    people, truth = SAMPLES / "people" / "left.csv", SAMPLES / "people" / "matches.csv"
    run("learn", people, "--simulate", truth, "--budget", 60, "--out", "rules.json")
    run("apply", "rules.json", people, "--out", "m.parquet", "--draft", "--clusters", "c.csv")
    assert f1(run("evaluate", "m.parquet", truth)) > 0.9 and f1(run("evaluate", "c.csv", truth)) > 0.9


def test_labelled_and_listed_pairs_need_not_be_candidates(run, tmp_path):
    true = read(TRUTH).head(30)
    labels = pl.concat(
        [true.with_columns(label=pl.lit("Yes")), true.with_columns(pl.col("right_id").reverse(), label=pl.lit("0"))]
    )
    labels.with_columns(note=pl.lit("ignored")).write_csv("labels.csv")
    assert "60 labels" in run("learn", LEFT, RIGHT, "--labels", "labels.csv", "--method", "id3", "--out", "rules.json")
    run("apply", "rules.json", LEFT, RIGHT, "--draft", "--pairs", "labels.csv", "--out", "m.csv")
    assert read("m.csv").drop("rule").rows() == [
        (a, b, "1" if label == "Yes" else "0") for a, b, label in labels.rows()
    ]


def test_approved_rules_run_until_they_are_edited(run, approved):
    assert "shifted" not in run("apply", approved, LEFT, RIGHT, "--out", "m.csv")
    assert run("rules", approved).startswith("Approved by Expert")
    document = json.loads(approved.read_bytes())
    document["rules"].insert(0, document["rules"][0] | {"id": "E1", "source": "expert", "verdict": "review"})
    approved.write_text(json.dumps(document))
    assert "edited since its approval" in run("apply", approved, LEFT, RIGHT, "--out", "m.csv", status=2)
    assert "to review" in run("apply", approved, LEFT, RIGHT, "--out", "m.csv", "--draft", "--review", "r.csv")
    assert set(read("r.csv")["rule"]) == {"E1"}


def test_apply_says_when_a_whole_table_has_lost_its_matches(run, approved):
    generate("products", 1300, seed=5).right.write_csv("strangers.csv")
    assert "has shifted" in run("apply", approved, LEFT, "strangers.csv", "--out", "m.csv")


def test_strict_stops_before_writing_when_a_compared_column_is_empty(run, approved, tmp_path):
    assert "right.csv has 700 records" in run("apply", approved, LEFT, RIGHT, "--out", "m.csv", "--strict")
    before = (tmp_path / "m.csv").read_bytes()
    read(RIGHT).with_columns(title=None).write_csv("blank.csv")
    said = run("apply", approved, LEFT, "blank.csv", "--out", "m.csv", "--strict", status=2)
    assert "blank.csv has shifted: it has no values in" in said and (tmp_path / "m.csv").read_bytes() == before


def test_an_export_without_its_ids_is_not_numbered_unasked(run, approved):
    read(RIGHT).drop("id").write_csv("bare.csv")
    said = run("apply", approved, LEFT, "bare.csv", "--out", "m.csv", status=2)
    assert "bare.csv has no column “id”" in said and "--number-rows" in said
    run("apply", approved, LEFT, "bare.csv", "--out", "m.csv", "--number-rows")
    assert read("m.csv")["right_id"].cast(int).max() <= 700


def test_true_matches_may_cover_more_records_than_the_tables(run):
    read(RIGHT).head(400).write_csv("part.csv")
    assert "30 labels" in run("learn", LEFT, "part.csv", "--simulate", TRUTH, "--budget", 30, "--out", "rules.json")


def test_a_kind_can_be_chosen(run):
    learn = "learn", LEFT, RIGHT, "--simulate", TRUTH, "--budget", 30, "--out", "rules.json"
    assert "“brand” as organisation" in run(*learn, "--kind", "Brand=organisation")
    assert "no kind called “firm”" in run(*learn, "--kind", "brand=firm", status=2)
    assert "“colour”, which is not compared" in run(*learn, "--kind", "colour=text", status=2)


def test_inspect(run):
    assert "600 records" in run("inspect", LEFT)
    assert ",90.99," in run("inspect", RIGHT, "--values").splitlines()[1]


LEARN = ["learn", LEFT, RIGHT, "--out", "out", "--labels", "bad.csv"]


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"", ["inspect", "bad.csv"], "bad.csv is empty"),
        (b"", ["inspect", "absent.csv"], "Could not read absent.csv"),
        (b"PK\x03\x04 not a workbook", ["inspect", "bad.csv"], "bad.csv"),
        (b"id,name\n7,a\n7,b\n", ["inspect", "bad.csv"], "--number-rows"),
        (b"left_id,right_id,label\nA11228,nobody,1\n", LEARN, "unknown id(s) in right_id: “nobody”"),
        (b"left_id,right_id,label\nA11228,B11139,1\n", LEARN, "label some non-matches too"),
        (b"left_id,right_id,label\nA11228,B11139,perhaps\n", LEARN, "“perhaps”"),
        (b"left_id,right_id,label\nA11228,B11139,1\nA11228,B11139,0\n", LEARN, "both as a match and as no match"),
        (b"a,b\n1,2\n", LEARN, "no column “left_id”"),
        (b"", LEARN[:-2], "either --labels FILE or --simulate"),
        (b"{", ["rules", "bad.csv"], "not valid JSON"),
        (b"id,colour\n1,red\n", ["apply", "approved.json", LEFT, "bad.csv", "--out", "out"], "no column “title”"),
        (b"", ["apply", "approved.json", LEFT, "--out", "out"], "Give the right table too"),
        (b"kept", ["apply", "approved.json", LEFT, "bad.csv", "--out", "bad.csv"], "would replace"),
        (b"", ["apply", "approved.json", LEFT, RIGHT, "--out", "-"], "/dev/stdout"),
        (b"", ["apply", "approved.json", LEFT, RIGHT, "--out", "m.csv.gz"], "does not write .gz"),
        (b"", ["apply", "approved.json", LEFT, RIGHT, "--out", "out", "--clusters", "home"], "it is a folder"),
        (b"", ["apply", "approved.json", LEFT, ".", "--out", "out"], "which this command reads"),
        (b"", ["learn", LEFT, RIGHT, "--simulate", TRUTH, "--out", "approved.json"], "holds approved rules"),
        (b'id,name\n1,Ann\n2,"Bo', ["apply", "approved.json", LEFT, "bad.csv", "--out", "out"], "seems cut off"),
        (b"\x1f\x8b\x08", ["inspect", "bad.csv"], "compressed with gzip"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(run, approved, tmp_path, content, arguments, message):
    (tmp_path / "bad.csv").write_bytes(content)
    error = run(*arguments, status=2).splitlines()[-1]
    assert error.startswith("Error: ") and message in error
    assert (tmp_path / "bad.csv").read_bytes() == content and not (tmp_path / "out").exists()


def test_labels_of_an_erased_record_are_skipped_and_counted(run, approved):
    gone, kept, _ = read(TRUTH).head(3).rows()
    read(TRUTH).head(3).with_columns(label=0).write_csv("labels.csv")
    read(LEFT).filter(pl.first() != gone[0]).write_csv("left.csv")
    said = run("apply", approved, "left.csv", RIGHT, "--labels", "labels.csv", "--out", "m.csv")
    assert f"Skipped 1 of 3 labels, whose records are not in the tables: “{gone[0]}”" in said
    assert kept not in read("m.csv").drop("rule").rows()


def test_labels_by_row_number_are_refused_once_a_row_is_gone(run, approved):
    pl.DataFrame({"left_id": [1, 2, 601], "right_id": 1, "label": 0}).write_csv("labels.csv")
    arguments = ["--number-rows", "--labels", "labels.csv", "--out", "m.csv"]
    assert "unknown id(s) in left_id: “601”" in run("apply", approved, LEFT, RIGHT, *arguments, status=2)


def test_ctrl_c_leaves_all_of_yesterdays_files(run, approved, tmp_path, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MasterList, "cluster_frame", property(interrupted))
    (tmp_path / "m.csv").write_text("old")
    before = set(tmp_path.iterdir())
    run("apply", approved, LEFT, RIGHT, "--out", "m.csv", "--clusters", "c.csv", status=130)
    assert (tmp_path / "m.csv").read_text() == "old" and set(tmp_path.iterdir()) == before


def test_running_out_of_memory_gives_a_message(run, monkeypatch):
    monkeypatch.setattr("engine.schema.tables.read_sheet", lambda *_: np.empty(2**60, np.uint8))
    assert run("inspect", LEFT, status=2).startswith("Error: The machine ran out of memory.")


def test_polars_and_numpy_load_only_after_the_command_has_set_them_up():
    code = "import sys, ui.cli; print({'polars', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "set()\n"


def test_a_mistake_has_no_traceback_in_a_real_process():
    done = katmatch("rules", "absent.json")
    assert (done.returncode, done.stdout) == (2, "") and len(done.stderr.splitlines()) == 1


@pytest.mark.skipif(not (DATA / "dblp-acm").exists(), reason="needs the public benchmark sets")
def test_a_public_set(run):
    left, right, truth = (DATA / "dblp-acm" / f"{name}.csv" for name in ("left", "right", "matches"))
    run("learn", left, right, "--simulate", truth, "--budget", 100, "--out", "rules.json")
    run("apply", "rules.json", left, right, "--out", "m.csv", "--draft")
    assert f1(run("evaluate", "m.csv", truth)) > 0.98
