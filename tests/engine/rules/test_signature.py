"""An approval covers all that decides, and outlives the format that it was given in."""

import json

import pytest

from engine.errors import KatmatchError
from engine.rules.document import SEMANTICS, SIGNED, RuleSet
from engine.rules.files import from_json, is_signed, outdated, to_json
from tests.conftest import ROOT
from tests.engine.makers import sample, signed

FORMAT_1 = (ROOT / "tests/fixtures/rules-1.json").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d["reading"][0].update(day_first=False),
        lambda d: d["reading"][1].update(decimal_comma=True),
        lambda d: d["reading"][0].update(year=1999),
        lambda d: d["reading"][0].update(id_column="name"),
        lambda d: d["clusters"].update(support=0.4),
        lambda d: d["attributes"][0].update(kind="phone"),
        lambda d: d["attributes"][0].update(placeholders=["x"]),
        lambda d: d["attributes"][0].update(equivalents=[["mfg", "manufacturing"]]),
        lambda d: d["keys"].append([{"attribute": "name", "form": "same"}]),
        lambda d: d.update(score="jaccard_words"),
        lambda d: d["candidates"].update(neighbours=1),
        lambda d: d["attributes"][0].update(right=["other"]),
        lambda d: d.update(semantics=1),
        lambda d: d.update(linkage="one_to_one"),
    ],
)
def test_a_change_to_what_decides_breaks_the_signature(change):
    document = json.loads(to_json(signed(sample("products")[3])))
    assert is_signed(from_json(json.dumps(document), ""))
    change(document)
    assert not is_signed(from_json(json.dumps(document), ""))


def test_every_field_is_signed_or_known_to_decide_nothing():
    assert set(RuleSet.model_fields) - SIGNED == {
        "format",
        "version",
        "status",
        "learning",
        "profile",
        "check",
        "approvals",
    }


def test_format_1_stays_approved_also_when_saved_again_and_asks_for_a_check():
    migrated = from_json(FORMAT_1, "")
    again = from_json(to_json(migrated), "")
    assert again.version == 2 and is_signed(again) and "Check them again" in outdated(again)
    assert {options.year for options in again.reading} == {2027}
    assert migrated.edited().semantics == SEMANTICS and not outdated(signed(migrated.edited()))


def test_an_edited_format_1_file_is_not_signed_by_its_migration():
    assert not is_signed(from_json(FORMAT_1.replace("0.38", "0.2"), ""))


def test_later_semantics_are_refused():
    document = json.loads(to_json(sample("products")[3])) | {"semantics": SEMANTICS + 1}
    with pytest.raises(KatmatchError, match="newer Katmatch"):
        from_json(json.dumps(document), "")
