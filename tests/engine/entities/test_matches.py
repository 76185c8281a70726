"""Labels and partner limits."""

import numpy as np
import pytest

from engine.data.labels import Labels
from engine.entities.matches import final_matches
from engine.rules.evaluator import decide
from tests.engine.makers import sample


def test_labels_overrule_the_rules_and_are_marked():
    pool, _, _, rule_set = sample("products")
    decisions = decide(rule_set, pool.scorer)
    refused, added = (decisions.pairs[decisions.where(verdict)][:1] for verdict in ("match", "no_match"))
    matches = final_matches(decisions, pool.scorer, Labels(refused + added, np.array([False, True])))
    assert matches.pairs.find(refused)[0] == -1 and matches.rule[int(matches.pairs.find(added)[0])] == "label"
    assert len(matches.pairs) == decisions.where("match").sum()


@pytest.mark.parametrize(("linkage", "limited"), [("one_to_one", "ab"), ("many_to_one", "a"), ("one_to_many", "b")])
def test_partners_can_be_limited(linkage, limited):
    pool, truth, _, rule_set = sample("products")
    everything = rule_set.with_tree("match").edited(linkage=linkage)
    pairs = final_matches(decide(everything, pool.scorer), pool.scorer).pairs
    assert [len(set(getattr(pairs, side))) == len(pairs) for side in "ab"] == [side in limited for side in "ab"]
    assert (pairs.find(truth) >= 0).mean() > 0.7  # By chance it would be about one in five.
