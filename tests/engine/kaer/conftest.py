import pytest

from engine.kaer.settings import PAPER_ENCODER, SMALL_ENCODER


@pytest.fixture(scope="session")
def tiny_encoders(tmp_path_factory):
    """Untrained two-layer encoders with the real tokenizers, in folders, by family."""
    import torch
    import transformers

    folders = {}
    for family, name in (("bert", SMALL_ENCODER), ("roberta", PAPER_ENCODER)):
        shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 2}
        config = transformers.AutoConfig.from_pretrained(name, initializer_range=0.2, **shape)
        folder = tmp_path_factory.mktemp(family)
        torch.manual_seed(0)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(name).save_pretrained(folder)
        folders[family] = str(folder)
    return folders


@pytest.fixture(scope="session")
def products():
    """The sample's records, their pool, and labels for every candidate."""
    from pathlib import Path

    from engine.kaer.warm_start import pool_for
    from engine.labels import Labels, read_pairs
    from engine.pairing import pair_columns
    from engine.reading import read_table
    from engine.records import line_up

    folder = Path(__file__).parents[3] / "assets" / "samples" / "products"
    left, right = read_table(folder / "left.csv"), read_table(folder / "right.csv")
    records = line_up(left, right, pair_columns(left, right))
    pool = pool_for(records, 0)
    return records, pool, Labels(pool.pairs, read_pairs(folder / "matches.csv", records).find(pool.pairs) >= 0)
