"""The stages in parts, on a real cluster, against the run on whole tables."""

import numpy as np
import polars as pl
import pytest

from benchmarks.synthetic import generate
from engine import pipeline
from engine.data.labels import Labels
from engine.data.log import Log
from engine.distributed.run import on_cluster
from engine.errors import KatmatchError
from engine.measures.catalogue import Measure, parse_measure, weighted
from engine.measures.metrics import METRICS
from engine.measures.offer import pool_measures
from engine.measures.scorer import compare
from engine.rules.document import Rule, RuleSet, of_tree
from engine.rules.tree import Node, Question
from engine.schema.tables import make_table


def tables_of(kind, rows, one_table=False):
    """With copies of some records."""
    data = generate(kind, rows, one_table=one_table)
    frames = [frame for frame in (data.left, data.right) if frame is not None]
    doubled = [pl.concat([frame, frame.head(40).with_columns(pl.col("id") + "x")]) for frame in frames]
    return [make_table(f"table {place}", frame) for place, frame in enumerate(doubled)]


def expert(id, verdict, *conditions):
    return Rule.of(id, "expert", verdict, [(Question(parse_measure(name), at), yes) for name, at, yes in conditions])


def rules_for(prepared, experts=(), linkage="many_to_many"):
    records = prepared.records
    lead = Node(Question(parse_measure("rare_letters.lead_both"), -0.1), "match", "review")
    return RuleSet(
        task="link" if records.linking else "deduplicate",
        **of_tree(Node(Question(parse_measure("rare_letters"), 0.55), lead, "no_match"), experts),
        attributes=records.attributes,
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


def assert_same_as_local(cluster, rule_set, tables, part_rows=500):
    local = results(rule_set, tables)
    with on_cluster(rule_set, cluster.scheduler_address, part_rows):
        assert results(rule_set, tables) == local
    return local


PEOPLE = (
    expert("E1", "no_match", ("level:date_of_birth", 1, False), ("level:first_name", 1, False)),
    expert("E2", "match", ("level:email", 3, True)),
)


@pytest.mark.parametrize(
    ("kind", "one_table", "experts", "linkage"),
    [
        ("people", True, PEOPLE, "many_to_many"),
        ("people", False, PEOPLE, "one_to_one"),
        ("products", True, (), "many_to_many"),
        ("products", False, (), "many_to_one"),
    ],
)
def test_every_result_equals_the_local_one(cluster, kind, one_table, experts, linkage):
    tables = tables_of(kind, 1200, one_table)
    local = assert_same_as_local(cluster, rules_for(pipeline.prepare(tables), experts, linkage), tables)
    assert {"1", "label", *["E2"] * bool(experts)} <= {rule for _, _, rule in local["matches"]} and local["review"]


@pytest.mark.parametrize("kind", ["people", "products"])
def test_every_measure_has_the_local_values(cluster, kind):
    prepared = pipeline.prepare(tables_of(kind, 500))
    records, pairs = prepared.records, prepared.candidates[::5]
    plain = [one for one in METRICS.values() if not one.needs_hif and one.name not in ("points", "weighted_agreement")]
    measures = [Measure(metric, one.name) for metric in plain for one in records.attributes[:3:2]]
    measures += [one.base for one in pool_measures(records)] + [weighted({one.name: 2 for one in records.attributes})]
    local = compare(records, measures, pairs)
    with on_cluster(rules_for(prepared), cluster.scheduler_address, len(pairs) + 2):
        for measure, values in zip(measures, local, strict=True):  # One by one, since each is sent only what it reads.
            assert np.array_equal(compare(records, [measure], pairs)[0], values, equal_nan=True), measure.name


def test_a_table_of_copies_and_gaps(cluster):
    frame = pl.DataFrame({"name": ["acme widget"] * 590 + [None, "李伟"] * 5, "town": ["Oslo"] * 599 + [None]})
    tables = [make_table("copies", frame)]
    local = assert_same_as_local(cluster, rules_for(pipeline.prepare(tables)), tables, 100)
    assert any("590 records are identical" in line for line in local["said"])


def test_tables_with_nothing_in_common(cluster):
    tables = [make_table(name, pl.DataFrame({"name": list(name.split())})) for name in ("aaa bbb", "xxx yyy")]
    assert not assert_same_as_local(cluster, rules_for(pipeline.prepare(tables)), tables)["matches"]


def test_an_absurd_always_rule_is_refused_in_the_same_words(cluster):
    frame = pl.DataFrame({"town": ["Oslo"] * 2500 + ["Bergen"] * 99, "name": [f"n{n * 7919}" for n in range(2599)]})
    tables = [make_table("towns", frame)]
    rule_set = rules_for(pipeline.prepare(tables), (expert("E1", "match", ("level:town", 3, True)),))
    with pytest.raises(KatmatchError, match="would join") as local:
        results(rule_set, tables)
    with pytest.raises(KatmatchError) as spread, on_cluster(rule_set, cluster.scheduler_address, 1000):
        results(rule_set, tables)
    assert str(spread.value) == str(local.value)
