"""What the labels are doing."""

import numpy as np

from engine.data.labels import Labels
from engine.learning import label_diagnosis
from tests.engine.makers import sample


def test_a_wrong_label_is_the_first_suspect():
    pool, _, labels, _ = sample("products")
    assert labels.match[0]
    assert label_diagnosis.suspects(pool, Labels(labels.pairs, np.r_[False, labels.match[1:]]))[0] == 0


def test_later_labels_change_less():
    pool, _, labels, _ = sample("products")
    assert label_diagnosis.change(pool, labels) < label_diagnosis.change(pool, labels[:20])
