"""`apply` with lasting ids, merged records and explanations, and `lookup`."""

from pathlib import Path

import polars as pl
import pytest

from engine.rules.files import to_json
from tests.engine.entities.made import frame, rules
from tests.ui.test_cli import read, run  # noqa: F401

HEADER = "id|name|code"
APPLY = ("apply", "rules.json", "people.csv", "--draft", "--out", "m.csv")
MONTHLY = (*APPLY, "--clusters", "c.csv", "--previous", "c.csv", "--changes", "d.csv", "--merged", "g.csv")


@pytest.fixture
def command(run):  # noqa: F811
    rule_set = rules({"name": "full_name", "code": "identifier"}, {"level:code": 3}, {"level:name": 2})
    Path("rules.json").write_text(to_json(rule_set), encoding="utf-8")
    frame(HEADER, "1|Ann Lee|aa", "2|=Lee|aa", "3|Bob Day|bb", "4|Bob Dayy|", "5|=Cy()|cc").write_csv("people.csv")
    return run


def test_one_file_carries_the_ids_from_month_to_month(command):
    assert "leave out --previous on the first run" in command(*MONTHLY, status=2)
    command(*APPLY, "--clusters", "c.csv", "--changes", "d.csv")
    first = read("c.csv")["cluster"]
    assert read("d.csv")["change"].to_list() == ["new"] * 3
    frame(HEADER, "6|Di Fox|dd", "5|=Cy()|cc", "7|Ann Lee|aa", "1|Ann Lee|aa").write_csv("people.csv")
    assert "2 clusters keep their ids. Changes: 1 new, 0 merged, 0 split, 1 gone." in command(*MONTHLY)
    assert read("g.csv")[1:].rows() == [(first[4], "'=Cy()", "cc"), (first[0], "Ann Lee", "aa")]
    second = read("c.csv")
    command(*MONTHLY)
    assert read("c.csv").equals(second) and read("d.csv").shape == (0, 4)


def test_bad_input_changes_nothing(command):
    frame("table|id|cluster", "left|x|1").write_csv("c.csv")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    assert "c.csv is of other tables" in command(*MONTHLY, status=2)
    assert "need --clusters" in command(*APPLY, "--previous", "c.csv", status=2)
    assert "would replace" in command(
        *APPLY, "--clusters", "n.csv", "--previous", "c.csv", "--merged", "c.csv", status=2
    )
    assert "--merged" in command(*APPLY, "--pairs", "c.csv", "--merged", "g.csv", status=2)
    asking = ("lookup", "rules.json", "people.csv", "--records", "c.csv", "--out", "a.csv")
    assert "is a draft" in command(*asking, status=2)
    assert "c.csv has none of the columns" in command(*asking, "--draft", status=2)
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


def test_explain_adds_the_score_and_what_the_deciding_rule_read(command):
    command(*APPLY, "--explain")
    found = pl.read_csv("m.csv")
    assert found.columns == ["left_id", "right_id", "rule", "score", "level:code", "level:name"]
    assert found.drop("score").rows() == [(1, 2, 1, 4, None), (3, 4, 2, None, 2)] and found["score"].min() > 0
    found.select("left_id", "right_id").write_csv("pairs.csv")
    command(*APPLY, "--explain", "--pairs", "pairs.csv")
    assert pl.read_csv("m.csv").drop("match").equals(found)


def test_lookup_lists_each_record_in_turn(command):
    frame("ref|name", "q-9|DAY, Bob", "q-2|Nobody").write_csv("new.csv")
    command("lookup", "rules.json", "people.csv", "--records", "new.csv", "--out", "a.csv", "--draft", "--top", 2)
    assert read("a.csv").drop("score").rows() == [
        ("q-9", "3", "match", "2"),
        ("q-9", "4", "match", "2"),
        ("q-2", None, "no_match", None),
    ]
