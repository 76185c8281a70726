import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from engine.cleaning.records import in_order

CELL = st.sampled_from([None, "a", "ab", "B", "é", "10", "9"])


@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=60))
def test_records_are_sorted_by_content_and_their_copies_follow_them(rows):
    records = pl.DataFrame(rows, dict.fromkeys("012", pl.String), orient="row")
    expected = records.with_row_index("row").sort("0", "1", "2", "row")
    order, first = in_order(records)
    assert order.tolist() == expected["row"].to_list()
    assert first.tolist() == expected.drop("row").to_struct().is_first_distinct().to_list()
