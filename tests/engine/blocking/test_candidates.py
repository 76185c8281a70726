import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.synthetic import generate
from engine.blocking.candidates import Search, Searcher
from engine.data.log import Log
from engine.data.search_settings import CandidateSettings, Part
from engine.errors import KatmatchError
from engine.learning.active_sampler import simulated_labels
from engine.measures.catalogue import parse_measure
from engine.pipeline import Prepared, apply, learn, prepare, prepare_for, resolve
from engine.rules.evaluator import decide
from engine.rules.tree import Node, Question
from engine.schema.tables import make_table
from tests.engine.makers import id_pairs, level, prepared, rules_for, sample, table


@pytest.mark.parametrize("name", ["products", "people"])
def test_candidates_keep_the_matches_and_little_else(name):
    pool, truth, *_ = sample(name)
    candidates = pool.scorer.candidates
    assert (candidates.find(truth) >= 0).mean() > 0.98
    assert len(candidates) < 60 * len(pool.scorer.records)
    assert (np.diff(candidates.keys) > 0).all() and (candidates.a < candidates.b).all()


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


def test_a_code_meets_itself_split_in_two():
    words = " electric water boiler with lid"
    left, right = (
        table(name=[f"acme kettle {start}P{n}W{words}" for n in range(100, 400)]) for start in ("RK-", "rk ")
    )
    ready = prepare([left, right])
    assert id_pairs(ready.records, ready.candidates) >= {(str(n), str(n)) for n in range(1, 301)}


def typed(rng, count, length, letters="abcdefghiklmnoprstuvw"):
    return ["".join(row) for row in rng.choice(list(letters), (count, length))]


def recall(left, right, tree):
    """Row n of one table is row n of the other."""
    ready = prepare([table(**left), table(**right)])
    outcome = resolve(rules_for(ready, tree), ready)
    found = id_pairs(ready.records, outcome.matches.pairs)
    return sum(one == other for one, other in found) / len(ready.records.tables[0]), outcome


def all_of(*questions):
    return Node(questions[0], all_of(*questions[1:]), "no_match") if questions else "match"


def test_payments_meet_their_invoices_by_windows_on_amount_and_date():
    rng, count = np.random.default_rng(0), 4000
    payer, amount = rng.choice(typed(rng, 20, 8), count).tolist(), np.exp(rng.uniform(3, 9, count))
    day = np.datetime64("2026-01-01") + rng.integers(0, 300, count)
    sides = (amount, day), (amount * rng.uniform(0.98, 1, count), day + rng.integers(0, 8, count))
    left, right = ({"payer": payer, "amount": [f"{a:.2f}" for a in one], "day": d.astype(str)} for one, d in sides)
    near = (
        Question(parse_measure(name), cut)
        for name, cut in (("relative_difference:amount", 0.03), ("days_apart:day", 8))
    )
    assert recall(left, right, all_of(*near, level("payer", 3)[0]))[0] > 0.99


def test_one_short_column_with_a_typo_anywhere():
    rng = np.random.default_rng(1)
    names = typed(rng, 5000, 7)
    slipped = [name[:at] + "z" + name[at + 1 :] for name, at in zip(names, rng.integers(0, 7, 5000), strict=True)]
    assert recall({"name": names}, {"name": slipped}, all_of(level("name", 2)[0]))[0] > 0.99


def test_a_short_list_is_compared_with_every_record():
    names = typed(np.random.default_rng(3), 5000, 20)
    both_ends = [f"z{name[1:-1]}z" for name in names[:30]]
    assert recall({"name": both_ends}, {"name": names}, all_of(level("name", 2)[0]))[0] == 1


def test_columns_that_each_say_little():
    rng = np.random.default_rng(2)
    digits = rng.integers(0, 10, (12, 3000))
    slipped = digits.copy()
    slipped[rng.integers(0, 12, 3000), np.arange(3000)] = rng.integers(0, 10, 3000)
    left, right = ({f"q{n}": row.astype(str) for n, row in enumerate(one)} for one in (digits, slipped))
    assert recall(left, right, all_of(Question(parse_measure("agreeing"), 11)))[0] > 0.98


def test_the_audit_counts_what_a_starved_search_misses_and_strict_refuses():
    people = generate("people", 9000)
    tables = [make_table("people.csv", frame) for frame in (people.left, people.right)]
    tree = all_of(level("last_name", 2)[0], level("first_name", 2)[0], level("city", 2)[0])
    starved, usual = prepare(tables, settings=CandidateSettings(pair_budget=0, least_budget=0)), prepare(tables)
    few, whole = (resolve(rules_for(ready, tree), ready) for ready in (starved, usual))
    lost = len(whole.matches.pairs) - len(few.matches.pairs)
    assert lost > 500 and few.audit.lost == pytest.approx(lost, rel=0.25) and whole.audit.share < 0.01
    with pytest.raises(KatmatchError, match="The search missed about"):
        apply(rules_for(starved, tree), starved, log=Log(strict=True))


@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_rows_that_resemble_nothing_change_no_verdict(seed):
    rule_set, records = sample("people")[3], prepared("people").records
    cells, rng = records.tables[0].cells, np.random.default_rng(seed)
    strangers = pl.DataFrame({name: typed(rng, 700, 9, "αβγδεζηθκλμνξπρστφχψω") for name in cells.columns[:3]})
    larger = prepare_for(rule_set, [make_table("more.csv", pl.concat([cells, strangers], how="diagonal"))])
    before, after = (
        id_pairs(one.records, resolve(rule_set, one).matches.pairs) for one in (prepared("people"), larger)
    )
    assert before == after


def test_a_saved_search_is_the_same_search(tmp_path):
    ready, rule_set = prepared("people"), sample("people")[3]
    np.savez(tmp_path / "search.npz", **ready.search.arrays())
    again = Prepared(ready.searcher, Search.of_arrays(np.load(tmp_path / "search.npz")))
    ours, theirs = resolve(rule_set, ready), resolve(rule_set, again)
    assert again.search.keys == ready.search.keys and ours.audit == theirs.audit
    assert np.array_equal(ours.matches.pairs.keys, theirs.matches.pairs.keys)


def test_a_key_that_these_tables_cannot_bear_costs_no_later_key():
    ready = prepared("people")
    searcher = Searcher(ready.records, ready.settings.model_copy(update={"pair_budget": 1, "least_budget": 5000}))
    loose, narrow = (Part("first_name", "head", 1),), (Part("email", "same"),)
    assert searcher.affordable([loose, narrow]) == [narrow]
