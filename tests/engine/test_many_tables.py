"""Three or more tables, from their columns to their clusters."""

from datetime import UTC, datetime
from functools import cache
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import engine
from engine import pipeline
from engine.data.answers import Labelled, describe, whereabouts
from engine.data.labels import Labels
from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.data.table import ReadOptions
from engine.entities.clusters import Constraints, find_clusters
from engine.evaluation.scores import score_clusters, score_pairs
from engine.io.label_files import read_pairs
from engine.learning.active_sampler import simulated_labels
from engine.measures.catalogue import parse_measure
from engine.rules.files import from_json, to_json
from engine.rules.glossary import tables_notes
from engine.schema.column_pairing import pair_columns
from engine.schema.tables import make_table, read_table
from tests.conftest import SAMPLES

FOLDER = SAMPLES / "systems"
FILES = [FOLDER / f"{name}.csv" for name in ("crm", "shop", "billing")]
TRUTH = pl.read_csv(FOLDER / "matches.csv")


@cache
def learned():
    prepared = pipeline.prepare([read_table(path, ReadOptions(no_duplicates=path.stem != "crm")) for path in FILES])
    pool = prepared.pool()
    labels = simulated_labels(pool, read_pairs(FOLDER / "matches.csv", prepared.records), 60)
    return prepared, labels, pipeline.learn(prepared, pool, labels)


def tables(*columns, **options):
    return [
        make_table(f"{name}.csv", pl.DataFrame(own), ReadOptions(**options))
        for name, own in zip("abcd", columns, strict=False)
    ]


def test_differently_named_columns_line_up_and_a_table_may_lack_one():
    found = {one.name: one.columns for one in learned()[0].records.attributes}
    assert found["street"] == (("street",), ("Delivery address",), ("address",))
    assert found["email"] == (("email",), ("E-mail",), ())
    assert found["date_of_birth"] == (("date_of_birth",), (), ("born",))
    assert len(found) == 8


@pytest.mark.parametrize("whole", range(3))
def test_a_whole_name_in_any_table_draws_the_others_parts_together(whole):
    people = pl.read_csv(FILES[0]).select("first_name", "last_name", "city").head(200)
    frames = [people] * 3
    frames[whole] = people.select("city", name=pl.concat_str("first_name", "last_name", separator=" "))
    (name,) = (one for one in pair_columns(tables(*frames)) if one.name == "name")
    assert name.columns == tuple(("name",) if at == whole else ("first_name", "last_name") for at in range(3))


def test_a_column_that_the_first_table_lacks_is_compared_and_a_stranger_is_refused():
    people = pl.read_csv(FILES[0]).head(100)
    frames = people.select("last_name"), people.select("last_name", "email"), people.select(mail="email")
    assert [one.columns for one in pair_columns(tables(*frames))] == [
        (("last_name",), ("last_name",), ()),
        ((), ("email",), ("mail",)),
    ]
    with pytest.raises(engine.KatmatchError, match=r"No column of d\.csv .* or of another table"):
        pair_columns(tables(*frames, {"price": ["1.5", "20"]}))


def test_the_sample_is_resolved_and_only_the_crm_has_duplicates():
    prepared, _, rule_set = learned()
    outcome = pipeline.resolve(rule_set, prepared)
    clusters, matches = outcome.cluster_frame, outcome.matches.frame(prepared.records)
    assert score_clusters(clusters, TRUTH).f1 > 0.95
    assert score_pairs(matches, TRUTH.select(left_id="right_id", right_id="left_id")).f1 > 0.94
    assert clusters["table"].unique(maintain_order=True).to_list() == ["crm", "shop", "billing"]
    assert set(clusters.filter(clusters.select("table", "cluster").is_duplicated())["table"]) == {"crm"}
    assert pipeline.alarms(outcome) == []


def test_rules_that_match_everything_still_keep_a_clean_table_apart():
    prepared, _, rule_set = learned()
    shop = prepared.records.spans[1].start
    twice = Labels(Pairs.of([0, 0], [shop, shop + 1]), np.ones(2, bool))
    clusters = pipeline.resolve(rule_set.with_tree("match"), prepared, twice).cluster_frame
    assert not clusters.filter(pl.col("table") != "crm").select("table", "cluster").is_duplicated().any()


@given(st.lists(st.booleans(), min_size=3, max_size=5), st.integers(0, 999), st.floats(0, 0.9))
def test_no_cluster_holds_two_records_of_a_table_without_duplicates(within, seed, support):
    rng, layout = np.random.default_rng(seed), Layout(tuple(range(0, 4 * len(within) + 1, 4)), tuple(within))
    pairs = Pairs.of(*rng.integers(0, len(layout), (2, 30))).unique()
    pairs = pairs[layout.allows(pairs)]
    cluster = find_clusters(layout, pairs, lambda some: some.keys % 7.0, Constraints(support, together=pairs[::3]))
    assert all(len(set(cluster[span])) == 4 for span, own in zip(layout.spans, within, strict=True) if not own)


