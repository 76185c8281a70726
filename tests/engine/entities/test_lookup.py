"""A look-up gives what a batch of that one record would."""

from datetime import date

import pandas as pd
import polars as pl
import pytest

import engine
from engine.measures.catalogue import parse_measure
from engine.rules.edits import add_rule
from engine.rules.tree import Question
from tests.conftest import SAMPLES
from tests.engine.entities.made import frame, rules

PEOPLE = pl.read_csv(SAMPLES / "people/left.csv", infer_schema=False).sort("last_name").head(300)
KINDS = {"first_name": "given_name", "last_name": "surname", "date_of_birth": "date", "phone": "phone"}
SAME_PERSON = {"level:first_name": 2, "level:date_of_birth": 3}, {"level:phone": 4, "level:last_name": 2}
SMALL = frame(
    "id|first_name|last_name|date_of_birth|phone",
    "1|William|Smith|1970-03-04|212-555-0188",
    "2|William|Smith|1970-03-04|212-555-0188",
    "3|Wilma|Smith|1970-03-04|000-000-0000",
    "4|Ann|Jones|1981-12-25|000-000-0000",
)


def matches(answers):
    return set(answers.filter(verdict="match").select("id", "rule", "score").iter_rows())


def in_batch(rule_set, query, *tables):
    found = engine.apply(rule_set, *tables, explain=True).filter(left_id=query["id"][0])
    return set(found.select("right_id", "rule", "score").iter_rows())


def test_one_table_agrees_with_the_batch():
    rule_set = rules(KINDS, *SAME_PERSON)
    queries = PEOPLE.filter(pl.col("phone").is_duplicated()).drop_nulls("phone").gather_every(9)
    table = PEOPLE.join(queries, on="id", how="anti")
    answers = engine.Lookup(rule_set, table).find(queries)
    assert answers.columns == ["query_id", "id", "verdict", "rule", "score"] and len(matches(answers)) > 3
    for query in queries.head(5).iter_slices(1):
        assert matches(answers.filter(query_id=query["id"][0])) == in_batch(rule_set, query, pl.concat([query, table]))


def test_words_leads_and_the_limit_on_partners_agree_with_the_batch():
    left, right = (pl.read_csv(SAMPLES / f"products/{side}.csv", infer_schema=False) for side in ("left", "right"))
    left, right = left[:, :2].rename({left.columns[1]: "name"}), right[:, :2].rename({right.columns[1]: "name"})
    leading = {"rare_letters.lead_either": 0.1, "rare_words:name": 0.3}
    rule_set = rules({"name": "text"}, leading, {"overall:name": 0.5}, tables=2, linkage="many_to_one")
    answers = engine.Lookup(rule_set, right).find(left.head(6))
    assert len(matches(answers)) > 1
    for query in left.head(6).iter_slices(1):
        assert matches(answers.filter(query_id=query["id"][0])) == in_batch(rule_set, query, query, right)


def test_a_record_is_cleaned_as_the_table_is_and_may_lack_fields():
    lookup = engine.Lookup(rules(KINDS, *SAME_PERSON), SMALL, day_first=True)
    for born in ("04/03/1970", "4 March 1970", date(1970, 3, 4), pd.Timestamp("1970-03-04")):
        found = lookup.find({"First Name": " BILL ", "date_of_birth": born, "phone": float("nan")})
        assert found.select("id", "verdict").rows() == [("1", "match"), ("2", "match"), ("3", "no_match")]
    assert lookup.find({"last_name": "Smyth", "phone": 2125550188}, top=1)["id", "rule"].rows() == [("1", "2")]
    assert "match" not in lookup.find({"last_name": "Jones", "phone": "000-000-0000"})["verdict"]
    assert lookup.find({"id": "q", "first_name": "Zzyzx"}).rows() == [("q", None, "no_match", None, None)]


def test_a_code_that_looks_like_a_date_stays_a_code():
    table = frame("id|account", "1|20240131", "2|77345019", "3|55120945")
    lookup = engine.Lookup(rules({"account": "identifier"}, {"level:account": 3}), table)
    assert lookup.find({"account": "20240131"})["id", "verdict"].row(0) == ("1", "match")


def test_a_second_match_loses_to_the_limit_on_partners():
    lookup = engine.Lookup(rules(KINDS, *SAME_PERSON, tables=2, linkage="many_to_one"), SMALL)
    found = lookup.find({"first_name": "Bill", "date_of_birth": "1970-03-04"}, top=2)
    assert found["verdict", "rule"].rows() == [("match", "1"), ("no_match", "partners")]


def test_every_match_of_a_large_group_and_of_an_always_rule_is_listed():
    table = pl.DataFrame({"id": range(900), "name": [f"n{n}" for n in range(900)], "team": ["red", "blue"] * 450})
    kinds = {"name": "text", "team": "category"}
    always = add_rule(
        rules(kinds, {"level:name": 3}), "match", [(Question(parse_measure("level:team"), 3, False), True)]
    )
    for rule_set in (always, rules(kinds, {"level:team": 3})):
        assert len(matches(engine.Lookup(rule_set.changed(task="link"), table).find({"team": "RED"}))) == 450


def test_any_of_three_tables_is_searched_with_the_columns_of_any():
    columns = {"name": [("name",), ("who",), ("first", "last")], "phone": [("phone",), (), ("tel",)]}
    combined = rules({"name": "full_name", "phone": "phone"}, {"level:name": 2}, tables=3, columns=columns)
    for table in (
        frame("id|who", "7|Lee, Ann"),
        frame("id|name|phone", "7|Ann Lee|"),
    ):
        lookup = engine.Lookup(combined, table)
        for record in ({"first": "Ann", "last": "Lee"}, {"who": "ANN LEE", "tel": "1"}):
            assert lookup.find(record)["id", "verdict"].rows() == [("7", "match")]


def test_a_query_without_a_compared_column_is_refused():
    lookup = engine.Lookup(rules(KINDS, *SAME_PERSON), SMALL)
    for record in ({"colour": "red"}, {}, frame("id|colour", "1|red")):
        with pytest.raises(engine.KatmatchError, match=r"none of the columns that the rules compare.*“first_name”"):
            lookup.find(record)
