"""Invented people, some of them relatives at one address, and the ways that their records get written down."""

# ruff: noqa: SIM905
from datetime import date

import numpy as np
import polars as pl

from benchmarks.synthetic_noise import Dice, compounds, words

NICKNAMES = dict(
    pair.split(":")
    for pair in """James:Jim Elizabeth:Liz Robert:Bob Jennifer:Jenny Michael:Mike Patricia:Pat William:Bill Susan:Sue
    David:Dave Margaret:Maggie Thomas:Tom Katherine:Kate Daniel:Dan Rebecca:Becky Joseph:Joe Victoria:Vicky
    Christopher:Chris Samantha:Sam Anthony:Tony Deborah:Debbie Andrew:Andy Abigail:Abby Matthew:Matt Jessica:Jess
    Nicholas:Nick Alexander:Alex Benjamin:Ben Edward:Ted Richard:Rick Charles:Charlie""".split()
)
GIVEN_NAMES = [
    *NICKNAMES,
    *"""Maria John Anna Mohammed Sofia Wei Emma Luis Olivia Noah Aisha Liam Priya Omar Chloe Mateo Hannah Ivan Grace
    Kenji Fatima Lucas Zoë José Amelia Ethan Nina Arjun Laura Hugo Mei Oscar Elena Felix Ingrid Kwame Clara Diego Leila
    Henry Yuki Marco Ruth Tariq Alice Pavel Renée Samuel Naomi Victor Irene Jonas Carmen Adam Freya Rahul Julia Simon
    Amara Peter Lucia Emil Nadia George Helen Andre Maya Stefan Rosa Isaac Vera Martin Paula Yusuf Owen""".split(),
    *compounds(
        "Al Ar Bel Cor Dar El Fen Hal Is Jor Kal Lor Mar Nor Ros Sel Tam Val", "_ an el is or", "a en ia o ette"
    ),
]
SURNAME_STARTS = """Ab Ack Al Ash Bar Beck Bel Black Bram Brook Cal Car Chad Col Cran Dal Dun Eld Ell Fair Far Fen Gar
    Glad Gold Hal Har Hart Haw Hol Kel Ken Kirk Lang Lin Lock Mar Mel Mor New Nor Oak Os Pen Pem Rad Red Ros Rud Sal
    Sel Stan Tal Thorn Tren Ul Van Wal War Wes Whit Win Wood Yar"""
SURNAME_ENDS = """berg bury by combe cott dale den field ford gate ham holm hurst land ley low man mont more ner quist
    rick sen shaw ski son stead stein ton vik ward well wick win worth"""
SURNAMES = [
    *"""Smith Garcia Johnson Chen Williams Patel Brown Nguyen Jones Kim Miller Rodriguez Davis Singh Wilson Müller Khan
    Taylor Martínez Anderson Wang Thomas Silva Moore O'Brien Jackson Rossi White Kowalski Harris Tanaka Clark Okafor
    Lewis Novak Walker Haddad Young Larsen King Dubois Wright Cohen Scott Ivanov Green Mensah Baker Costa""".split(),
    *compounds(SURNAME_STARTS, SURNAME_ENDS),
    *compounds(SURNAME_STARTS, "a en er ing i le an o", SURNAME_ENDS),
]
PLACE_STARTS = """Alder Amber Ash Bay Birch Bright Cedar Clear Copper Crow Deer East Elm Fern Fox Glen Green Hazel High
    Iron Kings Lake Lark Maple Mill North Oak Pine Raven Rose Silver South Spring Stone Summer West Willow Winter"""
CITIES = compounds(PLACE_STARTS, "borough bridge bury dale field ford haven mouth port ton vale ville wick")
STREETS = [
    *"Main Church Park Station School Market Garden River Harbor Orchard Meadow Chapel".split(),
    *compounds(PLACE_STARTS, "_ bank brook crest croft gate hill leaf ridge side view wood"),
]
STREET_KINDS = {"Street": "St", "Road": "Rd", "Avenue": "Ave", "Lane": "Ln", "Drive": "Dr", "Court": "Ct"}
HOUSEHOLD = ("last_name", "street", "city", "postcode", "phone")


