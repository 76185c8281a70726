"""Each equation of HIF-KAT's section 3.1 and 3.3, against a case worked by hand."""

import math

import numpy as np
import pytest
import torch

from engine.hif import Settings
from engine.hif.losses import Guesser, contrast_loss, recovery_loss
from engine.hif.network import Network
from engine.hif.rows import BEGIN, END, NOBODY, PAD, Rows

TINY = Settings(word_size=2, width=2, size=2, heads=1, key_size=1)


def network_with(attributes=2, settings=TINY, **weights):
    network = Network(attributes, settings).requires_grad_(False)
    for name, weight in network.named_parameters():
        weight[:] = torch.tensor(weights.get(name.replace(".", "_"), 0))
    return network


def test_rows_mark_each_value_and_pad_the_rest():
    rows = Rows.of(np.zeros((6, 2)), np.array([0, 1, 0]), np.array([0, 0, 1]), np.array([3, 4, 5]), (2, 2))[:]
    assert rows.words.tolist() == [[BEGIN, END, BEGIN, END, 3, 5], [BEGIN, END, BEGIN, END, 4, PAD]]
    assert rows.owners.tolist() == [[0, 0, 1, 1, 0, 1], [0, 0, 1, 1, 0, NOBODY]]
    moved = rows.rearranged(np.array([[NOBODY, 0], [1, 1]]))
    assert moved.owners.tolist() == [[0, 0, 1, 1, NOBODY, 0], [0, 0, 1, 1, 1, NOBODY]]


def test_agg_weighs_words_by_each_attribute_s_own_attention():
    network = network_with(
        word_attention=[[math.log(3), 0], [0, 0]], pooled_weight=[[[4.0, -4], [8, 0]], [[2, 0], [0, 6]]]
    )
    words = torch.tensor([[[1.0, 0], [0, 1], [1, 0], [0, 1]]])
    # α_0 = (3/4, 1/4), giving ReLU(3 + 2, -3). α_1 = (1/2, 1/2), giving (1, 3).
    torch.testing.assert_close(
        network.aggregate(words, torch.tensor([[0, 0, 1, 1]])), torch.tensor([[[5.0, 0], [1, 3]]])
    )


def test_prop_joins_an_attribute_s_value_with_its_attention_to_the_others():
    network = network_with(
        query_weight=[[math.sqrt(2) * math.log(3), 0]],
        key_weight=[[0.0, 1]],
        value_weight=[[[2.0, -2], [0, 0]], [[0, 0], [4, 8]]],
    )
    values = torch.eye(2)[None]
    # q = (√2 ln 3, 0) and k = (0, 1), so the rows of A are (1/4, 3/4) and (1/2, 1/2). v = (2, -2) and (4, 8).
    torch.testing.assert_close(network.attention(values), torch.tensor([[[[0, 0.75], [0.5, 0]]]]))
    torch.testing.assert_close(network.propagate(values), torch.tensor([[[2.0, 0, 3, 6], [4, 8, 1, 0]]]))


def test_each_head_carries_its_own_part_of_the_values():
    network = network_with(
        settings=Settings(word_size=2, width=2, size=2, heads=2, key_size=1),
        query_weight=[[math.sqrt(2) * math.log(3), 0], [0, 0]],
        key_weight=[[0.0, 1], [0, 1]],
        value_weight=[[[0.0, 0], [0, 0]], [[0, 0], [4, 8]]],
    )
    torch.testing.assert_close(network.propagate(torch.eye(2)[None])[0, 0, 2:], torch.tensor([0.75 * 4, 0.5 * 8]))


def test_hif_is_the_mlp_of_prop_of_agg():
    same = [[1.0, 0], [0, 1]]
    network = network_with(
        pooled_weight=same,
        value_weight=same,
        hidden_weight=[[1.0, 0, 0, 1], [-1, 0, 1, 0]],
        output_weight=[[1.0, 1], [-1, 0]],
        output_bias=[0.0, 10],
    )
    # PROP gives (2, 0, 0, 2) and (0, 4, 1, 0). The hidden layer gives ReLU(4, -2) and (0, 1).
    result = network(torch.tensor([[[2.0, 0], [0, 4]]]), torch.tensor([[0, 1]]))
    torch.testing.assert_close(result, torch.tensor([[[4.0, 6], [1, 10]]]))


@pytest.mark.parametrize("padding", [1, 50])
def test_padding_changes_nothing(padding):
    torch.manual_seed(padding)
    network = Network(3, Settings(word_size=8, width=8, size=4, start_as_mean=False)).double()
    torch.nn.init.normal_(network.word_attention)
    words, owners = torch.randn(5, 9, 8).double(), torch.arange(3).repeat(5, 3)
    pad = torch.nn.functional.pad
    padded = network(pad(words, (0, 0, 0, padding)), pad(owners, (0, padding), value=NOBODY))
    torch.testing.assert_close(padded, network(words, owners), rtol=0, atol=1e-12)


def test_recovery_is_the_cross_entropy_with_the_masked_value_s_bag_of_words():
    vectors = np.array([[0, 0]] * 3 + [[math.log(4), 0], [math.log(3), 0], [0, 0]]) * math.sqrt(2)
    rows = Rows.of(vectors, np.zeros(3, int), np.array([0, 1, 1]), np.array([3, 4, 5]), (1, 2))
    guesser = Guesser(2, 2, 2)
    guesser.layers = torch.nn.Identity()
    embeddings = torch.tensor([[[9.0, 9], [1, 0]]])
    loss = recovery_loss(guesser, embeddings, torch.tensor(vectors).float(), rows, np.array([[False, True]]))
    # The three words are predicted as 4/8, 3/8 and 1/8, and the bag is (0, 1/2, 1/2).
    assert float(loss) == pytest.approx(-(math.log(3 / 8) + math.log(1 / 8)) / 2)


def test_contrast_wants_the_copies_that_are_alike_in_equal_shares():
    copies, own, both = torch.eye(2)[None], np.eye(2, dtype=bool)[None], np.ones((1, 2), bool)
    near, far = 1 / (1 + math.exp(-2)), 1 / (1 + math.exp(2))
    assert float(contrast_loss(copies, 5 * copies, own, both, 0.5)) == pytest.approx(-math.log(near))
    either = (math.log(0.5 / near) + math.log(0.5 / far)) / 2
    assert float(contrast_loss(copies, copies, own | True, both, 0.5)) == pytest.approx(either)
    assert float(contrast_loss(copies, copies, own, np.array([[True, False]]), 0.5)) == 0
