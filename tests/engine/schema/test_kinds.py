import polars as pl
import pytest

from engine.schema.column_pairing import pair_columns
from engine.schema.kinds import guess_kind
from tests.engine.makers import prepared, table

FIRMS = [f"{one} {other}" for one in ("Orvex", "Halden", "Brisa", "Nordvik") for other in ("GmbH", "S.A.", "Oy", "AB")]


@pytest.mark.parametrize(
    ("header", "values", "kind"),
    [
        ("Vorname", ["Jürgen", "Heike", "Uwe"], "given_name"),
        ("nazwisko", ["Nowak", "Wójcik", "Mazur"], "surname"),
        ("x", FIRMS, "organisation"),
        ("x", ["Lindenstraße 4", "Am Hofweg 12", "Goethestr. 7a"], "address"),
        ("x", ["+33 1 99 00 12 34", "+33 6 39 98 55 01", "01 99 00 77 10"], "phone"),
        ("x", ["a@example.org", "b.c@example.com", "d@example.net"], "email"),
        ("x", ["1012 AB", "3511 KL", "9711 LM"], "postcode"),
        ("NIP", ["526-104-08-28", "7740001454", "113-23-16-427"], "identifier"),
        ("x", ["52.351,4.902", "48.857,2.351", "-33.86,151.21"], "place"),
        ("x", ["26.05.1973", "14.11.2001", "30.01.1988"], "date"),
        ("x", ["12.50", "7.25", "1300.10"], "amount"),
        ("x", ["blue oak desk", "steel lamp", "corner shelf unit"], "text"),
    ],
)
def test_kinds_are_guessed_from_headers_and_values(header, values, kind):
    (found,) = pair_columns([table(id=[f"r{n}" for n in range(len(values))], **{header: values})])
    assert found.kind == kind


@pytest.mark.parametrize("headers", [("prenom", "nom"), ("Vorname", "Name"), ("first_name", "last_name")])
def test_two_name_columns_against_one_are_a_full_name(headers):
    guessed = guess_kind(pl.Series(["Maëlle Garnier", "Loïc Perrin"]), (*headers, "client"), "short_text")
    assert guessed == "full_name"


def test_the_people_sample():
    records = prepared("people").records
    kinds = ["given_name", "surname", "date", "address", "category", "postcode", "email", "phone"]
    assert [one.kind for one in records.attributes] == kinds
    assert {value for one in records.attributes for value in one.placeholders} == {
        "1900-01-01",
        "000-000-0000",
        "noemail@example.com",
    }
