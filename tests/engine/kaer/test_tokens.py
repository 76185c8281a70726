from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import AutoTokenizer

from engine.kaer.batching import collate, shuffled_batches
from engine.kaer.sequences import Reader, Sequences
from engine.kaer.serialise import Cell, Mention, serialise
from engine.kaer.settings import SMALL_MULTILINGUAL_ENCODER

SONG = (Cell("name", "help by queen", "song", (Mention(0, 4, "single"), Mention(8, 13, "rock band"))),)
OTHER = (Cell("name", "help"),)


@pytest.fixture(scope="module")
def tokenizers(tiny_encoders):
    names = tiny_encoders | {"sentencepiece": SMALL_MULTILINGUAL_ENCODER}
    return {family: AutoTokenizer.from_pretrained(name) for family, name in names.items()}


def batch_of(reader, entries, pairs):
    sequences = Sequences.joined(list(reader.sequences(entries, np.array(pairs))))
    return collate(sequences, np.arange(len(pairs)), torch.device("cpu"))


def unpadded(batch, row):
    size = int(batch.present[row].sum())
    names = "ids", "segments", "marks", "knowledge", "soft_positions"
    rows = {name: getattr(batch, name)[row, :size] for name in names}
    return SimpleNamespace(**rows, visible=batch.visible[row, :size, :size])


def read(tokenizer, left, right, prompting="constrained", max_length=128):
    sequence = unpadded(batch_of(Reader(tokenizer, prompting, max_length), [left, right], [[0, 1]]), 0)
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
    _, words = read(tokenizers["bert"], left, right)
    reader = Reader(tokenizers["bert"], "constrained", 128)
    visible = batch_of(reader, [left, right, SONG, OTHER], [[0, 1], [2, 3]]).visible[0]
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
    assert sequence.soft_positions[own].tolist() == list(range(len(plain.ids)))


def test_both_records_and_their_last_columns_survive_truncation(tokenizers):
    left = (Cell("text", "red " * 300), Cell("price", "15"))
    right = (Cell("text", "blue " * 200), Cell("price", "16"))
    _, words = read(tokenizers["bert"], left, right, max_length=43)
    assert len(words) == 43
    assert words.count("red") == words.count("blue") == 13
    assert {"15", "16"} <= set(words)
    _, words = read(tokenizers["bert"], left, OTHER, max_length=43)
    assert words.count("red") == 29


def test_the_text_as_read_shows_what_was_cut(tokenizers):
    reader = Reader(tokenizers["bert"], "slash", 17)
    entries = [(Cell("text", "a b c d e f g h i"), Cell("price", "15")), OTHER, ()]
    assert reader.as_read(entries, np.array([[0, 1], [0, 2]])) == [
        ("COL text VAL a b c d e f g …", "COL name VAL help"),
        ("COL text VAL a b c d e f g … COL price VAL 15", ""),
    ]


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
    visible = sequence.visible
    assert len(sequence.ids) <= max_length
    assert visible.diagonal().all()
    assert torch.equal(visible, visible.T)


BITS = ["sony", "PS-LX350H", "pslx350h", "12", "é", "東京", "(", ",", "'s", "ß", "😀", "Привет", " ", " ", "  ", "\n"]
values = st.lists(st.sampled_from(BITS), min_size=1, max_size=12).map("".join)
cells = st.builds(Cell, st.sampled_from(["name", " id"]), values, st.none() | st.just("type"), st.just(()))
tables = st.lists(st.lists(cells, max_size=3).map(tuple), min_size=2, max_size=4)


@given(tables, st.sampled_from(["bert", "roberta", "sentencepiece"]))
def test_encoding_each_word_once_gives_the_tokens_of_the_whole_text(tokenizers, table, family):
    sequence, _ = read(tokenizers[family], *table[:2], "slash", 512)
    texts = [serialise(entry, "slash") for entry in table[:2]]
    assert sequence.ids.tolist() == tokenizers[family]([texts])["input_ids"][0]


@given(tables, st.integers(16, 60))
def test_a_pair_is_read_alike_alone_and_among_others_however_they_are_cut_into_parts(tokenizers, table, max_length):
    reader = Reader(tokenizers["roberta"], "constrained", max_length)
    pairs = [(left, right) for left in range(len(table)) for right in range(len(table))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("engine.kaer.sequences._MOST_CHARACTERS", 150)
        patch.setattr("engine.kaer.sequences._MOST_PAIRS", 9)
        patch.setattr("engine.kaer.sequences._BLOCK", 3)
        together, texts = batch_of(reader, table, pairs), reader.as_read(table, np.array(pairs))
    for row, pair in enumerate(pairs):
        alone = unpadded(batch_of(reader, table, [pair]), 0)
        assert all(map(torch.equal, vars(alone).values(), vars(unpadded(together, row)).values()))
        assert reader.as_read(table, np.array([pair])) == [texts[row]]


def test_batches_hold_every_row_once_with_little_padding():
    random = np.random.default_rng(0)
    lengths = random.integers(20, 200, 1000)
    batches = shuffled_batches(np.arange(1000), lengths, 16, random)
    assert sorted(np.concatenate(batches)) == list(range(1000))
    assert sum(len(rows) * lengths[rows].max() for rows in batches) < 1.1 * lengths.sum()