def invent(dice: Dice) -> pl.DataFrame:
    people = _homes(dice).with_columns(
        first_name=dice.pick(GIVEN_NAMES, head=12),
        last_name=dice.pick(SURNAMES, head=4),
        born=(dice.between(0, 66 * 365) + (date(1940, 1, 1) - date(1970, 1, 1)).days).cast(pl.Date),
    )
    # A fifth live with the person before them. A few of those are twins, or a child with a parent's name.
    head = np.maximum.accumulate(np.where(dice.chance(0.2), 0, np.arange(dice.rows)))
    twin = dice.chance(0.04)
    people = people.with_columns(
        pl.col(HOUSEHOLD).gather(head),
        born=pl.when(twin).then(pl.col("born").gather(head)).otherwise("born"),
        first_name=pl.when(dice.chance(0.03) & ~twin).then(pl.col("first_name").gather(head)).otherwise("first_name"),
    )
    return people.with_columns(email=_email(dice))


def write_down(people: pl.DataFrame, dice: Dice, right: bool) -> pl.DataFrame:
    """One record for each row. The tables share their headers, as two exports of one system would."""
    first, last, street, city, phone = map(pl.col, ("first_name", "last_name", "street", "city", "phone"))
    moved, homes = dice.chance(0.08), _homes(dice)
    records = people.with_columns(
        *(pl.when(moved).then(homes[c]).otherwise(c).alias(c) for c in ("street", "city", "postcode")),
        first_name=dice.sometimes(0.04, first.str.head(1) + ".", dice.sometimes(0.25, first.replace(NICKNAMES), first)),
        last_name=dice.sometimes(0.02, dice.pick(SURNAMES, head=4), last),
        born=dice.sometimes(0.03, pl.col("born") + pl.duration(days=pl.lit(dice.between(-9, 9))), pl.col("born")),
        email=dice.sometimes(0.15, _email(dice), pl.col("email")),
        phone=dice.sometimes(0.12, homes["phone"], phone),
    )
    records = records.with_columns(
        *(dice.typos(records[c], share) for c, share in (("first_name", 0.08), ("last_name", 0.1), ("street", 0.1))),
        *(dice.typos(records[c], 0.04) for c in ("city", "email")),
        dice.typos(records["postcode"], 0.04, "0123456789"),
    )
    swapped, spilled = dice.chance(0.03), dice.chance(0.04)
    short_street = street.str.replace_many(STREET_KINDS)
    surname = dice.sometimes(0.08, last.str.to_uppercase(), last)
    records = records.select(
        first_name=pl.when(swapped).then(last).otherwise(first),
        last_name=pl.when(swapped).then(first).otherwise(surname),
        date_of_birth=pl.col("born").cast(pl.String),
        street=words(dice.sometimes(0.6 if right else 0.3, short_street, street), pl.when(spilled).then(city)),
        city=pl.when(~spilled).then(city),
        postcode="postcode",
        email="email",
        phone=dice.sometimes(0.4, pl.format("({}) {}", phone.str.head(3), phone.str.slice(4)), phone),
    )
    gaps = {"first_name": 0.02, "date_of_birth": 0.1, "street": 0.05, "postcode": 0.1, "email": 0.3, "phone": 0.3}
    return records.with_columns(dice.sometimes(share, None, pl.col(c)).alias(c) for c, share in gaps.items())


def with_placeholders(records: pl.DataFrame, dice: Dice) -> pl.DataFrame:
    """Some of the gaps are filled as a form that insists on an answer gets them filled."""
    stock = {"date_of_birth": "1900-01-01", "phone": "000-000-0000", "email": "noemail@example.com"}
    return records.with_columns(
        pl.col(name).fill_null(dice.sometimes(0.4, pl.lit(value), None)) for name, value in stock.items()
    )


def _homes(dice: Dice) -> pl.DataFrame:
    city = dice.skewed(len(CITIES), head=1.2)  # The largest has a tenth of the people.
    street = dice.skewed(len(STREETS), head=10)
    return pl.select(
        street=words(dice.skewed(900, 20) + 1, pl.Series(STREETS).gather(street), dice.pick(list(STREET_KINDS), 2)),
        city=pl.Series(CITIES).gather(city),
        postcode=((city * 173 % 980 + 10) * 100 + street % 97).cast(pl.String).str.zfill(5),
        phone=pl.format("{}-555-{}", 201 + dice.skewed(780, 200), dice.between(0, 9999).cast(pl.String).str.zfill(4)),
    )


def _email(dice: Dice) -> pl.Expr:
    first = dice.sometimes(0.4, pl.col("first_name").str.head(1), pl.col("first_name"))
    name = pl.concat_str(first, dice.pick([".", "", "_"], 1), "last_name").str.normalize("NFKD").str.to_lowercase()
    number = dice.sometimes(0.6, dice.between(1, 99), None)
    domain = dice.pick(["@example.com", "@example.org", "@example.net"], 1)
    return pl.concat_str(name.str.replace_all(r"[^a-z._]", ""), number, domain, ignore_nulls=True)
