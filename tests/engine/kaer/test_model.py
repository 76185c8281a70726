import subprocess
import sys

import numpy as np
import pytest

from engine.data.labels import Labels
from engine.data.pairs import NO_PAIRS
from engine.errors import KatmatchError
from engine.kaer.card import CARD_FILE, read_card, replacing
from engine.kaer.corruption import corrupted
from engine.kaer.knowledge.augment import Augmenter, Knowledge
from engine.kaer.model import load_kaer, train_kaer
from engine.kaer.options import TrainOptions
from engine.kaer.serialise import Cell, Mention
from engine.kaer.settings import SMALL_ENCODER
from engine.kaer.warm_start import plan_syllabus
from engine.learning.guide import fit_guide


def balanced(truth, start, stop):
    order = np.random.default_rng(0).permutation(len(truth))
    rows = np.concatenate([order[truth.match[order] == kind][start:stop] for kind in (True, False)])
    return Labels(truth.pairs[rows], truth.match[rows])


def test_the_small_encoder_learns(products):
    records, _, truth = products
    labels, held_out = balanced(truth, 0, 32), balanced(truth, 32, 62)
    # It is taught the opposite of the truth, which it cannot have brought from pretraining.
    options = TrainOptions(encoder=SMALL_ENCODER, warm_start="none", epochs=4, batch_size=8, max_length=48)
    kaer, _ = train_kaer(records, Labels(labels.pairs, ~labels.match), Augmenter(Knowledge()), options)
    assert (kaer.decide(records, held_out.pairs)["match"].to_numpy() != held_out.match).mean() > 0.7


def test_a_saved_model_predicts_the_same(products, tiny_encoders, tmp_path):
    records, pool, truth = products
    labels, reported = balanced(truth, 0, 15), []
    knowledge = Knowledge(column_types={"name": "product"}, glossary={"kettle": "appliance"})
    options = TrainOptions(
        encoder=tiny_encoders["bert"], prompting="constrained", epochs=1, warm_start="both", warm_pairs=40
    )
    kaer, _ = train_kaer(
        records,
        labels,
        Augmenter(knowledge),
        options,
        pool=lambda: pool,
        progress=lambda done, _: reported.append(done),
    )
    with replacing(tmp_path / "model") as folder:
        kaer.save(folder)
    loaded = load_kaer(tmp_path / "model")
    assert loaded.card == kaer.card
    assert (loaded.card.labels, loaded.card.guessed, loaded.card.copies) == (30, 30, 10)
    assert loaded.decide(records, labels.pairs).equals(kaer.decide(records, labels.pairs))
    assert loaded.decide(records, labels.pairs, explain=True)["text_1"][0].startswith("COL name product VAL ")
    assert loaded.decide(records, labels.pairs[:0], explain=True).shape == (0, 4)
    assert {path.suffix for path in (tmp_path / "model").iterdir()} == {".json", ".safetensors"}
    assert reported == sorted(reported)
    assert reported[-1] == pytest.approx(1)
    (tmp_path / "model" / "marks.safetensors").write_text("cut short")
    with pytest.raises(KatmatchError, match="Could not load"):
        load_kaer(tmp_path / "model")


def test_nothing_unseen_is_in_the_syllabus_and_the_guesses_are_mostly_right(products):
    _, pool, truth = products
    labels, unseen = balanced(truth, 0, 30), truth.pairs[::2]
    syllabus = plan_syllabus(labels, lambda: pool, "both", 400, unseen, 0)
    taught = syllabus.labels.pairs + syllabus.guessed + syllabus.lookalikes
    assert min(len(syllabus.labels), len(syllabus.guessed), len(syllabus.lookalikes)) > 20
    assert (unseen.find(taught) < 0).all()
    assert len(taught.unique()) == len(taught)
    assert ((syllabus.guesses > 0.5) == truth.match[truth.pairs.find(syllabus.guessed)]).mean() > 0.75
    assert (truth.pairs[truth.match].find(syllabus.lookalikes) < 0).all()


def test_copies_make_up_for_too_few_guesses_and_a_guessed_match_is_its_records_best(products):
    _, pool, truth = products
    labels = balanced(truth, 0, 30)
    syllabus = plan_syllabus(labels, lambda: pool, "guide", 3000, NO_PAIRS, 0)
    assert len(syllabus.guessed) < 2000
    assert len(labels) + len(syllabus.guessed) + 2 * len(syllabus.lookalikes) in (2999, 3000)
    odds = fit_guide(pool, labels).log_odds()
    for at in pool.places(syllabus.guessed[syllabus.guesses > 0.5]):
        rivals = (pool.pairs.a == pool.pairs.a[at]) | (pool.pairs.b == pool.pairs.b[at])
        assert odds[rivals].max() <= odds[at] + 1


def test_a_corrupted_copy_keeps_its_mentions_in_place():
    entry = (Cell("name", "a red kettle by Acme Ltd", "product", (Mention(16, 24, "company"),)), Cell("code", "KX-100"))
    random = np.random.default_rng(0)
    copies = [corrupted(entry, random) for _ in range(100)]
    assert len(set(copies)) > 20
    assert {cell.value[a:b] for copy in copies for cell in copy for a, b, _ in cell.mentions} == {"Acme Ltd"}


def test_a_folder_of_other_files_or_a_failed_run_loses_nothing(tmp_path):
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(KatmatchError, match="not a KAER model"), replacing(tmp_path):
        pass
    (tmp_path / CARD_FILE).write_text("{}")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path) as folder:
        (folder / "config.json").write_text("half")
        raise KeyboardInterrupt
    assert (tmp_path / "config.json").read_text() == "mine"
    with pytest.raises(KatmatchError, match="damaged"):
        read_card(tmp_path)


def test_torch_is_imported_only_on_use():
    code = "import sys, engine.kaer.model; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
