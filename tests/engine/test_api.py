"""Python has what the command line has, guards included."""

import json

import pandas as pd
import polars as pl
import pytest

import engine
from engine.rules import edits
from engine.rules.files import from_json, to_json
from tests.conftest import SAMPLES, true_pairs
from tests.engine.makers import signed
from tests.test_known_faults import run

PATHS = [SAMPLES / "products" / f"{side}.csv" for side in ("left", "right")]
LEFT, RIGHT = (pd.read_csv(path, dtype=str) for path in PATHS)
TRUTH = true_pairs(SAMPLES / "products")


@pytest.fixture(scope="module")
def labeller():
    labeller = engine.Labeller(LEFT, RIGHT)
    for _ in range(12):
        pairs = labeller.ask(5)
        labeller.record(
            pairs.assign(label=[ids in TRUTH for ids in zip(pairs["left_id"], pairs["right_id"], strict=True)])
        )
    return labeller


@pytest.fixture(scope="module")
def rules(labeller):
    return labeller.learn()


def pairs_of(frame):
    return set(zip(frame["left_id"], frame["right_id"], strict=True))


def test_a_notebook_asks_for_pairs_and_gets_good_rules(labeller, rules):
    found = pairs_of(engine.apply(rules, LEFT, RIGHT))
    assert len(labeller.labels) == 60 and 2 * len(found & TRUTH) / (len(found) + len(TRUTH)) > 0.9
    assert not pairs_of(labeller.ask(20)) & pairs_of(labeller.labels)


def test_frames_paths_and_the_command_give_the_same(labeller, rules, tmp_path):
    labeller.labels.to_csv(tmp_path / "labels.csv", index=False)
    run("learn", *PATHS, "--labels", tmp_path / "labels.csv", "--out", tmp_path / "rules.json")
    assert engine.load(tmp_path / "rules.json").rules == rules.rules
    assert engine.learn(*PATHS, labels=tmp_path / "labels.csv").rules == rules.rules
    run("apply", tmp_path / "rules.json", *PATHS, "--draft", "--out", tmp_path / "found.csv")
    written = pl.read_csv(tmp_path / "found.csv", infer_schema=False)
    assert engine.apply(rules, *map(pl.read_csv, PATHS)).equals(written)
    assert pl.from_pandas(engine.apply(rules, *map(str, PATHS))).equals(written)


def test_partner_limits_labels_review_and_listed_pairs(labeller, rules):
    limited = engine.apply(labeller.learn(linkage="one_to_one"), LEFT, RIGHT)
    assert limited["left_id"].is_unique and limited["right_id"].is_unique
    first = engine.apply(rules, LEFT, RIGHT).head(1)
    assert not pairs_of(first) & pairs_of(engine.apply(rules, LEFT, RIGHT, labels=first.assign(label=0)))
    assert engine.decide(rules, LEFT, RIGHT, pairs=first)["match"].tolist() == [1]
    with pytest.warns(engine.KatmatchWarning, match="to review"):
        assert set(engine.run(edits.set_verdict(rules, "1", "review"), LEFT, RIGHT).review["rule"]) == {"1"}


def test_an_edited_approved_file_is_refused(rules):
    document = json.loads(to_json(signed(rules)))
    assert len(engine.apply(from_json(json.dumps(document), ""), LEFT, RIGHT))
    edited = from_json(json.dumps(document | {"linkage": "one_to_one"}), "")
    with pytest.raises(engine.KatmatchError, match="edited since its approval"):
        engine.apply(edited, LEFT, RIGHT)
    assert len(engine.apply(edited, LEFT, RIGHT, draft=True))


def test_an_emptied_column_warns_and_stops_a_strict_run(rules):
    with pytest.warns(engine.KatmatchWarning, match="no values in “name”"):
        engine.apply(rules, LEFT.assign(name=None), RIGHT)
    with pytest.raises(engine.KatmatchError, match="has shifted"):
        engine.cluster(rules, LEFT.assign(name=None), RIGHT, strict=True)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda labels: labels.assign(label=1 - labels["label"]), "inverted"),
        (lambda labels: labels.rename(columns={"left_id": "right_id", "right_id": "left_id"}), "are swapped"),
        (lambda labels: labels.assign(left_id=labels["left_id"] - 1, right_id=labels["right_id"] - 1), "frame's index"),
        (lambda labels: labels.assign(right_id=labels["right_id"] * 7 % 599 + 1), "those of these tables"),
    ],
)
def test_labels_that_make_no_sense_are_refused_with_their_cause(labeller, spoil, cause):
    rows = {id: row for frame in (LEFT, RIGHT) for row, id in enumerate(frame["id"], 1)}
    labels = labeller.labels.replace(rows).astype(int).query("1 < left_id and 1 < right_id <= 600")
    tables = LEFT.drop(columns="id"), RIGHT.drop(columns="id")
    assert engine.learn(*tables, labels=labels).measures
    with pytest.raises(engine.KatmatchError, match=f"no more alike.*{cause}"):
        engine.learn(*tables, labels=spoil(labels))
