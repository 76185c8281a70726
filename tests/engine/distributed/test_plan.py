"""The steps on parts, run in this process, against the run on whole tables."""

import numpy as np
import polars as pl
import pytest

from benchmarks.synthetic import generate
from engine.blocking import word_search
from engine.blocking.candidates import lonely
from engine.cleaning.records import line_up
from engine.data.table import ReadOptions
from engine.distributed.plan import apply_in_parts
from engine.entities.outcome import Outcome
from engine.errors import KatmatchError
from engine.measures.catalogue import weighted
from engine.measures.offer import pool_measures, table_one_measures
from engine.pipeline import prepare_for
from engine.rules.document import Rule, RuleSet, tree_rules
from engine.rules.evaluator import decide
from engine.rules.tree import Node, Question
from engine.schema.column_pairing import pair_columns
from engine.schema.tables import read_table


def written(folder, *frames):
    """Each table as a folder of three files."""
    paths = [folder / side for side, frame in zip(("left", "right"), frames, strict=False) if frame is not None]
    for path, frame in zip(paths, frames, strict=False):
        path.mkdir()
        for number, piece in enumerate(frame.iter_slices(len(frame) // 3 + 1)):
            piece.write_parquet(path / f"{number}.parquet")
    return paths


def whole_tables(paths):
    return [read_table(path) for path in paths]


def rules_naming_every_measure(paths, linkage="many_to_many"):
    tables = whole_tables(paths)
    records = line_up(tables, pair_columns(tables))
    measures = list(dict.fromkeys(pool_measures(records) + table_one_measures(records)))
    never = [[(Question(m, -1e9 if m.metric.distance else 1e9), True)] for m in measures]
    likeness = next(m for m in measures if m.name == "rare_letters")
    lead = next(m for m in measures if m.name == "rare_letters.lead_both")
    agreeing = weighted({one.name: 1 + place % 3 for place, one in enumerate(records.attributes)}, "both")
    unlike = Node(Question(agreeing, 0.1), "review", "no_match")
    tree = Node(Question(likeness, 0.45), Node(Question(lead, -0.2), "match", "review"), unlike)
    return RuleSet(
        task="link" if records.linking else "deduplicate",
        rules=(*(Rule.of(f"E{n}", "expert", "match", steps) for n, steps in enumerate(never)), *tree_rules(tree)),
        attributes=records.attributes,
        candidates=word_search.settings_for(records),
        linkage=linkage,
    )


def in_parts(rule_set, paths, part_rows):
    shelf = paths[0].with_name("shelf")
    shelf.mkdir()
    tables = [(path.name, path, ReadOptions()) for path in paths]
    return apply_in_parts(rule_set, tables, shelf, lambda task, ns: [task(n) for n in ns], print, part_rows, True)


def assert_same_as_local(rule_set, paths, part_rows):
    scorer = prepare_for(rule_set, whole_tables(paths)).scorer
    local, results = Outcome(decide(rule_set, scorer), scorer), in_parts(rule_set, paths, part_rows)
    assert pl.concat(results.matches()).equals(local.matches.frame(scorer.records))
    assert pl.concat(results.review()).equals(local.review.frame(scorer.records))
    assert results.clusters().equals(local.cluster_frame)
    assert (results.counts, results.lonely) == (
        list(local.decisions.counts.values()),
        len(lonely(scorer.candidates, len(scorer.records))),
    )
    return scorer, results


@pytest.mark.parametrize(
    ("kind", "one_table", "linkage", "small"),
    [
        ("people", True, "many_to_many", 0),
        ("products", False, "one_to_one", 0),
        ("people", False, "many_to_many", 9999),
    ],
)
def test_candidates_measures_and_results_equal_the_local_ones(tmp_path, monkeypatch, kind, one_table, linkage, small):
    monkeypatch.setattr(candidates, "SMALL", small)
    data = generate(kind, 1200, one_table=one_table)
    paths = written(tmp_path, data.left, data.right)
    rule_set = rules_naming_every_measure(paths, linkage)
    scorer, results = assert_same_as_local(rule_set, paths, 400)
    measured = results.job.shelf.get("measured", results.job.batches)
    assert len(results.job.parts) >= 3 and np.array_equal(measured["key"], scorer.candidates.keys)
    for name, values in scorer.on_candidates([measure.base for measure in rule_set.measures]).items():
        assert np.array_equal(measured[name], values, equal_nan=True), name


def test_a_table_of_copies_without_ids_is_cut_evenly(tmp_path):
    frame = pl.DataFrame({"name": ["acme widget"] * 390 + [None, "李伟"] * 5, "town": ["Oslo"] * 399 + [None]})
    paths = written(tmp_path, frame)
    _, results = assert_same_as_local(rules_naming_every_measure(paths), paths, 200)
    assert np.diff(results.job.bounds).tolist() == [200, 200]


def test_no_candidates_give_an_empty_result(tmp_path):
    paths = written(tmp_path, pl.DataFrame({"name": ["aaa", "bbb"]}), pl.DataFrame({"name": ["xxx", "yyy"]}))
    _, results = assert_same_as_local(rules_naming_every_measure(paths), paths, 100)
    assert results.lonely == 4


def test_an_id_repeated_in_another_file_is_named(tmp_path):
    paths = written(tmp_path, people := generate("people", 600, one_table=True).left)
    rule_set = rules_naming_every_measure(paths)
    people.head(1).write_parquet(paths[0] / "late.parquet")
    with pytest.raises(KatmatchError, match=f"repeats the ids “{people['id'][0]}”"):
        in_parts(rule_set, paths, 200)


def test_parts_that_would_read_a_column_differently_are_refused(tmp_path):
    ids = pl.Series("id", [f"r{n}" for n in range(9000)])
    priced = (ids.hash() % 2 == 0).to_numpy()  # Which decides the hand that cleans it.
    frame = pl.DataFrame({"id": ids, "note": np.where(priced, "$5.50", "ask us"), "name": ids.str.reverse() + " x"})
    paths = written(tmp_path, frame)
    with pytest.raises(KatmatchError, match="different ways to read “note”"):
        in_parts(rules_naming_every_measure(paths), paths, 4500)
