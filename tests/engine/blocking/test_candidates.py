import numpy as np
import polars as pl
import pytest

from engine.blocking.candidates import lonely
from engine.learning.active_sampler import simulated_labels
from engine.pipeline import learn, prepare
from engine.rules.evaluator import decide
from engine.schema.tables import make_table
from tests.engine.makers import sample, table


@pytest.mark.parametrize("name", ["products", "people"])
def test_candidates_keep_the_matches_and_little_else(name):
    pool, truth, *_ = sample(name)
    candidates = pool.scorer.candidates
    assert (candidates.find(truth) >= 0).mean() > 0.98
    assert len(candidates) < 30 * len(pool.scorer.records)
    assert (np.diff(candidates.keys) > 0).all() and (candidates.a < candidates.b).all()


def test_thousands_of_identical_records_all_get_a_bounded_number():
    scorer = prepare([table(name=["acme widget"] * 5000 + ["other thing"])])
    assert len(lonely(scorer.candidates, 5001)) <= 1 and len(scorer.candidates) < 70 * 5000


def test_shuffled_rows_with_fresh_ids_give_the_same_rules_and_matches():
    pool, truth, _, rule_set = sample("products")
    records = pool.scorer.records
    fresh = [
        make_table(
            one.name, one.cells.sample(fraction=1, shuffle=True, seed=1).with_columns(pl.col("id").str.reverse())
        )
        for one in records.tables
    ]
    scorer, ids = prepare(fresh), records.id_frame(truth).select(pl.all().str.reverse())
    again = scorer.pool()
    learned = learn(scorer, again, simulated_labels(again, scorer.records.locate(*ids, "truth"), 80))
    assert learned.rules == rule_set.rules
    assert decide(learned, scorer.scorer).counts == decide(rule_set, pool.scorer).counts


def test_a_code_meets_itself_split_in_two_where_letter_groups_are_not_searched(monkeypatch):
    monkeypatch.setattr("engine.blocking.candidates.SMALL", 0)
    left, right = (table(name=[f"acme kettle {start}P{n}W" for n in range(100, 400)]) for start in ("RK-", "rk "))
    scorer = prepare([left, right])
    found = scorer.records.id_frame(scorer.candidates)
    assert len(found) == 300 and found["left_id"].equals(found["right_id"])
