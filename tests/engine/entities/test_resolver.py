"""Always rules are complete, never rules bind clusters, and copies share a fate."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.pairs import Pairs
from engine.data.search_settings import CandidateSettings
from engine.errors import KatmatchError
from engine.measures.catalogue import parse_measure
from engine.pipeline import prepare, prepare_for, resolve
from engine.rules.edits import add_rule
from engine.rules.evaluator import decide
from engine.rules.tree import Node, Question
from engine.schema.tables import make_table
from tests.engine.makers import attribute, id_pairs, level, prepared, rules_for, sample, table

CONDITIONS = [
    level("code", 3),
    level("code", 2),
    level("town", 3),
    level("town", 1, missing=True),
    (Question(parse_measure("relative_difference:amount"), 0.05), True),
    (Question(parse_measure("days_apart:day"), 3), True),
]


@settings(max_examples=12)
@given(
    st.integers(0, 10**6),
    st.lists(st.sampled_from(CONDITIONS[:3] + CONDITIONS[4:]), min_size=1, max_size=2, unique=True),
)
def test_an_always_rule_equals_a_brute_force_join(seed, steps):
    rng, count = np.random.default_rng(seed), 250
    cells = table(
        code=[f"K{n:03}77; X{m}" if m < 20 else f"k-{n:03}77" for n, m in rng.integers(0, 120, (count, 2))],
        town=[[*"ABCDEFG", None][n] for n in rng.integers(0, 8, count)],
        amount=rng.uniform(-50, 900, count).round(2).astype(str),
        day=(np.datetime64("2026-01-01") + rng.integers(0, 200, count)).astype(str),
    )
    kinds = [attribute("code", "word", kind="identifier"), attribute("town", "word", kind="category")]
    attributes = [*kinds, attribute("amount", "number"), attribute("day", "date")]
    ready = prepare([cells], attributes, CandidateSettings(pair_budget=0, least_budget=0))
    rule_set = add_rule(rules_for(ready), "match", [*steps, CONDITIONS[3]])
    everything = Pairs.of(*zip(*combinations(range(count), 2), strict=True))
    wanted = decide(rule_set, ready.scorer, everything).matches
    assert len(wanted) and np.array_equal(resolve(rule_set, ready).matches.pairs.unique().keys, wanted.keys)


def test_an_absurd_always_rule_is_refused_with_its_values():
    ready = prepare([table(name=[f"n{n}x" for n in range(3000)], town=["Leeds"] * 2500 + ["York"] * 500)])
    with pytest.raises(KatmatchError, match="would join 3,248,500 pairs, most of them on “Leeds”, “York”"):
        resolve(add_rule(rules_for(ready), "match", [level("town", 3)]), ready)


def test_a_never_rule_binds_a_cluster_through_a_third_record():
    ready = prepare([table(name=["Otto Vale"] * 3 + ["Ida Moss"], suffix=["Sr", None, "Jr", None])])
    same = rules_for(ready, Node(level("name", 3)[0], "match", "no_match"))
    never = add_rule(same, "no_match", [level("suffix", 1, False, missing=True)])
    together, apart = (resolve(one, ready).cluster_frame["cluster"] for one in (same, never))
    assert together[0] == together[2] and apart[0] != apart[2] and apart[1] in (apart[0], apart[2])


@settings(max_examples=3)
@given(st.integers(0, 10**6), st.booleans())
def test_a_copy_of_a_record_gets_the_records_matches(seed, on_the_left):
    rule_set, ready, side = sample("products")[3], prepared("products"), int(not on_the_left)
    before = id_pairs(ready.records, resolve(rule_set, ready).matches.pairs)
    tables = list(ready.records.tables)
    copies = tables[side].cells.sample(40, seed=seed)
    tables[side] = make_table("more.csv", pl.concat([tables[side].cells, copies.with_columns(pl.col("id") + "c")]))
    again = prepare_for(rule_set, tables)
    after = id_pairs(again.records, resolve(rule_set, again).matches.pairs)
    own = {pair for pair in after if not pair[side].endswith("c")}
    copied = {(a + "c" * on_the_left, b + "c" * side) for a, b in own if (a, b)[side] in copies["id"]}
    assert copied and after == own | copied
    assert len(own ^ before) <= 2  # Words' rarities move a little, and with them a pair on a threshold.


@pytest.mark.parametrize(("copies", "listed"), [(101, 5050), (5000, 4999)])
def test_identical_rows_are_one_cluster(copies, listed):
    ready = prepare([table(name=["acme widget"] * copies + [f"thing {n:x} other" for n in range(300)])])
    outcome = resolve(rules_for(ready, Node(level("name", 3)[0], "match", "no_match")), ready)
    assert len(outcome.matches.pairs) == listed and np.bincount(outcome.clusters).max() == copies
    assert bool(outcome.notes) == (copies > 500) and len(ready.candidates) <= 301 * 300 / 2 + 1
