import numpy as np
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.labels import NO_LABELS
from engine.errors import KatmatchError
from engine.evaluation.scores import Score
from engine.learning.active_sampler import next_pair, simulated_labels
from engine.learning.guide import fit_guide
from engine.learning.induction import paper
from engine.learning.induction.beam_search import admissible
from engine.learning.induction.thresholds import tidied
from engine.learning.learner import LearnOptions
from engine.measures.catalogue import parse_measure
from engine.pipeline import learn
from engine.rules.evaluator import decide, first_rule
from engine.rules.glossary import learning_notes
from engine.rules.tree import Node, Question, depth, has_evidence, leaves, nodes
from tests.engine.makers import MEASURES, prepared, rule_set_of, sample


def matched(tree, values):
    rules = rule_set_of(tree).rules
    named = {measure.name: row for measure, row in zip(MEASURES, values, strict=True)}
    return np.array([rule.verdict == "match" for rule in rules])[first_rule(rules, named, values.shape[1])]


def score(name, rule_set):
    pool, truth, *_ = sample(name)
    return Score.of(decide(rule_set, pool.scorer).where("match"), truth.find(pool.scorer.candidates) >= 0)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([1, 3, None]), st.sampled_from([0, 0.25]), st.booleans())
def test_a_converted_tree_decides_as_the_librarys_own(seed, most_depth, gaps, boosted):
    rng = np.random.default_rng(seed)
    values = rng.random((3, 120)).round(2).astype(np.float32)
    match = values[0] - values[1] + rng.normal(0, 0.3, 120) > 0
    values[rng.random(values.shape) < gaps] = np.nan
    match |= np.isnan(values[2])  # So that being missing is itself worth a split.
    fit, convert = (paper.fit_xgboost, paper.from_xgboost) if boosted else (paper.fit_id3, paper.from_id3)
    model = fit(paper.likeness(MEASURES, values), match, most_depth, seed)
    tree = convert(model, MEASURES)

    cuts = np.array([node.question.threshold for node in nodes(tree).values()], np.float32)
    points = np.concatenate([cuts, np.nextafter(cuts, np.float32(9)), np.nextafter(cuts, np.float32(-9)), [np.nan] * 3])
    probes = np.hstack([values, rng.choice(points[~(np.abs(points) > 1e20)], (3, 600)).astype(np.float32)])
    x = paper.likeness(MEASURES, probes)
    own = model.predict(xgboost.DMatrix(x)) > 0.5 if boosted else model.predict(x)
    assert (matched(tree, probes) == own).all()
    named = {measure.name: row for measure, row in zip(MEASURES, values, strict=True)}
    assert (matched(tidied(tree, named), values) == own[:120]).all()


def test_tidying_rounds_thresholds_and_merges_like_siblings():
    name, price, _ = MEASURES
    tree = Node(Question(name, 0.7183), Node(Question(price, 0.2), "match", "match"), "no_match")
    values = {name.name: np.float32([0.61, 0.83]), price.name: np.float32([0.1, 0.3])}
    assert tidied(tree, values) == Node(Question(name, 0.7), "match", "no_match")


@pytest.mark.parametrize("name", ["products", "people"])
def test_the_guided_tree_is_small_defensible_and_accurate(name):
    rule_set = sample(name)[3]
    matching, counts = (
        [rule for rule in rule_set.rules if rule.verdict == "match"],
        decide(rule_set, sample(name)[0].scorer).counts,
    )
    assert len(matching) <= 6 and all(len(rule.steps) <= 5 and has_evidence(rule.steps) for rule in matching)
    assert min(counts.values()) > 1 and rule_set.rules[-1].text == "Otherwise no match."
    for steps, _ in leaves(rule_set.tree).values():
        assert len({question for question, _ in steps}) == len(steps)
    assert score(name, rule_set).f1 > 0.85


@pytest.mark.parametrize("options", [LearnOptions("id3"), LearnOptions("xgboost"), LearnOptions("id3", None)])
def test_the_papers_inducers_give_the_same_type(options):
    pool, _, labels, _ = sample("people")
    rule_set = learn(prepared("people"), pool, labels, options)
    verdicts = decide(rule_set, pool.scorer, labels.pairs).where("match")
    assert rule_set.learning.method == options.method and np.mean(verdicts == labels.match) > 0.8


def test_options_limit_depth_and_attributes():
    pool, _, labels, _ = sample("products")
    rule_set = learn(prepared("products"), pool, labels, LearnOptions(depth=2, attributes=("name", "price")))
    assert 0 < depth(rule_set.tree) <= 2 and {m.attribute for m in rule_set.measures} <= {"name", "price"}


def test_a_wanted_precision_trades_recall_for_it_and_says_so():
    pool, _, labels, balanced = sample("people")
    aimed = learn(prepared("people"), pool, labels, LearnOptions(precision=0.999))
    strict, usual = score("people", aimed), score("people", balanced)
    assert strict.precision > usual.precision and strict.found < usual.found
    assert aimed.learning.recall == pytest.approx((usual.recall, strict.recall), abs=0.1)
    assert "Aiming at 99.9% precision" in learning_notes(aimed.learning)[0]


def test_labels_of_one_kind_are_refused():
    pool, _, labels, _ = sample("products")
    with pytest.raises(KatmatchError, match="label some non-matches too"):
        learn(prepared("products"), pool, labels[labels.match])


def test_the_loop_asks_each_pair_once_and_both_kinds():
    pool, _, labels, _ = sample("products")
    assert len(labels.pairs.unique()) == 80 and 0.25 < labels.match.mean() < 0.75
    assert (fit_guide(pool, labels).weights >= 0).all()
    assert len(next_pair(pool, NO_LABELS, passed=pool.pairs)) == 0


def test_nothing_but_the_answers_reaches_the_learner():
    pool, _, labels, _ = sample("products")
    from_answers_alone = simulated_labels(pool, labels.pairs[labels.match], 80)
    assert (from_answers_alone.pairs.keys == labels.pairs.keys).all()


def test_no_question_comes_twice_down_a_path():
    code, alike = parse_measure("codes:model"), Question(parse_measure("overall:name"), 0.6)
    inner = Node(Question(code, 1, missing=True), Node(alike, "match", "no_match"), "no_match")
    assert admissible(inner) and not admissible(Node(Question(code, 1), "match", inner))
