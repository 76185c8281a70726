import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from engine.kaer.batching import collate, shuffled_batches
from engine.kaer.serialise import Cell, Mention, serialise
from engine.kaer.tokens import Reader

SONG = (Cell("name", "help by queen", "song", (Mention(0, 4, "single"), Mention(8, 13, "rock band"))),)
OTHER = (Cell("name", "help"),)


@pytest.fixture(scope="module")
def tokenizers(tiny_encoders):
    return {family: AutoTokenizer.from_pretrained(folder) for family, folder in tiny_encoders.items()}


def read(tokenizer, left, right, prompting="constrained", max_length=128):
    reader = Reader(tokenizer, prompting, max_length)
    sequence = reader.sequence(*reader.tokenise([left, right]))
    return sequence, tokenizer.convert_ids_to_tokens(sequence.ids.tolist())


def test_every_mention_keeps_its_type_under_each_prompting():
    entry = (*SONG, Cell("year", "1965"))
    assert serialise(entry, "space") == "COL name song VAL help single by queen rock band COL year VAL 1965"
    assert serialise(entry, "slash") == "COL name/song VAL help/single by queen/rock band COL year VAL 1965"
    assert serialise(entry, "constrained") == serialise(entry, "space")


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_a_pair_is_framed_as_the_tokenizer_would(tokenizers, family):
    sequence, _ = read(tokenizers[family], SONG, OTHER, "slash")
    expected = tokenizers[family](serialise(SONG, "slash"), serialise(OTHER, "slash"), return_token_type_ids=True)
    assert sequence.ids.tolist() == expected["input_ids"]
    assert sequence.segments.tolist() == expected["token_type_ids"]


def test_soft_positions_on_a_worked_case(tokenizers):
    sequence, words = read(tokenizers["bert"], SONG, OTHER)
    assert " ".join(f"{word}:{at}" for word, at in zip(words, sequence.soft_positions, strict=True)) == (
        "[CLS]:0 col:1 name:2 song:3 val:3 help:4 single:5 by:5 queen:6 rock:7 band:8 "
        "[SEP]:7 col:8 name:9 val:10 help:11 [SEP]:12"
    )


def test_the_visible_matrix_on_a_worked_case(tokenizers):
    left, right = (Cell("name", "queen", None, (Mention(0, 5, "rock band"),)),), (Cell("name", "help", "song"),)
    sequence, words = read(tokenizers["bert"], left, right)
    longer, _ = read(tokenizers["bert"], SONG, OTHER)
    visible = collate([sequence, longer], torch.device("cpu")).visible[0]
    rows = ["".join(".x"[seen] for seen in row) for row in visible.tolist()]
    assert list(zip(words, rows, strict=False)) == [
        ("[CLS]", "xxxxx..xxx.xxx..."),
        ("col", "xxxxx..xxx.xxx..."),
        ("name", "xxxxx..xxx.xxx..."),
        ("val", "xxxxx..xxx.xxx..."),
        ("queen", "xxxxxxxxxx.xxx..."),
        ("rock", "....xxx.........."),
        ("band", "....xxx.........."),
        ("[SEP]", "xxxxx..xxx.xxx..."),
        ("col", "xxxxx..xxx.xxx..."),
        ("name", "xxxxx..xxxxxxx..."),
        ("song", ".........xx......"),
        ("val", "xxxxx..xxx.xxx..."),
        ("help", "xxxxx..xxx.xxx..."),
        ("[SEP]", "xxxxx..xxx.xxx..."),
    ]


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_without_its_knowledge_a_sequence_is_the_plain_one(tokenizers, family):
    sequence, _ = read(tokenizers[family], SONG, OTHER)
    plain, _ = read(tokenizers[family], (Cell("name", "help by queen"),), OTHER)
    own = ~sequence.knowledge
    assert sequence.ids[own].tolist() == plain.ids.tolist()
    assert sequence.soft_positions[own].tolist() == list(range(len(plain)))


def test_both_records_and_their_last_columns_survive_truncation(tokenizers):
    left = (Cell("text", "red " * 300), Cell("price", "15"))
    right = (Cell("text", "blue " * 200), Cell("price", "16"))
    sequence, words = read(tokenizers["bert"], left, right, max_length=43)
    assert len(sequence) == 43
    assert words.count("red") == words.count("blue") == 13
    assert {"15", "16"} <= set(words)
    _, words = read(tokenizers["bert"], left, OTHER, max_length=43)
    assert words.count("red") == 29


def test_the_text_as_read_shows_what_was_cut(tokenizers):
    reader = Reader(tokenizers["bert"], "slash", 17)
    tokens = reader.tokenise([(Cell("text", "a b c d e f g h i"), Cell("price", "15")), OTHER])
    assert reader.as_read(*tokens) == ("COL text VAL a b c d e f g …", "COL name VAL help")


def test_a_wide_table_keeps_values_and_not_only_headers(tokenizers):
    wide = tuple(Cell(f"column {number}", "red") for number in range(100))
    assert read(tokenizers["bert"], wide, wide, max_length=53)[1].count("red") == 10


def test_a_special_token_in_a_cell_stays_text(tokenizers):
    assert read(tokenizers["bert"], (Cell("name", "a [SEP] b"),), OTHER)[1].count("[SEP]") == 2


def test_marks_find_a_code_however_it_is_spelled(tokenizers):
    left, right = (Cell("name", "Sony black PSLX350H 12", "sony"),), (Cell("name", "sony ps lx350h 120"),)
    sequence, words = read(tokenizers["bert"], left, right, "slash")
    stop = words.index("[SEP]")
    assert words[1:8] == ["col", "name", "/", "sony", "val", "sony", "black"]
    assert sequence.marks[1:8].tolist() == [0, 0, 0, 0, 0, 2, 1]
    assert set(sequence.marks[8 : stop - 1].tolist()) == {6}
    assert sequence.marks[stop - 1] == 3


entries = st.lists(st.builds(Cell, st.text(max_size=5), st.text(min_size=1), st.none() | st.just("type")), max_size=4)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(entries, entries, st.integers(16, 60), st.sampled_from(["bert", "roberta"]))
def test_any_text_fits_and_every_token_sees_itself(tokenizers, left, right, max_length, family):
    sequence, _ = read(tokenizers[family], tuple(left), tuple(right), max_length=max_length)
    visible = collate([sequence], torch.device("cpu")).visible[0]
    assert len(sequence) <= max_length
    assert visible.diagonal().all()
    assert torch.equal(visible, visible.T)


def test_batches_hold_every_row_once_with_little_padding():
    random = np.random.default_rng(0)
    lengths = random.integers(20, 200, 1000)
    batches = shuffled_batches(np.arange(1000), lengths, 16, random)
    assert sorted(np.concatenate(batches)) == list(range(1000))
    assert sum(len(rows) * lengths[rows].max() for rows in batches) < 1.1 * lengths.sum()
