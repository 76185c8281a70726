import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.clusters import find_clusters
from engine.decisions import decide, final_matches
from engine.evaluation import Score, score_clusters, score_pairs
from engine.labels import Labels
from engine.pairs import Pairs
from engine.records import line_up
from tests.engine.makers import attribute, sample, table

RECORDS = line_up(table(a=[f"name {n}" for n in range(40)]), None, [attribute("a")])


def pairs_of(links):
    return Pairs.of([a for a, _ in links], [b for _, b in links])


def clique(members):
    return [(a, b) for a in members for b in members if a < b]


def test_one_link_does_not_join_two_clusters():
    links = pairs_of([*clique(range(5)), *clique(range(5, 10)), (4, 5)])
    assert find_clusters(RECORDS, links, np.ones(len(links)))[:11].tolist() == [0] * 5 + [5] * 5 + [10]


def test_a_chain_does_not_become_one_cluster():
    links = pairs_of([(n, n + 1) for n in range(39)])
    assert np.bincount(find_clusters(RECORDS, links, np.ones(39))).max() <= 4


@given(st.sets(st.sampled_from(clique(range(9))), min_size=2), st.integers(1, 4))
def test_nothing_merges_across_a_no_match_label(links, count):
    apart, matches = pairs_of(sorted(links)[:count]), pairs_of(sorted(links)[count:])
    cluster = find_clusters(RECORDS, matches, np.ones(len(matches)), apart)
    assert (cluster[apart.a] != cluster[apart.b]).all()


def test_labels_overrule_the_rules_and_are_marked():
    pool, _, _, rule_set = sample("products")
    decisions = decide(rule_set, pool.scorer)
    refused, added = (decisions.pairs[decisions.where(verdict)][:1] for verdict in ("match", "no_match"))
    matches = final_matches(decisions, pool.scorer, Labels(refused + added, np.array([False, True])))
    assert matches.pairs.find(refused)[0] == -1 and matches.rule[int(matches.pairs.find(added)[0])] == "label"
    assert len(matches.pairs) == decisions.where("match").sum()


@pytest.mark.parametrize(("linkage", "limited"), [("one_to_one", "ab"), ("many_to_one", "a"), ("one_to_many", "b")])
def test_partners_can_be_limited(linkage, limited):
    pool, truth, _, rule_set = sample("products")
    everything = rule_set.with_tree("match").edited(linkage=linkage)
    pairs = final_matches(decide(everything, pool.scorer), pool.scorer).pairs
    assert [len(set(getattr(pairs, side))) == len(pairs) for side in "ab"] == [side in limited for side in "ab"]
    assert (pairs.find(truth) >= 0).mean() > 0.7  # By chance it would be about one in five.


def frame(*pairs):
    return pl.DataFrame([tuple(pair) for pair in pairs], ["left_id", "right_id"], orient="row")


def test_scoring_pairs():
    assert score_pairs(frame("ax", "by", "by"), frame("ax", "bz", "cz")) == Score(1, 2, 3)
    assert score_pairs(frame("ba", "cd"), frame("ab", "cd")) == Score(2, 2, 2)
    assert score_pairs(frame("11", "21"), frame("11", "12")) == Score(1, 2, 2)


def test_scoring_the_pairs_inside_clusters():
    clusters = pl.DataFrame({"table": ["left"] * 4, "id": list("abcd"), "cluster": [1, 1, 1, 2]})
    assert score_clusters(clusters, frame("ba", "cd")) == Score(1, 3, 2)
