"""What comes back from the shelf is what was put there."""

import numpy as np
import polars as pl
import pytest

from engine.data.tokens import listing
from engine.distributed import shelf
from engine.errors import KatmatchError


@pytest.mark.parametrize("count", [0, 1, 700])
def test_any_rows_come_back_from_any_pages(tmp_path, monkeypatch, count):
    monkeypatch.setattr(shelf, "_PAGE_BYTES", 50)
    rng, put = np.random.default_rng(count), shelf.Shelf(tmp_path).put
    numbers, rows = rng.integers(0, 4, 300, np.int32), rng.integers(0, 300, count)
    texts, matrix = pl.Series(["é" * 9 * n for n in numbers]), listing(numbers, rng.integers(0, 9, numbers.sum()), 9)
    for array in (numbers, numbers > 1, (numbers / 3).astype(np.float32)):
        assert np.array_equal(taken := put(array)[rows], array[rows]) and taken.dtype == array.dtype
    assert put(texts)[rows].equals(texts[rows], check_dtypes=True)
    ours, theirs = put(matrix)[rows], matrix[rows]
    assert ours.shape == theirs.shape and np.array_equal(ours.indptr, theirs.indptr)
    assert np.array_equal(ours.indices, theirs.indices)


def test_text_that_is_set_aside_keeps_its_name_and_gaps(tmp_path):
    texts = pl.Series("^a.*$", ["short", None, "", "a value too long to stand in its view"])
    assert shelf.Shelf(tmp_path).set_aside(texts).equals(texts, check_names=True, check_dtypes=True)


def test_a_folder_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(KatmatchError, match="Could not write in"):
        shelf.Shelf(tmp_path / "gone").put(np.arange(3))
