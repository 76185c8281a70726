import numpy as np
import polars as pl
import pytest

from engine.cleaning.records import line_up
from engine.data.table import ReadOptions
from engine.errors import KatmatchError
from engine.kaer.knowledge.augment import Augmenter, Knowledge, gather_knowledge, name_like
from engine.kaer.knowledge.columns import type_columns
from engine.kaer.knowledge.glossary import Glossary, read_glossary
from engine.kaer.knowledge.ner import NER_MODEL
from engine.kaer.knowledge.vocabulary import column_types
from engine.kaer.options import is_latin
from engine.kaer.serialise import serialise
from engine.kaer.settings import silent
from engine.schema.column_pairing import pair_columns
from engine.schema.tables import make_table


def records_of(**columns):
    table = make_table("table.csv", pl.DataFrame(columns), ReadOptions(number_rows=True))
    return line_up([table], pair_columns([table]))


def texts(records, knowledge):
    return [serialise(entry, "slash") for entry in Augmenter(knowledge).entries(records, np.argsort(records.rows))]


def test_the_vocabulary_is_sherlocks_and_what_it_lacks():
    assert sum(kind.in_sherlock for kind in column_types()) == 78
    added = {kind.name for kind in column_types() if not kind.in_sherlock}
    assert added >= {"price", "phone", "email", "url", "postcode", "date", "title"}


def test_types_come_from_patterns_headers_and_values_or_not_at_all():
    records = records_of(
        c1=["a@example.org", "b@example.net", "c@example.com", "d@example.com"],
        c2=["$5.00", "$12.50", "$7.25", "$1.99"],
        c3=["Spain", "Italy", "China", "Peru"],
        c4=["xq zzv", "kkw p", "vvb rt", "qqj lm"],
        Nachname=["Vogel", "Kern", "Roth", "Lang"],
        name=["Peter Miller", "Susan Clark", "David Lee Hall", "Anna Lopez"],
        age=["young", "old", "ancient", "new"],
    )
    found = {name: one.type for name, one in type_columns(records).items()}
    assert found == {
        "c1": "email",
        "c2": "price",
        "c3": "country",
        "c4": None,
        "Nachname": "last name",
        "name": "person",
        "age": None,
    }


def test_a_correction_wins_and_a_switch_turns_types_off():
    records = records_of(c1=["Spain", "Italy", "Peru"], c2=["$5.00", "$6.50", "$7.25"], c3=["1999", "2001", "2003"])
    knowledge = gather_knowledge(records, corrections={"c1": "team", "c2": None})
    assert knowledge.column_types == {"c1": "team", "c3": "year"}
    assert texts(records, knowledge)[0].startswith("COL c1/team VAL Spain COL c2 VAL 5")
    assert gather_knowledge(records, column_types=False, corrections={"c1": "team"}) == Knowledge()
    with pytest.raises(KatmatchError, match="“c9”"):
        gather_knowledge(records, corrections={"c9": "team"})


def test_a_glossary_finds_every_whole_term_and_prefers_the_longest(tmp_path):
    path = tmp_path / "glossary.csv"
    path.write_text(
        "Term,Aliases,Type\nHewlett-Packard,HP|H.P.,company\nNew York,,city\n"
        "New York Times,NYT,newspaper\n北京,,city\n",
        "utf-8",
    )
    value = "hp and hewlett packard in the New York Times, not hpx, in néw york 和北京大学"
    [mentions] = Glossary(read_glossary(path)).link([value], silent)
    assert [(value[a:b], kind) for a, b, kind in mentions] == [
        ("hp", "company"),
        ("hewlett packard", "company"),
        ("New York Times", "newspaper"),
        ("néw york", "city"),
        ("北京", "city"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [("term,kind\nHP,company\n", "no column “type”"), ("term,type\nHP,\nIBM,firm\n", "“HP” no type")],
)
def test_a_faulty_glossary_is_explained(tmp_path, content, message):
    (tmp_path / "glossary.csv").write_text(content)
    with pytest.raises(KatmatchError, match=message):
        read_glossary(tmp_path / "glossary.csv")


def test_the_named_entity_model_reads_only_name_columns_and_yields_to_the_glossary():
    records = records_of(
        who=["angela merkel and barack obama", "Siemens in Munich", None], note=["Paris", "Rome", "Oslo"]
    )
    knowledge = Knowledge(glossary={"siemens": "supplier"}, ner=NER_MODEL, name_columns=("who",))
    assert texts(records, knowledge) == [
        "COL who VAL angela merkel/person and barack obama/person COL note VAL Paris",
        "COL who VAL Siemens/supplier in Munich/location COL note VAL Rome",
        "COL note VAL Oslo",
    ]


def test_codes_addresses_of_email_and_prose_are_not_name_like():
    records = records_of(
        who=["Ann Lee", "Bo Kim", "Cy Roy"],
        part=["X-1001", "X-1002", "X-1003"],
        mail=["ann@example.org", "bo@example.org", "cy@example.org"],
        about=[f"{word} " * 30 for word in ("one", "two", "six")],
    )
    assert name_like(records, {"mail": "email"}) == ("who",)


def test_wikidata_is_never_asked_without_the_users_consent():
    assert not Augmenter(Knowledge()).sources
    with pytest.raises(KatmatchError, match="off this machine"):
        Augmenter(Knowledge(wikidata="en"))


def test_other_scripts_are_noticed():
    assert is_latin(records_of(name=["Müller", "Żuk", "Núñez"]))
    assert not is_latin(records_of(name=["北京大学 PKU", "Москва", "東京"]))
