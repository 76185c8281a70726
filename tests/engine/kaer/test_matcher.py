from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from engine.errors import KatmatchError
from engine.kaer.batching import collate
from engine.kaer.matcher import Matcher
from engine.kaer.options import TrainOptions, choose_settings
from engine.kaer.serialise import Cell, Lessons, serialise
from engine.kaer.settings import PAPER_ENCODER, SMALL_ENCODER, Settings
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
    [sequences] = matcher.reader.sequences(ENTRIES, PAIRS[1:2])
    sequence = collate(sequences, np.arange(1), matcher.device)

    def output(one, word):
        torch.manual_seed(0)
        return matcher(replace(one, ids=torch.where(one.knowledge, word, one.ids))).item()

    hidden = replace(sequence, link=sequence.link * sequence.knowledge)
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


@pytest.mark.parametrize("labels", [100, 400, 5743])
@pytest.mark.parametrize("latin", [True, False])
def test_the_defaults_are_the_same_on_a_gpu(monkeypatch, labels, latin):
    on_cpu = choose_settings(TrainOptions(), labels, latin=latin)
    monkeypatch.setattr("engine.kaer.pretrained.best_device", lambda: torch.device("cuda"))
    assert choose_settings(TrainOptions(), labels, latin=latin) == on_cpu
    assert (on_cpu.encoder == SMALL_ENCODER, "multilingual" in on_cpu.encoder) == (latin, not latin)


@pytest.mark.parametrize(("labels", "batch_size", "epochs"), [(100, 16, 5), (400, 16, 5), (5743, 64, 20)])
def test_roberta_gets_the_papers_settings_only_with_thousands_of_labels(monkeypatch, labels, batch_size, epochs):
    monkeypatch.setattr("engine.kaer.pretrained.best_device", lambda: torch.device("cuda"))
    options = TrainOptions(encoder=PAPER_ENCODER)
    settings = choose_settings(options, labels)
    assert settings == Settings(PAPER_ENCODER, "slash", True, None, 512, batch_size, 3e-5, epochs)
    assert (options.warm_count(settings), options.warm_count(Settings())) == (4000, 2000)


def test_cudnn_is_kept_from_planning_attention_for_each_length(tiny_encoders):
    torch.backends.cuda.enable_cudnn_sdp(True)
    Matcher(Settings(tiny_encoders["bert"]))
    assert not torch.backends.cuda.cudnn_sdp_enabled()


MANY = Lessons(ENTRIES, np.tile(PAIRS, (7, 1)), np.tile([1.0, 0.0, 1.0], 7), 12)


def test_the_frozen_layers_read_each_lesson_once_and_in_batches(tiny_encoders):
    matcher, sizes = Matcher(Settings(tiny_encoders["bert"], trained_layers=1, epochs=3)), []
    matcher.halves.frozen[0].register_forward_pre_hook(lambda _, given: sizes.append(len(given[0])))
    train(matcher, MANY)
    assert sizes == [15, 3, 3]


def cramped(encoder, room):
    """A matcher that has memory for `room` pairs, and no dropout. In training it runs out halfway back."""
    matcher = Matcher(Settings(encoder, trained_layers=1, epochs=2))
    for part in matcher.modules():
        if isinstance(part, torch.nn.Dropout):
            part.p = 0.0

    def allocate(tensor):
        if len(tensor) > room:
            raise torch.OutOfMemoryError

    def hook(_, given, output):
        output.register_hook(allocate) if output.requires_grad else allocate(output)

    matcher.encoder.base_model.pooler.register_forward_hook(hook)
    return matcher


def test_running_out_of_memory_halves_the_batch_and_changes_no_result(tiny_encoders):
    def trained(room):
        train(matcher := cramped(tiny_encoders["bert"], room), MANY)
        return matcher.probabilities(ENTRIES, MANY.pairs)

    untrained = cramped(tiny_encoders["bert"], 99).probabilities(ENTRIES, MANY.pairs)
    assert trained(3) == pytest.approx(trained(99), abs=1e-4)
    assert trained(3) != pytest.approx(untrained, abs=1e-3)


def test_no_memory_for_one_pair_is_said_plainly(tiny_encoders):
    matcher = cramped(tiny_encoders["bert"], 0)
    for work in (lambda: train(matcher, MANY), lambda: matcher.probabilities(ENTRIES, PAIRS)):
        with pytest.raises(KatmatchError, match="too little free memory"):
            work()


def test_constrained_tuning_works_in_bfloat16(tiny_encoders, monkeypatch):
    matcher = Matcher(Settings(tiny_encoders["roberta"], "constrained", epochs=2))
    exact = matcher.probabilities(ENTRIES, PAIRS)
    monkeypatch.setattr(
        "engine.kaer.matcher.mixed_precision", lambda device: torch.autocast(device.type, torch.bfloat16)
    )
    assert matcher.probabilities(ENTRIES, PAIRS) == pytest.approx(exact, abs=0.03)
    train(matcher, Lessons(ENTRIES, PAIRS, np.array([1.0, 0.0, 1.0]), 3))
    assert np.isfinite(matcher.probabilities(ENTRIES, PAIRS)).all()
