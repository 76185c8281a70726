from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from engine.errors import KatmatchError
from engine.kaer.batching import collate
from engine.kaer.matcher import Matcher
from engine.kaer.serialise import Cell, Lessons, serialise
from engine.kaer.settings import PAPER_ENCODER, SMALL_ENCODER, Settings, default_encoder, settings_for
from engine.kaer.training import train

ENTRIES = [(Cell("name", "help", "song"),), (Cell("name", "let it be, and more besides", "song"), Cell("year", "1970"))]
PAIRS = np.array([[0, 0], [0, 1], [1, 1]])
FAMILIES = pytest.mark.parametrize("family", ["bert", "roberta"])


@pytest.fixture(autouse=True)
def full_precision(monkeypatch):
    monkeypatch.setattr(
        "engine.kaer.matcher.mixed_precision", lambda device: torch.autocast(device.type, enabled=False)
    )


@FAMILIES
@pytest.mark.parametrize(("training", "layers"), [(False, 1), (True, 1), (True, None)])
def test_a_token_hidden_from_all_others_changes_nothing(tiny_encoders, family, training, layers):
    matcher = Matcher(Settings(tiny_encoders[family], "constrained", trained_layers=layers)).train(training)
    [sequence] = matcher.sequences(ENTRIES, PAIRS[1:2])

    def output(one, word):
        torch.manual_seed(0)
        return matcher(collate([replace(one, ids=np.where(one.knowledge, word, one.ids))], matcher.device)).item()

    hidden = replace(sequence, link=np.where(sequence.knowledge, sequence.link, 0))
    assert output(hidden, 2000) == output(hidden, 3000)
    assert output(sequence, 2000) != output(sequence, 3000)


@FAMILIES
@pytest.mark.parametrize("prompting", ["slash", "constrained"])
@pytest.mark.parametrize("layers", [1, 2, None])
def test_without_knowledge_it_computes_what_the_plain_encoder_does(tiny_encoders, family, prompting, layers, tmp_path):
    matcher = Matcher(Settings(tiny_encoders[family], prompting, marks=False, trained_layers=layers))
    for name, weight in matcher.encoder.named_parameters():  # A fresh encoder's are all zero, and would hide a slip.
        if name.endswith("bias"):
            weight.data.normal_(std=0.2)
    matcher.save(tmp_path)
    plain = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path).eval()
    entries = [tuple(cell._replace(column_type=None) for cell in entry) for entry in ENTRIES]
    texts = [[serialise(entries[at], prompting) for at in pair] for pair in PAIRS]
    expected = [plain(**matcher.reader.tokenizer(*pair, return_tensors="pt")).logits.sigmoid().item() for pair in texts]
    assert matcher.probabilities(entries, PAIRS) == pytest.approx(expected, abs=1e-5)


def test_the_same_seed_trains_the_same_weights(tiny_encoders):
    def trained(seed):
        matcher = Matcher(Settings(tiny_encoders["roberta"], "constrained", epochs=2, batch_size=2, seed=seed))
        train(matcher, Lessons(ENTRIES, PAIRS, np.array([1.0, 0.0, 1.0]), 2))
        return matcher.probabilities(ENTRIES, PAIRS).tolist()

    assert trained(1) == trained(1) != trained(2)


@pytest.mark.parametrize(("layers", "learning"), [(1, [False, True]), (None, [True, True])])
def test_only_the_last_layers_learn(tiny_encoders, layers, learning):
    matcher = Matcher(Settings(tiny_encoders["bert"], trained_layers=layers))
    weights = [layer.attention.self.key.weight for layer in matcher.encoder.base_model.encoder.layer]
    before = [weight.clone() for weight in weights]
    train(matcher, Lessons(ENTRIES, PAIRS, np.array([1.0, 0.0, 1.0]), 3))
    assert [not torch.equal(*both) for both in zip(weights, before, strict=True)] == learning


def test_an_encoder_without_positions_refuses_only_constrained_tuning(tiny_encoders, tmp_path):
    config = transformers.FunnelConfig(d_model=16, n_head=2, d_head=8, d_inner=16, block_sizes=[1])
    transformers.FunnelBaseModel(config).save_pretrained(tmp_path)
    transformers.BertTokenizer.from_pretrained(tiny_encoders["bert"]).save_pretrained(tmp_path)
    assert np.isfinite(Matcher(Settings(str(tmp_path), "slash")).probabilities(ENTRIES, PAIRS)).all()
    with pytest.raises(KatmatchError, match="cannot take soft positions"):
        Matcher(Settings(str(tmp_path), "constrained"))


def test_a_text_generator_is_refused(tmp_path):
    transformers.GPT2Model(transformers.GPT2Config(n_embd=8, n_head=2, n_layer=1)).save_pretrained(tmp_path)
    transformers.GPT2Tokenizer().save_pretrained(tmp_path)
    with pytest.raises(KatmatchError, match="not an encoder"):
        Matcher(Settings(str(tmp_path)))


def test_pickled_weights_are_refused(tiny_encoders, tmp_path):
    model = transformers.AutoModel.from_pretrained(tiny_encoders["bert"])
    model.config.save_pretrained(tmp_path)
    torch.save(model.state_dict(), tmp_path / "pytorch_model.bin")
    with pytest.raises(KatmatchError, match="safetensors"):
        Matcher(Settings(str(tmp_path)))


def test_a_gpu_gets_the_papers_encoder_and_settings():
    assert default_encoder(gpu=False, latin=True) == SMALL_ENCODER
    assert "multilingual" in default_encoder(gpu=False, latin=False)
    paper = settings_for(default_encoder(gpu=True, latin=True), width=768, gpu=True, labels=5000)
    assert (paper.encoder, paper.batch_size, paper.max_length, paper.learning_rate, paper.epochs) == (
        PAPER_ENCODER,
        64,
        512,
        3e-5,
        20,
    )


def test_constrained_tuning_works_in_bfloat16(tiny_encoders, monkeypatch):
    matcher = Matcher(Settings(tiny_encoders["roberta"], "constrained", epochs=2))
    exact = matcher.probabilities(ENTRIES, PAIRS)
    monkeypatch.setattr(
        "engine.kaer.matcher.mixed_precision", lambda device: torch.autocast(device.type, torch.bfloat16)
    )
    assert matcher.probabilities(ENTRIES, PAIRS) == pytest.approx(exact, abs=0.03)
    train(matcher, Lessons(ENTRIES, PAIRS, np.array([1.0, 0.0, 1.0]), 3))
    assert np.isfinite(matcher.probabilities(ENTRIES, PAIRS)).all()
