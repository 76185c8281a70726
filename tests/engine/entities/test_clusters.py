import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from engine.data.layout import Layout
from engine.data.pairs import NO_PAIRS, Pairs
from engine.entities.clusters import Constraints, find_clusters


def pairs_of(links):
    return Pairs.of([a for a, _ in links], [b for _, b in links])


def clusters(links, apart=NO_PAIRS, together=NO_PAIRS):
    return find_clusters(
        Layout((0, 40), (True,)), links, lambda pairs: np.ones(len(pairs)), Constraints(0.5, apart, together)
    )


def clique(members):
    return [(a, b) for a in members for b in members if a < b]


def test_one_link_does_not_join_two_clusters():
    links = pairs_of([*clique(range(5)), *clique(range(5, 10)), (4, 5)])
    assert clusters(links)[:11].tolist() == [0] * 5 + [5] * 5 + [10]


def test_a_match_label_joins_two_clusters_whole_unless_another_label_forbids_that():
    links, bridge = pairs_of([*clique(range(5)), *clique(range(5, 10)), (4, 5)]), pairs_of([(4, 5)])
    assert clusters(links, together=bridge)[:11].tolist() == [0] * 10 + [10]
    torn = clusters(links, pairs_of([(0, 9)]), bridge)
    assert torn[4] == torn[5] and torn[0] != torn[9]


def test_a_chain_does_not_become_one_cluster():
    links = pairs_of([(n, n + 1) for n in range(39)])
    assert np.bincount(clusters(links)).max() <= 4


@given(st.sets(st.sampled_from(clique(range(9))), min_size=2), st.integers(1, 4))
def test_nothing_merges_across_a_no_match_label(links, count):
    apart, matches = pairs_of(sorted(links)[:count]), pairs_of(sorted(links)[count:])
    cluster = clusters(matches, apart)
    assert (cluster[apart.a] != cluster[apart.b]).all()


def frame(*pairs):
    return pl.DataFrame([tuple(pair) for pair in pairs], ["left_id", "right_id"], orient="row")
