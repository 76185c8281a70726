"""The level of two values, for each kind. With `test_semantics.py` this pins what an approved rule means."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.cleaning.records import line_up
from engine.data.pairs import Pairs
from engine.measures.catalogue import parse_measure
from engine.measures.levels import LADDERS
from engine.measures.scorer import compare
from tests.engine.makers import attribute, table

NAMES = ("different", "resembles", "close", "same", "same")
CASES = """
given_name | Dr José | jose | same
given_name | William | Bill | close
given_name | Katherine | Kathrine | close
given_name | William | W. | resembles
given_name | Anna | Otto | different
given_name | علي | علی | same
given_name | مُحَمَّد | محمد | same
given_name | Алёна | Алена | same
surname | O'Brien | obrien | same
surname | Strauß | STRAUSS | same
surname | Łukasiewicz | Lukasiewicz | same
surname | Παπαδόπουλος | ΠΑΠΑΔΟΠΟΥΛΟΣ | same
surname | ﾀﾅｶ | タナカ | same
surname | Иванов | Ivanov | close
surname | Garcia Lopez | Garcia | close
surname | Smith | Jones | different
full_name | SMITH, Dr John | John Smith | same
full_name | Robert A Vale | Bob Alan Vale | close
full_name | J. Smith | John Smith | resembles
full_name | Mary Smith | Ibrahim Smith | different
organisation | K.R.T. Manufacturing Ltd | KRT Mfg | same
organisation | K R T & Sons | KRT and Sons Inc. | same
organisation | Northern Rail Freight | NRF | close
organisation | Akzo Nobel | Akzo Nobel Coatings | close
organisation | Orvex | Halden | different
address | 3 High Street, Flat 2 | 2/3 High St | same
address | 12 Orchard Road | 12 Orchrad Rd | close
address | Flat 2, 3 High St | 3 High St | resembles
address | Flat 2, 3 High St | Flat 3, 2 High St | different
address | 1/12 Mill Lane | 11/2 Mill Lane | different
address | 1/12 Mill Lane | 112 Mill Lane | different
phone | +44 20 7946 0018 | 020 79460018 | same
phone | 555-201-0100; 555-201-0199 | (555) 201 0199 | same
phone | 020 7946 0018 | 020 7946 0019 | close
phone | 020 7946 0018 | 0113 496 0555 | different
email | Ann <ANN@example.com> | ann@example.com | same
email | ann.lee@example.com | ann.lee@example.org | resembles
identifier | 73-1937264 | 731937264 | same
identifier | 731937264 | 731937246 | close
identifier | 731937264 | 884120553 | different
postcode | 02134 | 2134 | same
postcode | SW1A 1AA | sw1a1aa | same
date | 1973-05-26 | 26.05.1973 | same
date | 1973-05-06 | 1973-06-05 | close
date | 1973-05-06 | 1973-05-28 | resembles
date | 1973-05-26 | 1948-11-02 | different
amount | $1,200.00 | 1200 | same
amount | 1200 | 1190 | close
amount | 1200 | 1500 | different
place | 52.35,4.9 | (52.35, 4.90) | same
place | 52.35,4.9 | 52.353,4.902 | close
place | 52.35,4.9 | 48.85,2.35 | different
category | São Paulo | sao paulo | same
text | C | C++ | different
text | C# | C++ | different
text | Galaxy S10 | Galaxy S10+ | resembles
text | oak desk | desk, oak | close
"""


def level_of(kind, one, other):
    type = {"date": "date", "amount": "number"}.get(kind, "short_text")
    records = line_up([table(a=[one]), table(a=[other])], [attribute("a", type, kind=kind)])
    return compare(records, [parse_measure("level:a")], Pairs.of([0], [1]))[0, 0]


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_levels(case):
    kind, one, other, name = case.split(" | ")
    assert NAMES[int(level_of(kind, one, other))] == NAMES[int(level_of(kind, other, one))] == name


def test_swapped_names_are_close_and_a_value_of_many_records_is_not_rare():
    cells = table(first=["Ida", "Moss", *["Ann"] * 7], last=["Moss", "Ida", *"BCDEFGH"])
    records = line_up([cells], [attribute("first", kind="given_name"), attribute("last", kind="surname")])
    at = np.argsort(records.rows)
    assert compare(records, [parse_measure("level:first")], Pairs.of(at[[0, 2]], at[[1, 3]])).tolist() == [[2, 3]]


VALUES = st.text("ab1 2.,-/#+@é", max_size=9).map("x{}y".format)


@given(st.sampled_from([kind for kind in LADDERS if kind != "date"]), VALUES, VALUES)
def test_any_text_has_a_level_that_is_the_same_both_ways(kind, one, other):
    np.testing.assert_equal(level_of(kind, one, other), level_of(kind, other, one))
