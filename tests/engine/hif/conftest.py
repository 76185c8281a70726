import csv
import random

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from engine.cleaning.records import line_up
from engine.hif import Settings, train_hif
from engine.schema.column_pairing import pair_columns
from engine.schema.tables import read_table

QUICK = Settings(word_size=34, width=40, size=32, batch=48, steps=10, rounds=3)
COUNTRIES = {"paris": "france", "lyon": "france", "rome": "italy", "milan": "italy", "oslo": "norway", "lima": "peru"}


@pytest.fixture(scope="session")
def quick():
    return QUICK


@pytest.fixture(scope="session")
def embedding(tmp_path_factory):
    """A folder with a tiny model whose pieces are single letters."""
    folder = tmp_path_factory.mktemp("letters")
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = ["[UNK]", *letters, *(f"##{letter}" for letter in letters)]
    tokenizer = Tokenizer(models.WordPiece({piece: place for place, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    table = np.random.default_rng(0).standard_normal((len(pieces), 24), np.float32)
    save_file({"embeddings.word_embeddings.weight": table}, folder / "model.safetensors")
    return str(folder)


@pytest.fixture(scope="session")
def records_of(tmp_path_factory):
    def make(*tables, header=("name", "city", "country"), attributes=None):
        folder, read = tmp_path_factory.mktemp("tables"), []
        for side, rows in enumerate(tables):
            with (folder / f"{side}.csv").open("w", newline="", encoding="utf-8") as file:
                csv.writer(file).writerows([("id", *header), *((f"r{i}", *row) for i, row in enumerate(rows))])
            read.append(read_table(folder / f"{side}.csv"))
        return line_up(read, attributes or pair_columns(read))

    return make


@pytest.fixture(scope="session")
def shops():
    """Rows in which the city gives the country away."""
    rng = random.Random(0)

    def word():
        return "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6))

    return [(f"{word()} {word()}", city, COUNTRIES[city]) for city in rng.choices(list(COUNTRIES), k=300)]


@pytest.fixture(scope="session")
def records(records_of, shops):
    return records_of(shops)


@pytest.fixture(scope="session")
def model(records, embedding):
    return train_hif(records, embedding=embedding, settings=QUICK)
