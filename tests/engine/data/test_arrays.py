import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine.data.arrays import first_places, hash_places

HASHES = st.lists(st.integers(0, 40) | st.integers(0, 2**64 - 1))


@given(HASHES, HASHES)
def test_each_hash_is_found_where_it_stands(known, others):
    known = sorted(set(known))
    sought = [*others, *known]
    places = hash_places(np.array(known, np.uint64), np.array(sought, np.uint64))
    assert places.tolist() == [known.index(one) if one in known else -1 for one in sought]


@given(HASHES)
def test_each_hash_is_traced_to_its_first_place(hashes):
    assert first_places(np.array(hashes, np.uint64)).tolist() == [hashes.index(one) for one in hashes]
