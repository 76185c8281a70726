import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from engine.blocking import neighbours
from engine.blocking.neighbours import Reach, Side, nearest


@given(st.integers(0, 10**6), st.integers(1, 5), st.sampled_from([0, 6]), st.sampled_from([50, 10**6]))
def test_the_search_equals_sorting_every_score(seed, fewest, least_product, steps):
    rng = np.random.default_rng(seed)
    held, weights = rng.random((12, 40)) < 0.3, rng.integers(1, 6, (12, 1), np.int32)
    scales = rng.choice(np.float32([1 / 8, 1 / 16]), 40)  # Exact in binary, so ties are true ties.
    everyone = Side(csr_array(held * weights), np.arange(40) * 3, scales)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "_STEPS", steps)
        found = nearest(everyone, everyone, Reach(fewest, 7, 0.701, 0.051, least_product))

    products, expected = held.T @ (held * weights), set()
    for a in range(40):
        others = [b for b in range(40) if b != a and products[a, b] >= max(least_product, 1)]
        ranked = sorted((-products[a, b] * scales[a] * scales[b], b) for b in others)
        for place, (score, b) in enumerate(ranked):
            if place < fewest or (place < 7 and -score >= max(-0.701 * ranked[0][0], 0.051)):
                expected.add((3 * min(a, b), 3 * max(a, b)))
    assert set(zip(found.a.tolist(), found.b.tolist(), strict=True)) == expected