def test_tables_that_share_no_column_are_joined_through_another():
    layout, spokes = Layout((0, 1, 2, 3, 4, 5), (False,) * 5), Pairs.of([0] * 4, [1, 2, 3, 4])
    assert set(find_clusters(layout, spokes, lambda some: np.ones(len(some)), Constraints(0.4))) == {0}


def test_a_match_in_a_third_table_is_no_rival():
    names = ["blue steel kettle", "blue steel kettles", "blue steel kettle xl"]
    prepared = pipeline.prepare(
        tables(*({"title": [name, f"lamp {n}"]} for n, name in enumerate(names)), no_duplicates=True)
    )
    pairs = prepared.records.locate(pl.Series(["a:1", "a:1"]), pl.Series(["b:1", "c:1"]), "")
    (leads,) = prepared.scorer.on_pairs([parse_measure("rare_letters.lead_both")], pairs).values()
    assert (leads > 0.3).all()


def test_the_rule_set_keeps_the_names_and_signs_the_marks():
    rule_set = learned()[2]
    assert from_json(to_json(rule_set), "") == rule_set
    assert [(one.name, one.no_duplicates) for one in rule_set.reading] == [
        ("crm", False),
        ("shop", True),
        ("billing", True),
    ]
    assert (
        from_json(to_json(rule_set).replace('"no_duplicates": true', '"no_duplicates": false'), "").digest
        != rule_set.digest
    )
    assert "no duplicates of their own: “shop”, “billing”" in tables_notes(rule_set)[1]
    with pytest.raises(engine.KatmatchError, match="must name three or more"):
        from_json(to_json(rule_set).replace('"name": "shop"', '"name": null'), "")


def test_labels_follow_their_records_when_a_table_is_added_or_removed():
    crm, shop, billing = (read_table(path, ReadOptions(name=path.stem)) for path in FILES)
    three, two, without_shop = (
        pipeline.line_up(some, pair_columns(some)) for some in ([crm, shop, billing], [crm, shop], [crm, billing])
    )

    def traced(then, ids, now):
        (subject,) = describe(then, then.locate(*(pl.Series([one]) for one in ids), ""))
        (found,) = whereabouts(now, [Labelled(*subject, "match", "train", "A", True, datetime.now(UTC))])
        return now.id_frame(Pairs.from_keys([found.key])).row(0) if found.holds else None

    assert traced(two, ("C1576", "S1250"), three) == ("crm:C1576", "shop:S1250")
    assert traced(three, ("crm:C1000", "billing:B1018"), without_shop) == ("C1000", "B1018")
    assert traced(three, ("crm:C1576", "shop:S1250"), without_shop) is None


def test_python_takes_frames_with_names_and_knows_them_by_position_later():
    prepared, labels, rule_set = learned()
    frames = [pl.read_csv(path, infer_schema=False) for path in FILES]
    labeller = engine.Labeller(*frames, names=["crm", "shop", "billing"], no_duplicates_in=["shop", "billing"])
    labeller.record(prepared.records.id_frame(labels.pairs).with_columns(label=labels.match))
    asked = labeller.ask(3)
    assert asked.columns[:4] == ["left_id", "right_id", "left_first_name", "right_first_name"]
    surnames = dict(zip(prepared.records.references, prepared.records.values[1], strict=True))
    assert asked["right_last_name"].to_list() == [surnames[id] for id in asked["right_id"]]
    assert labeller.learn().digest == rule_set.digest
    assert engine.apply(rule_set, *frames).equals(pipeline.resolve(rule_set, prepared).matches.frame(prepared.records))


@pytest.mark.parametrize(
    ("label", "said"),
    [
        (("C1576", "S1250"), "They must be NAME:ID, such as “crm:C"),
        (("shop:S1250", "shop:S1118"), "their table is marked as having no duplicates"),
    ],
)
def test_labels_that_cannot_be_meant_are_refused(label, said):
    with pytest.raises(engine.KatmatchError, match=said):
        engine.run(
            learned()[2], *FILES, labels=pl.DataFrame([(*label, 1)], ["left_id", "right_id", "label"], orient="row")
        )


def test_twenty_tables_give_every_pair_of_a_thing():
    towns = pl.read_csv(FILES[0]).select("email", "street").drop_nulls().unique("email", maintain_order=True).head(12)
    prepared = pipeline.prepare([make_table(f"t{n}.csv", towns, ReadOptions(no_duplicates=True)) for n in range(20)])
    true = pl.DataFrame(
        [(f"t{a}:{n}", f"t{b}:{n}") for a, b in combinations(range(20), 2) for n in range(1, 13)], orient="row"
    )
    assert (prepared.candidates.find(prepared.records.locate(*true, "")) >= 0).all()
