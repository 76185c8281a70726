import os
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from engine.data.batches import in_parallel
from engine.data.pairs import NO_PAIRS, Pairs
from engine.errors import KatmatchError
from engine.hif import embedder, hif_bytes, load_hif, pretrained, train_hif
from engine.hif.rows import BEGIN, END, FIRST_WORD, PAD
from engine.hif.words import Lexicon, read_rows
from engine.measures.catalogue import parse_measure
from engine.measures.offer import pool_measures
from engine.measures.scorer import compare

MEASURES = [parse_measure(f"hif_{name}:name") for name in ("cosine", "distance", "pearson")]


def test_the_three_measures_against_a_worked_case(records):
    vectors = np.zeros((3, 3, 3))
    vectors[:, 0] = [[1, 2, 2], [2, 1, 2], [np.nan] * 3]
    embedded = records.with_embedder(lambda positions: vectors[positions])
    values = compare(embedded, MEASURES, Pairs.of([0, 0], [1, 2]))
    assert values[:, 0].tolist() == pytest.approx([8 / 9, 2**0.5, -0.5], abs=1e-4)
    assert np.isnan(values[:, 1]).all()
    assert compare(embedded, MEASURES, NO_PAIRS).shape == (3, 0)


def test_the_measures_need_a_model(records, model):
    assert not any(one.metric.needs_hif for one in pool_measures(records))
    assert any(one.metric.needs_hif for one in pool_measures(records.with_embedder(embedder(model, records))))
    with pytest.raises(KatmatchError, match="not loaded"):
        compare(records, MEASURES, Pairs.of([0], [1]))


def test_a_saved_model_embeds_a_record_alike_whatever_is_around_it(records_of, records, shops, model, tmp_path):
    (tmp_path / "hif.safetensors").write_bytes(hif_bytes(model))
    loaded = load_hif(tmp_path / "hif.safetensors")
    assert hif_bytes(loaded) == hif_bytes(model)
    unseen = [("Zürich 東京 x-200", "atlantis", ""), shops[0], ("?", "", "")]
    few = records_of(unseen, attributes=records.attributes)
    many = records_of(unseen + shops[1:] + [("word " * 500, "", "")], attributes=records.attributes)
    one_by_one = np.concatenate(in_parallel(embedder(loaded, few), np.argsort(few.rows)[:, None]))
    together = embedder(model, many)(np.argsort(many.rows))[:3]
    np.testing.assert_allclose(one_by_one, together, rtol=0, atol=1e-7)
    assert np.isfinite(together[:2]).all() and np.isnan(together[2]).all()


def test_the_file_holds_no_value_and_no_path(model, shops, embedding):
    content = hif_bytes(model)
    assert embedding.encode() not in content
    assert not any(word.encode() in content for name, _, _ in shops for word in name.split())


@pytest.mark.parametrize("content", [b"", b"no model", None])
def test_a_damaged_file_is_named(tmp_path, model, content):
    (tmp_path / "hif.safetensors").write_bytes(hif_bytes(model)[:-9] if content is None else content)
    with pytest.raises(KatmatchError, match=r"hif\.safetensors is missing, damaged"):
        load_hif(tmp_path / "hif.safetensors")


def test_other_columns_are_refused(records_of, shops, model):
    with pytest.raises(KatmatchError, match="trained on the columns name, city, country"):
        embedder(model, records_of(shops, header=("shop", "city", "country")))


def test_the_pretrained_table_knows_meanings_and_letter_groups_know_typos():
    words = pl.Series(["physician", "doctor", "bicycle", "kowalczyk", "kowalczik"])
    vectors = Lexicon(*pretrained.load_pretrained(pretrained.ENGLISH, 126), spelling=1).vectors(words)
    assert not vectors[PAD].any() and vectors[BEGIN] @ vectors[END] == 0 < vectors[BEGIN] @ vectors[BEGIN]
    cosines = np.corrcoef(vectors[FIRST_WORD:])
    assert cosines[0, 1] > cosines[0, 2] + 0.15 and cosines[3, 4] > 0.5


def test_chinese_is_segmented_and_gets_the_multilingual_table(records_of, quick):
    records = records_of([(f"华为智能手机{n % 6}", "北京" if n % 2 else "上海") for n in range(12)], header=("a", "b"))
    model = train_hif(records, settings=replace(quick, rounds=1, steps=1))
    assert model.embedding == pretrained.MULTILINGUAL
    assert {"华为", "智能手机", "北京"} <= set(records.whole.vocabulary.words)
    assert read_rows(records, np.arange(1), model.lexicon).real.sum() == 4


def test_a_folder_without_a_model_is_named(records, tmp_path):
    with pytest.raises(KatmatchError, match=f"could not load.*{tmp_path.name}"):
        train_hif(records, embedding=str(tmp_path))


def test_without_a_network_or_a_cached_model_the_user_is_told(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path)}
        code = "from engine.hif.pretrained import *; load_pretrained(ENGLISH, 8)"
        run = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | hub | {"NO_PROXY": "*"}, capture_output=True
        )
    assert b"KatmatchError: HIF could not load" in run.stderr and b"needs a network connection" in run.stderr
    assert b"Retrying" not in run.stderr
