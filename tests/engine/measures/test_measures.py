import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.cleaning.records import line_up
from engine.data.pairs import NO_PAIRS, Pairs
from engine.measures.catalogue import Measure, parse_measure
from engine.measures.lead import lead
from engine.measures.metrics import METRICS
from engine.measures.offer import table_one_measures
from engine.measures.scorer import Scorer
from tests.engine.makers import attribute, sample, table

PLAIN = [
    metric
    for metric in METRICS.values()
    if not metric.needs_hif and metric.name not in ("weighted_agreement", "points")
]


def measured(name, left, right, type="short_text", elsewhere=None):
    tables = table(id=["1"], a=[left], b=["kept"]), table(id=["1"], a=[right], b=[elsewhere or "other"])
    records = line_up(tables, [attribute("a", type), attribute("b")])
    return float(Scorer(records, NO_PAIRS).on_pairs([parse_measure(name)], Pairs.of([0], [1]))[name][0])


@pytest.mark.parametrize(
    ("name", "left", "right", "value"),
    [
        ("exact:a", "Café", "cafe", 1),
        ("exact:a", "cafe", "cafes", 0),
        ("edit_distance:a", "kitten", "sitting", 3),
        ("edit_similarity:a", "kitten", "sitting", 1 - 3 / 7),
        ("jaro:a", "martha", "marhta", 0.9444),
        ("jaro_winkler:a", "martha", "marhta", 0.9611),
        ("monge_elkan:a", "martha jones", "jones marhta", (1 + 0.9611) / 2),
        ("smith_waterman:a", "xxabcdyy", "abcd", 1),
        ("jaccard_words:a", "red oak desk", "oak desk lamp", 2 / 4),
        ("cosine_words:a", "red oak desk", "oak", 1 / 3**0.5),
        ("jaccard_letters:a", "abc", "abd", 1 / 5),
        ("codes:a", "Sony PS-LX350H", "turntable pslx350h", 1),
        ("codes:a", "Sony pslx350h", "turntable ps lx 350 h", 1),
        ("codes:a", "Sony PS-LX350H", "Sony PS-LX250H", 0),
        ("codes:a", "Sony", "Sony", np.nan),
        ("numbers_either:a", "cable 5 m", "5 m cable 2 pack", 1),
        ("numbers_both:a", "cable 5 m", "cable 6 m", 0),
        ("difference:a", "1996.0", "1999", 3),
        ("relative_difference:a", "80", "100", 0.2),
        ("relative_difference:a", "0", "0", 0),
        ("days_apart:a", "2024-02-28", "2024-03-01", 2),
        ("agreeing", "same", "same", 1),
        ("differing", "same", "same", 1),
        ("weighted_agreement:a=3&b=1", "martha", "Martha", 3 / 4),
        ("weighted_agreement:a=3&b=1", "martha", "marthe", 3 / 4 * 2 / 3),
        ("weighted_agreement:a=3&b=1", "martha", None, 3 / 4 / 2),
        ("weighted_agreement:a=1", "martha", "martha jones", 1),
        ("weighted_agreement:a=1", "martha", "joe", 0),
        ("weighted_agreement:a=1", None, None, np.nan),
    ],
)
def test_worked_cases(name, left, right, value):
    assert measured(name, left, right, "date" if "days" in name else "short_text") == pytest.approx(
        value, abs=1e-4, nan_ok=True
    )


def test_a_misplaced_value_is_found_anywhere():
    assert measured("found_left:a", "ada lovelace", None, elsewhere="notes by Ada Lovelace") == 1


def test_rare_words_count_for_more():
    names = ["acme zorblax", "best zorblax", "acme qux", *(f"acme item{n}" for n in range(30))]
    records = line_up([table(id=list(map(str, range(33))), a=names)], [attribute("a")])
    pairs = records.locate(pl.Series(["0", "0"]), pl.Series(["1", "2"]), "pairs")
    rare, common = Scorer(records, NO_PAIRS).on_pairs([parse_measure("rare_words:a")], pairs)["rare_words:a"]
    assert rare > 5 * common > 0


