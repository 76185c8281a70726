"""Merged records."""

import json

import polars as pl
import pytest

import engine
from engine.rules.differences import differences
from engine.rules.files import from_json, to_json
from tests.engine.entities.made import frame, rules

KINDS = {"code": "identifier", "name": "given_name", "phone": "phone"}
BY_CODE = rules(KINDS, {"level:code": 3})
PEOPLE = frame(
    "id|name|code|phone|updated|born",
    "1|WILLIAM|aa|000-000-0000|2024-03-01|1900-01-01",
    "2|William|aa|000-000-0000|15/01/2024|1900-01-01",
    "3|Wilhelmus|aa|(212) 555-0188||1970-05-06",
    "4|Bill|aa|N/A|2025-01-02|",
    "5|J.|bb|000-000-0000||",
    "6|J.|bb|||",
    "7|José|bb|||",
    "8|Jose|bb|||",
    "9|Solo|cc|||",
)


def merged(rule_set, *tables):
    return engine.run(rule_set, *tables).merged


def test_by_default_the_commonest_real_value_survives_as_it_was_written():
    result = engine.run(BY_CODE, PEOPLE)
    assert result.merged.columns == ["cluster", "name", "code", "phone", "updated", "born"]
    assert result.merged["cluster"].equals(result.clusters["cluster"].unique(maintain_order=True))
    assert result.merged.select("name", "phone", "born").rows() == [
        ("William", "(212) 555-0188", "1970-05-06"),
        ("José", None, None),
        ("Solo", None, None),
    ]


def test_the_order_of_the_rows_decides_nothing():
    assert merged(BY_CODE, PEOPLE.reverse()).reverse().equals(merged(BY_CODE, PEOPLE))


def test_longest_and_newest():
    assert merged(engine.keep(BY_CODE, "name", "longest"), PEOPLE)["name"][0] == "Wilhelmus"
    newest = engine.keep(engine.keep(BY_CODE, "name", "newest", by="updated"), "phone", "newest", by="updated")
    assert merged(newest, PEOPLE).select("name", "phone").row(0) == ("Bill", "(212) 555-0188")
    with pytest.raises(engine.KatmatchError, match="by the dates in “updated”, but the tables have no such column"):
        merged(newest, PEOPLE.drop("updated"))


def test_a_typo_loses_a_tie_to_a_spelling_that_other_records_have():
    table = frame(
        "id|name|code|phone|street", "1|Maary|aa||8 Elm Roaad", "2|Mary|aa||8 Elm Rd", "3|Mary|bb||2 Oak Road"
    )
    assert merged(BY_CODE, table)["name", "street"].row(0) == ("Mary", "8 Elm Rd")


def test_trusted_tables_with_other_columns():
    columns = {"name": [("first", "last"), ("who",), ("who",)], "at": [("lat", "lon"), ("y", "x"), ()]}
    kinds = {"code": "identifier", "name": "full_name", "at": "place"}
    combined = rules(kinds, {"level:code": 3}, tables=3, columns=columns)
    tables = (
        frame("id|code|first|last|lat|lon|note", "1|aa|Ann|Lee|51.5|-0.12|", "2|bb|Bo|Day|||old"),
        frame("id|code|who|y|x|Note", "1|aa|LEE, Annie|48.85|2.35|kept", "2|bb||||"),
        frame("id|code|who", "1|aa|A. Lee", "2|bb|B. Day"),
    )
    trusting = engine.keep(engine.keep(combined, "name", "trusted", tables=[2, 3]), "at", "trusted", tables=[2])
    found = merged(trusting, *tables)
    assert found.columns == ["cluster", "code", "name", "lat", "lon", "note"]
    assert found[:, 2:].rows() == [("LEE, Annie", "48.85", "2.35", "kept"), ("B. Day", None, None, "old")]
    assert differences(combined, trusting)[0] == (
        "A merged record keeps the “name” of the table “b”, or else of the table “c”."
    )


def test_choices_are_signed_and_checked():
    chosen = engine.keep(BY_CODE, "name", "longest")
    assert chosen.digest != BY_CODE.digest and from_json(to_json(chosen), "") == chosen
    for which, more in (("newest", {}), ("trusted", {"tables": [2]}), ("longest", {"by": "updated"}), ("best", {})):
        with pytest.raises(engine.KatmatchError, match="is not valid"):
            engine.keep(BY_CODE, "name", which, **more)
    twice = json.loads(to_json(chosen))
    twice["survivors"] *= 2
    with pytest.raises(engine.KatmatchError, match="listed twice"):
        from_json(json.dumps(twice), "rules.json")


def test_any_header_serves_and_a_choice_follows_its_new_spelling():
    table = PEOPLE.rename({"born": "*", "updated": "Updated"}).with_columns(cluster=pl.lit("own"), empty=None)
    found = merged(engine.keep(BY_CODE, "NAME", "newest", by="updated"), table)
    assert found.columns[4:] == ["Updated", "*", "cluster (2)", "empty"] and found["name"][0] == "Bill"
    with pytest.warns(engine.KatmatchWarning, match="that the tables lack: “nickname”"):
        merged(engine.keep(BY_CODE, "nickname", "longest"), PEOPLE)
