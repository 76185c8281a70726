"""Scores against the truth."""

import polars as pl

from engine.evaluation.scores import Score, score_clusters, score_pairs
from tests.engine.entities.test_clusters import frame


def test_scoring_pairs():
    assert score_pairs(frame("ax", "by", "by"), frame("ax", "bz", "cz")) == Score(1, 2, 3)
    assert score_pairs(frame("ba", "cd"), frame("ab", "cd")) == Score(2, 2, 2)
    assert score_pairs(frame("11", "21"), frame("11", "12")) == Score(1, 2, 2)


def test_scoring_the_pairs_inside_clusters():
    clusters = pl.DataFrame({"table": ["left"] * 4, "id": list("abcd"), "cluster": [1, 1, 1, 2]})
    assert score_clusters(clusters, frame("ba", "cd")) == Score(1, 3, 2)
