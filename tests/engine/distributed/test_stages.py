"""The stages in parts, on a real cluster, against the run on whole tables."""

import numpy as np
import polars as pl
import pytest

from benchmarks.synthetic import generate
from engine import pipeline
from engine.blocking.keys import key_pairs
from engine.blocking.parts import Tokeniser
from engine.data.labels import Labels
from engine.data.log import Log
from engine.data.search_settings import Part
from engine.data.table import ReadOptions
from engine.distributed.run import on_cluster
from engine.errors import KatmatchError
from engine.io import limits
from engine.measures.catalogue import Measure, parse_measure, weighted
from engine.measures.metrics import METRICS
from engine.measures.offer import pool_measures
from engine.measures.scorer import compare
from engine.rules.document import Rule, RuleSet, of_tree
from engine.rules.tree import Node, Question
from engine.schema.tables import make_table, read_table


def tables_of(kind, rows, count=2):
    """With copies of some records."""
    data = generate(kind, rows, one_table=count == 1)
    frames = [data.left] if count == 1 else [data.left, *data.right.iter_slices(len(data.right) // (count - 1) + 1)]
    doubled = [pl.concat([frame, frame.head(40).with_columns(pl.col("id") + "x")]) for frame in frames]
    return [make_table(f"t{place}", frame, ReadOptions(name=f"t{place}")) for place, frame in enumerate(doubled)]


def expert(id, verdict, *conditions):
    return Rule.of(id, "expert", verdict, [(Question(parse_measure(name), at), yes) for name, at, yes in conditions])


def rules_for(prepared, experts=(), linkage="many_to_many"):
    records = prepared.records
    lead = Node(Question(parse_measure("rare_letters.lead_both"), -0.1), "match", "review")
    return RuleSet(
        task=("deduplicate", "link", "combine")[len(records.tables) - 1],
        **of_tree(Node(Question(parse_measure("rare_letters"), 0.55), lead, "no_match"), experts),
        attributes=records.attributes,
        reading=records.reading,
        candidates=prepared.settings,
        linkage=linkage,
    )


def results(rule_set, tables):
    prepared, said = pipeline.prepare_for(rule_set, tables), []
    some = prepared.candidates[::50]
    outcome = pipeline.apply(
        rule_set, prepared, Labels(some, np.arange(len(some)) % 3 == 0), Log(said.append, said.append)
    )
    frames = outcome.matches.frame(outcome.records), outcome.review.frame(outcome.records), outcome.cluster_frame
    return {
        "candidates": outcome.decisions.pairs.keys.tolist(),
        "rules": outcome.decisions.rule.tolist(),
        "audit": outcome.audit,
        "said": said,
        **{name: frame.rows() for name, frame in zip(("matches", "review", "clusters"), frames, strict=True)},
    }


@pytest.fixture
def in_parts(cluster, tmp_path):
    return lambda part_rows: on_cluster(cluster.scheduler_address, part_rows, tmp_path)


def assert_same_as_local(in_parts, rule_set, tables, part_rows=500):
    local = results(rule_set, tables)
    with in_parts(part_rows):
        assert results(rule_set, tables) == local
    return local


PEOPLE = (
    expert("E1", "no_match", ("level:date_of_birth", 1, False), ("level:first_name", 1, False)),
    expert("E2", "match", ("level:email", 3, True)),
)


@pytest.mark.parametrize(
    ("kind", "count", "experts", "linkage"),
    [
        ("people", 1, PEOPLE, "many_to_many"),
        ("people", 2, PEOPLE, "one_to_one"),
        ("people", 3, PEOPLE, "many_to_many"),
        ("products", 1, (), "many_to_many"),
        ("products", 2, (), "many_to_one"),
    ],
)
def test_every_result_equals_the_local_one(in_parts, kind, count, experts, linkage):
    tables = tables_of(kind, 1200, count)
    local = assert_same_as_local(in_parts, rules_for(pipeline.prepare(tables), experts, linkage), tables)
    assert {"1", "label", *["E2"] * bool(experts)} <= {rule for _, _, rule in local["matches"]} and local["review"]


@pytest.mark.parametrize("kind", ["people", "products"])
def test_every_measure_has_the_local_values(in_parts, kind):
    prepared = pipeline.prepare(tables_of(kind, 500))
    records, pairs = prepared.records, prepared.candidates[::10]
    plain = [one for one in METRICS.values() if not one.needs_hif and one.name not in ("points", "weighted_agreement")]
    measures = [Measure(metric, records.attributes[0].name) for metric in plain]
    measures += [one.base for one in pool_measures(records)] + [weighted({one.name: 2 for one in records.attributes})]
    local = compare(records, measures, pairs)
    with in_parts(len(pairs) + 2):
        for measure, values in zip(measures, local, strict=True):  # One by one, since each is sent only what it reads.
            assert np.array_equal(compare(records, [measure], pairs)[0], values, equal_nan=True), measure.name


def test_a_table_of_copies_and_gaps(in_parts):
    frame = pl.DataFrame({"name": ["acme widget"] * 590 + [None, "李伟"] * 5, "town": ["Oslo"] * 599 + [None]})
    tables = [make_table("copies", frame)]
    local = assert_same_as_local(in_parts, rules_for(pipeline.prepare(tables)), tables, 100)
    assert any("590 records are identical" in line for line in local["said"])


def test_tables_with_nothing_in_common(in_parts):
    tables = [make_table(name, pl.DataFrame({"name": list(name.split())})) for name in ("aaa bbb", "xxx yyy")]
    assert not assert_same_as_local(in_parts, rules_for(pipeline.prepare(tables)), tables)["matches"]


def test_an_absurd_always_rule_is_refused_in_the_same_words(in_parts):
    frame = pl.DataFrame({"town": ["Oslo"] * 2500 + ["Bergen"] * 99, "name": [f"n{n * 7919}" for n in range(2599)]})
    tables = [make_table("towns", frame)]
    rule_set = rules_for(pipeline.prepare(tables), (expert("E1", "match", ("level:town", 3, True)),))
    with pytest.raises(KatmatchError, match="would join") as local:
        results(rule_set, tables)
    with pytest.raises(KatmatchError) as spread, in_parts(1000):
        results(rule_set, tables)
    assert str(spread.value) == str(local.value)


def test_a_block_that_is_too_large_is_split_as_on_one_machine(in_parts):
    records = pipeline.prepare(tables_of("people", 3000, 1)).records
    arguments = Tokeniser(records.columns), (Part("phone", "head", 0),), records.layout, records.columns["street"]
    local = key_pairs(*arguments).unique()
    with in_parts(200):
        assert np.array_equal(key_pairs(*arguments).unique().keys, local.keys)
    assert 1000 < len(local) < 20 * len(records)


def test_the_workers_do_the_measuring_but_for_hif(in_parts, cluster):
    prepared = pipeline.prepare(tables_of("people", 500))
    vectors = np.random.default_rng(0).random((len(prepared.records), len(prepared.records.attributes), 4))
    records, pairs = prepared.records.with_embedder(vectors.__getitem__), prepared.candidates[:800]
    for name, tasks in (("rare_letters:street", 8), ("level:street", 1), ("hif_cosine:street", 0)):
        local, before = compare(records, [parse_measure(name)], pairs), cluster.scheduler.n_tasks
        with in_parts(200):
            assert np.array_equal(compare(records, [parse_measure(name)], pairs), local, equal_nan=True)
        assert cluster.scheduler.n_tasks - before == tasks


def test_a_parquet_table_may_pass_the_limits_of_one_machine(in_parts, tmp_path, monkeypatch):
    (folder := tmp_path / "table").mkdir()
    pl.DataFrame({"id": range(1500), "price": 2}).write_parquet(folder / "0.parquet")
    pl.DataFrame({"id": range(1500, 2100), "price": 2.5, "town": "Oslo"}).write_parquet(folder / "1.parquet")
    local = read_table(folder)
    monkeypatch.setattr(limits, "ROWS", 1000)
    monkeypatch.setattr(limits, "FILE_BYTES", 4000)
    with in_parts(100):
        table = read_table(folder)
    assert table.cells.equals(local.cells) and table.values.equals(local.values) and table.options == local.options
