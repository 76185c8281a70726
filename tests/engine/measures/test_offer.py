import pytest

from engine.measures.offer import is_plain, is_prose, key_attributes, pool_measures
from engine.pipeline import prepare
from tests.engine.makers import table

ROWS = range(60)


@pytest.fixture(params=["Name", "Titel"])
def filings(request):
    """Each applicant files many papers, so its name tells records apart less than the other columns do."""
    columns = {
        request.param: [f"works {'abcdef'[n % 6] * 4}" for n in ROWS],
        "partners": [" ".join(f"p{n}x{word}" for word in "abcdefghijklm") for n in ROWS],
        "serial": [f"A{n * 37}K" for n in ROWS],
        "site": [f"52.{n + 10}1, 4.{n + 10}7" for n in ROWS],
    }
    return request.param, prepare([table(**columns)]).records


def test_the_overall_likeness_leans_on_the_name_and_on_no_code(filings):
    name, records = filings
    assert key_attributes(records) == [name, "partners"]


def test_a_rule_asks_how_a_name_is_spelled_but_not_a_code(filings):
    name, records = filings
    spellings = [one for one in pool_measures(records) if one.metric.name == "edit_similarity"]
    assert {one.attribute: is_plain(one, records) for one in spellings} == {name: True, "serial": False}


@pytest.mark.parametrize(("firms", "prose"), [(600, False), (30, True)])
def test_notes_do_not_make_a_list_of_firms_prose(firms, prose):
    names = [f"Works{n % firms:x}z Ltd" for n in range(600)]
    notes = [" ".join(f"n{n}x{word}" for word in "abcdefghijklm") for n in range(600)]
    assert is_prose(prepare([table(company=names, notes=notes)]).records) == prose


def test_coordinates_are_not_compared_as_text(filings):
    assert {one.metric.name for one in pool_measures(filings[1]) if one.attribute == "site"} == {"level"}
