import pytest

from engine.kaer.settings import PAPER_ENCODER, SMALL_ENCODER
from tests.engine.kaer.tiny import tiny_encoder


@pytest.fixture(scope="session")
def tiny_encoders(tmp_path_factory):
    names = {"bert": SMALL_ENCODER, "roberta": PAPER_ENCODER}
    return {family: tiny_encoder(name, tmp_path_factory.mktemp(family)) for family, name in names.items()}


@pytest.fixture(scope="session")
def products():
    """The sample's records, their pool, and labels for every candidate."""
    from pathlib import Path

    from engine.cleaning.records import line_up
    from engine.data.labels import Labels
    from engine.io.label_files import read_pairs
    from engine.kaer.warm_start import pool_for
    from engine.schema.column_pairing import pair_columns
    from engine.schema.tables import read_table

    folder = Path(__file__).parents[3] / "assets" / "samples" / "products"
    left, right = read_table(folder / "left.csv"), read_table(folder / "right.csv")
    records = line_up([left, right], pair_columns([left, right]))
    pool = pool_for(records, 0)
    return records, pool, Labels(pool.pairs, read_pairs(folder / "matches.csv", records).find(pool.pairs) >= 0)
