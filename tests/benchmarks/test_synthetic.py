import pytest

from benchmarks.synthetic import SAMPLES, generate, write_samples


def test_shipped_samples_are_what_the_generator_writes(tmp_path):
    write_samples(tmp_path)
    written = sorted(tmp_path.glob("*/*.csv"))
    assert len(written) == 9
    for path in written:
        assert path.read_text("utf-8") == (SAMPLES / path.relative_to(tmp_path)).read_text("utf-8")


@pytest.mark.parametrize("kind", ["people", "products"])
def test_wide_tables_with_known_matches(kind):
    data = generate(kind, 1300, columns=40, long_text=60, seed=1)
    assert (data.left.shape, data.right.shape, len(data.matches)) == ((600, 40), (700, 40), 360)
    pairs = data.matches.join(data.left, left_on="left_id", right_on="id").join(
        data.right, left_on="right_id", right_on="id"
    )
    assert len(pairs) == 360
    assert 0.5 < (pairs["detail_2"] == pairs["detail_2_right"]).mean() < 0.9
    assert not data.left.equals(generate(kind, 1300, columns=40, long_text=60, seed=2).left)
