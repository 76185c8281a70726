import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from engine.data.pairs import Pairs
from engine.errors import KatmatchError
from engine.hif import embedder, hif_bytes, train_hif
from engine.hif.corpus import twins_and_rivals
from engine.hif.rows import NOBODY
from engine.hif.training import Corpus, fit, split
from engine.hif.words import read_rows


def test_training_recovers_a_masked_value_from_another_attribute(records_of, shops, model, quick):
    records = records_of([(f"shop {name[0]}", city, country) for name, city, country in shops])
    rows, alone = read_rows(records, np.arange(len(records)), model.lexicon), np.arange(200)
    known, unseen = np.split(np.random.default_rng(0).permutation(len(rows)), [200])
    as_published = replace(quick, contrast=0, recovery=1, mask=0.4, move=0, drop=0, rate=0.01, rounds=20, patience=9)
    learner = fit(Corpus(rows[known], alone, alone), as_published, 0, lambda result: None)
    rows = rows[unseen]
    truth = rows.words[rows.real & (rows.owners == 2)]
    masked = rows.rearranged(np.tile([0, 1, NOBODY], (len(rows), 1)))
    with torch.no_grad():
        scores = learner.guesser(learner.network.read(masked, learner.vectors)[:, 2], learner.vectors)
    assert len(set(truth)) == 4
    assert (scores.argmax(1).numpy() == truth).mean() > 0.95


def test_a_value_is_recognised_in_the_wrong_column(records_of, records, shops, embedding, quick):
    model = train_hif(records, embedding=embedding, settings=replace(quick, rounds=10))
    clean = shops[:60]
    moved = [(f"{name} {city}", "", "") for name, city, _ in clean]
    both = records_of(clean, moved, attributes=records.attributes)
    cities = embedder(model, both)(np.arange(len(both)))[:, 1]
    cities /= np.linalg.norm(cities, axis=1, keepdims=True)
    truth = np.array([clean[row][1] for row in both.rows])
    assert (truth[(cities[60:] @ cities[:60].T).argmax(axis=1)] == truth[60:]).mean() > 0.9
    assert model.reliance[2, 1] > 0 and np.allclose(model.reliance.sum(axis=1), 1, atol=0.01)


def test_the_same_records_in_any_order_and_the_same_seed_give_the_same_bytes(
    records_of, shops, embedding, model, quick
):
    again = records_of(shops[::-1])
    assert hif_bytes(train_hif(again, embedding=embedding, settings=quick)) == hif_bytes(model)
    assert hif_bytes(train_hif(again, embedding=embedding, settings=quick, seed=1)) != hif_bytes(model)


def test_training_stops_by_its_held_out_loss_and_keeps_its_best_round(records, embedding, quick):
    shares, rounds = [], []
    settings = replace(quick, rate=0.05, rounds=200, steps=2, patience=2)
    model = train_hif(
        records, embedding=embedding, settings=settings, progress=lambda s, _: shares.append(s), on_round=rounds.append
    )
    best = int(np.argmin([one.held_out for one in model.curve]))
    assert len(model.curve) == best + 3 < 200
    assert tuple(rounds) == model.curve and shares == sorted(shares)


def test_a_large_table_is_sampled(records, embedding, quick):
    assert train_hif(records, embedding=embedding, settings=replace(quick, sample=50, rounds=1)).records == 50


def test_twins_are_clearly_each_other_s_best_and_are_held_out_together():
    pairs = Pairs.of([0, 1, 0, 2, 3, 4], [5, 6, 6, 7, 7, 8])
    twins, rivals = twins_and_rivals(pairs, np.array([0.9, 0.9, 0.6, 0.8, 0.79, 0.3]), 9)
    assert twins.tolist() == [5, 6, 2, 3, 4, 0, 1, 7, 8]
    assert rivals.tolist() == [6, 1, 2, 3, 4, 5, 0, 7, 8]
    twins = np.arange(100) ^ 1
    training, held_out = split(twins, np.random.default_rng(0))
    assert set(twins[held_out]) == set(held_out) and sorted([*training, *held_out]) == list(range(100))


def test_one_column_and_identical_records_train(records_of, embedding, quick):
    records = records_of([("the same",)] * 11 + [("another",)], header=("name",))
    model = train_hif(records, embedding=embedding, settings=replace(quick, rounds=1))
    assert np.isfinite(embedder(model, records)(np.arange(12))).all()


def test_too_few_records_are_refused(records_of, shops, embedding):
    with pytest.raises(KatmatchError, match="at least 10 records"):
        train_hif(records_of(shops[:5]), embedding=embedding)


def test_importing_the_package_leaves_torch_alone():
    subprocess.run([sys.executable, "-c", "import sys, engine.hif; assert 'torch' not in sys.modules"], check=True)