@pytest.mark.parametrize("metric", [m for m in PLAIN if m.scopes and m.scopes != ("record",)], ids=lambda m: m.name)
def test_two_missing_values_neither_agree_nor_differ(metric):
    assert np.isnan(measured(f"{metric.name}:a", None, None))


@given(st.text("abc", min_size=1, max_size=9), st.text("abc", min_size=1, max_size=9))
def test_smith_waterman_equals_the_textbook_table(one, other):
    cells = np.zeros((len(one) + 1, len(other) + 1))
    for i, j in np.ndindex(len(one), len(other)):
        cells[i + 1, j + 1] = max(0, cells[i, j] + (one[i] == other[j]), cells[i, j + 1] - 1, cells[i + 1, j] - 1)
    assert measured("smith_waterman:a", one, other) == pytest.approx(cells.max() / min(len(one), len(other)), abs=1e-4)


WORDS = st.lists(st.sampled_from(["anna", "anne", "berg", "lind", "k", "12"]), max_size=3).map(" ".join)


@given(WORDS.filter(bool), WORDS.filter(bool), WORDS)
def test_a_column_agrees_by_its_spelling_or_by_standing_whole_in_the_other_record(one, other, elsewhere):
    spelling, found, agreement = (
        measured(name, one, other, elsewhere=elsewhere)
        for name in ("edit_similarity:a", "found_either:a", "weighted_agreement:a=1")
    )
    assert agreement == pytest.approx(1 if found == 1 else max(0, 2 * spelling - 1), abs=1e-3)


def test_table_one_is_offered_by_type():
    types = ["boolean", "number", "word", "short_text", "medium_text", "long_text"]
    records = line_up([table(**{type: ["x", "y"] for type in types})], [attribute(type, type) for type in types])
    assert [sum(m.attribute == type for m in table_one_measures(records)) for type in types] == [1, 4, 6, 7, 5, 2]


def test_a_pairs_values_do_not_depend_on_the_others_measured_with_it():
    pool = sample("products")[0]
    measures = [
        *pool.measures,
        parse_measure("weighted_agreement.lead_both:model=3&brand=1"),
        *(Measure(metric, "name") for metric in PLAIN),
    ]
    fresh = Scorer(pool.scorer.records, pool.scorer.candidates)
    few, everything = fresh.on_pairs(measures, fresh.candidates[::500]), fresh.on_candidates(measures)
    for name, values in few.items():
        np.testing.assert_array_equal(values, everything[name][::500], name)


def lead_of(side, records, pairs, values):
    return lead(parse_measure(f"rare_letters.lead_{side}"), records, pairs, values, pairs, values)


def test_against_a_batch_a_record_is_taken_to_have_an_unseen_rival():
    records = line_up([table(a=["x"]), table(a=list("abcdefghijkl"))], [attribute("a")])
    pairs, values = Pairs.of([0, 0], [1, 2]), np.array([0.7, 0.5], np.float32)
    leads = [lead_of(side, records, pairs, values)[0] for side in ("left", "right", "both", "either")]
    assert leads == pytest.approx([0.2, 0.12, 0.12, 0.2])


@given(st.dictionaries(st.tuples(st.integers(0, 3), st.integers(4, 7)), st.sampled_from([0, 0.25, 0.5, 1]), min_size=1))
def test_lead_is_similarity_less_the_best_rivals(scores):
    pairs, values = Pairs.of(*zip(*scores, strict=True)), np.array(list(scores.values()), np.float32)
    records = line_up([table(a=list("abcd")), table(a=list("efgh"))], [attribute("a")])
    leads = {side: lead_of(side, records, pairs, values) for side in ("left", "right", "both", "either")}
    for place, (pair, own) in enumerate(scores.items()):
        left, right = (
            own - max([v for p, v in scores.items() if p != pair and p[side] == pair[side]], default=0)
            for side in (0, 1)
        )
        assert [leads[side][place] for side in ("left", "right", "both", "either")] == [
            left,
            right,
            min(left, right),
            max(left, right),
        ]
