"""Labels and partner limits."""

import numpy as np
import pytest

from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.entities.matches import best_partners, final_matches, seats_of, strength
from engine.entities.outcome import Outcome
from engine.rules.evaluator import decide
from tests.engine.makers import sample


def test_labels_overrule_the_rules_and_are_marked():
    pool, _, _, rule_set = sample("products")
    decisions = decide(rule_set, pool.scorer)
    refused, added = (decisions.pairs[decisions.where(verdict)][:1] for verdict in ("match", "no_match"))
    matches = Outcome(decisions, pool.scorer, Labels(refused + added, np.array([False, True]))).matches
    assert matches.pairs.find(refused)[0] == -1 and matches.rule[int(matches.pairs.find(added)[0])] == "label"
    assert len(matches.pairs) == decisions.where("match").sum()


@pytest.mark.parametrize(("linkage", "limited"), [("one_to_one", "ab"), ("many_to_one", "a"), ("one_to_many", "b")])
def test_partners_can_be_limited(linkage, limited):
    pool, truth, _, rule_set = sample("products")
    everything = rule_set.with_tree("match").edited(linkage=linkage)
    pairs = final_matches(decide(everything, pool.scorer), pool.scorer).pairs
    assert [len(set(getattr(pairs, side))) == len(pairs) for side in "ab"] == [side in limited for side in "ab"]
    assert (pairs.find(truth) >= 0).mean() > 0.7  # By chance it would be about one in five.


@pytest.mark.parametrize("linkage", ["one_to_one", "many_to_one", "one_to_many"])
def test_ranking_only_the_contested_pairs_changes_nothing(linkage):
    pool, _, _, rule_set = sample("products")
    decisions = decide(rule_set.edited(linkage=linkage), pool.scorer)
    added = decisions.pairs[decisions.where("no_match")][::200]
    everything = decisions.pairs[decisions.where("match")] + added
    best = everything[
        best_partners(
            everything,
            strength(rule_set, pool.scorer, everything),
            added.find(everything) >= 0,
            seats_of(everything, pool.scorer.records.layout, decisions.rule_set.limited),
        )
    ]
    found = Outcome(decisions, pool.scorer, Labels(added, np.ones(len(added), bool))).matches.pairs
    assert len(best) < len(everything) and found.keys.tolist() == best.keys.tolist()


def test_a_pairs_fate_is_what_is_delivered_and_names_its_cause():
    pool, _, _, rule_set = sample("products")
    decisions = decide(rule_set.with_tree("match").edited(linkage="one_to_one"), pool.scorer)
    kept, refused = (final_matches(decisions, pool.scorer).pairs[[at]] for at in (0, 1))
    outcome = Outcome(decisions, pool.scorer, Labels(refused, np.array([False])))
    beaten = decisions.pairs[decisions.pairs.a == kept.a[0]].without(kept)[:1]
    fates = [outcome.fate(pair) for pair in (kept, refused, beaten)]
    assert [(one.verdict, one.cause, one.rule.verdict) for one in fates] == [
        ("match", "rule", "match"),
        ("no_match", "label", "match"),
        ("no_match", "partners", "match"),
    ]
    assert kept in fates[2].winners

    far = Pairs.of(np.zeros(700, int), np.arange(600, 1300)).without(decisions.pairs)[:1]
    unlimited = Outcome(decide(rule_set.with_tree("match"), pool.scorer), pool.scorer)
    assert (unlimited.fate(far).verdict, unlimited.fate(far).cause) == ("no_match", "search")
