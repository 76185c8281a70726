import numpy as np
import polars as pl
import pytest

from benchmarks.paper.methods import METHODS
from benchmarks.paper.protocol import Task, f1
from benchmarks.paper.synonyms import write_synonyms


@pytest.fixture
def task(tmp_path):
    """Each left record with its partner, and with a stranger."""
    folder = write_synonyms(tmp_path, 80)
    rows = [(f"p{n}", f"p{(n + step) % 100}", int(not step)) for n in range(100) for step in (0, 50)]
    pl.DataFrame(rows, ["left_id", "right_id", "label"], orient="row").write_csv(folder / "pairs.csv")
    return Task(folder, tmp_path / "models")


def test_draws_split_the_first_four_fifths_and_begin_in_file_order(task):
    draws = list(task.draws(0.1, 3))
    for training, test in draws:
        assert len(training) == 20
        assert sorted(task.published.pairs.find(training.pairs + test.pairs)) == list(range(160))
    assert task.published.pairs.find(draws[0][0].pairs).tolist() == list(range(20))
    assert set(draws[1][0].pairs.keys) != set(draws[2][0].pairs.keys)


@pytest.mark.parametrize("method", ["Default without lead", "HIF-WBOW", "HIF-EMB", "String measures alone"])
def test_the_ablations_solve_an_easy_set(task, method):
    assert METHODS[method].scores(task, 0.2, 1)[0] > 90


def test_values_are_dropped_at_the_rate_given(task):
    values = Task(task.folder, task.models, 0.4).records.values
    assert np.mean([column.is_null().mean() for column in values]) == pytest.approx(0.4, abs=0.07)


def test_f1():
    assert f1(np.array([True, True, True, False]), np.array([True, False, False, False])) == 50
