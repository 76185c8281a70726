"""A Splink model for each set. Those for people and payments follow Splink's own examples.

Splink has no example for papers or products, so theirs use the techniques of its example for business names: arrays of
words, compared by overlap or by rarity, and blocking on the rarest words.
"""

import re
from collections import Counter
from dataclasses import dataclass
from math import log10

import pandas as pd
import splink.comparison_level_library as levels
import splink.comparison_library as compare
from splink import block_on


@dataclass(frozen=True)
class Model:
    comparisons: list
    blocking: list
    certain: list
    """Rules that pick near-certain matches. With a guess at their recall, they give Splink its prior."""
    recall: float
    training: list
    """One round of expectation maximisation runs within each of these blocks."""
    random_pairs: float = 1e5
    """Splink's default is ten times as many, which takes seconds and gains at most 0.4 points here."""


def _on(*rules):
    return [block_on(*rule.split(" + ")) for rule in rules]


def _sharing(column):
    return block_on(column, arrays_to_explode=[column])


def _by_frequency(comparison):
    return comparison.configure(term_frequency_adjustments=True)


def _ladder(column, conditions):
    steps = [levels.NullLevel(column), *(levels.CustomLevel(sql) for sql in conditions), levels.ElseLevel()]
    return compare.CustomComparison(steps, output_column_name=column)


def _overlap(column, *jaccards):
    """In Dice's form, which needs no union of the two arrays."""
    dice = f"2 * len(list_intersect({column}_l, {column}_r)) / (len({column}_l) + len({column}_r))"
    return _ladder(column, [f"{dice} >= {2 * jaccard / (1 + jaccard) - 1e-9}" for jaccard in jaccards])


def _text(by_rarity=False):
    if not by_rarity:
        return _overlap("words", 0.9, 0.7, 0.5, 0.35, 0.2)
    worth = "list_sum(list_transform(list_intersect(valued_l, valued_r), lambda word: word.worth))"
    return _ladder("valued", [f"{worth} >= {least}" for least in (20, 15, 12, 10, 8, 6, 4)])


def _words(texts):
    return [list(dict.fromkeys(re.findall(r"\w+", re.sub("[-/']", "", text.lower())))) for text in texts.fillna("")]


def _arrays(rows):
    return [row or None for row in rows]


def _derive(frame, texts, valued=False):
    rows = _words(texts)
    counts = Counter(word for row in rows for word in row)
    total = counts.total()
    left, right = ({w for row, s in zip(rows, frame.side, strict=True) if s == side for w in row} for side in "LR")
    in_both = left & right
    frame["words"] = _arrays(rows)
    if valued:
        frame["valued"] = _arrays([{"word": w, "worth": log10(total / counts[w])} for w in row] for row in rows)
    frame["rarest"] = _arrays(sorted(filter(in_both.__contains__, row), key=counts.get)[:3] for row in rows)
    frame["codes"] = _arrays([w for w in row if len(w) >= 4 and any(map(str.isdigit, w))] for row in rows)


def _prices(frame):
    amounts = pd.to_numeric(frame.price)
    frame["price"] = amounts.mask(amounts <= 0)
    return _ladder("price", [f"abs(price_l - price_r) <= {g} * greatest(price_l, price_r)" for g in (0.05, 0.2, 0.5)])


def dblp_acm(frame):
    _derive(frame, frame.title)
    frame["names"] = _arrays(_words(frame.authors))
    return Model(
        [_text(), _overlap("names", 0.9, 0.6, 0.3, 0.1), compare.ExactMatch("year")],
        [_sharing("rarest"), *_on("title")],
        _on("title + year"),
        0.8,
        _on("authors", "words"),
    )


def dblp_acm_dirty(frame):
    everything = frame.title.str.cat(frame[["authors", "venue", "year"]], sep=" ", na_rep="")
    _derive(frame, everything)
    frame["year"] = everything.str.findall(r"\b(?:19|20)\d\d\b").str[-1]
    frame["start"] = frame.title.str[:25]
    return Model(
        [_text(), compare.ExactMatch("year")],
        [_sharing("rarest"), *_on("start")],
        _on("start + year"),
        0.8,
        _on("start"),
    )


def abt_buy(frame):
    _derive(frame, frame["name"], valued=True)
    frame["first_word"] = frame.words.str[0]
    frame["details"] = _arrays(_words(frame.description))
    details = _overlap("details", 0.3, 0.15, 0.05)
    return Model(
        [_text(by_rarity=True), _prices(frame), compare.ArrayIntersectAtSizes("codes", [1]), details],
        [_sharing("rarest"), _sharing("codes")],
        _on("first_word + codes[-1]"),
        0.6,
        _on("codes[-1]", "rarest[1]"),
    )


def amazon_google(frame):
    _derive(frame, frame.manufacturer.str.cat(frame.title, sep=" ", na_rep=""))
    return Model(
        [_text(), _prices(frame), compare.JaroWinklerAtThresholds("manufacturer", [0.88])],
        [_sharing("rarest"), _sharing("codes")],
        _on("rarest"),
        0.4,
        _on("rarest[1]"),
    )


def febrl4(frame):
    swapped = "l.given_name = r.surname and l.surname = r.given_name"
    homes = _on("postcode", "state + address_1", "street_number + address_1")
    return Model(
        [
            _by_frequency(compare.NameComparison("given_name")),
            _by_frequency(compare.NameComparison("surname")),
            compare.DateOfBirthComparison("date_of_birth", input_is_string=True, datetime_format="%Y%m%d"),
            compare.DamerauLevenshteinAtThresholds("soc_sec_id", [1, 2]),
            _by_frequency(compare.ExactMatch("street_number")),
            _by_frequency(compare.DamerauLevenshteinAtThresholds("postcode", [1, 2])),
        ],
        [*_on("given_name + surname", "date_of_birth", "soc_sec_id"), *homes, swapped],
        _on("soc_sec_id", "given_name + surname + date_of_birth"),
        0.8,
        _on("date_of_birth", "postcode"),
    )


def splink_historical_50k(frame):
    frame["full_name"] = frame.first_name + " " + frame.surname
    area = "substr(postcode_fake, 1, 3)"
    return Model(
        [
            compare.ForenameSurnameComparison("first_name", "surname", forename_surname_concat_col_name="full_name"),
            compare.DateOfBirthComparison("dob", input_is_string=True),
            compare.PostcodeComparison("postcode_fake"),
            _by_frequency(compare.ExactMatch("birth_place")),
            _by_frequency(compare.ExactMatch("occupation")),
        ],
        _on(
            "substr(first_name, 1, 3) + substr(surname, 1, 4)",
            "dob + birth_place",
            f"dob + {area}",
            *(f"{name} + {other}" for name in ("first_name", "surname") for other in ("dob", "postcode_fake", area)),
            "substr(first_name, 1, 2) + substr(surname, 1, 2) + substr(dob, 1, 4)",
        ),
        _on(
            "first_name + surname + dob",
            "dob + postcode_fake",
            "surname + substr(first_name, 1, 2) + substr(postcode_fake, 1, 2)",
        ),
        0.6,
        _on("first_name + surname", "dob"),
        random_pairs=2e5,
    )


def customers(frame):
    for column in ("first_name", "last_name", "email", "address"):
        frame[column] = frame[column].str.lower()
    frame["phone"] = frame.phone.str.replace(r"\D", "", regex=True).str[-10:].replace("0" * 10, None)
    frame["dob"] = frame.dob.replace("1900-01-01", None)
    frame["email"] = frame.email.mask(frame.email.map(frame.email.value_counts()) > 20)
    frame["street"], frame["postcode"] = frame.address.str.replace(r"^(\S+ \S+).*", r"\1", regex=True), frame.zip
    return Model(
        [
            _name("first_name", "last_name"),
            _name("last_name", "first_name"),
            compare.ExactMatch("suffix"),
            compare.DateOfBirthComparison("dob", input_is_string=True),
            _by_frequency(compare.LevenshteinAtThresholds("email", [1])),
            _home(),
        ],
        _on("phone", "email", "dob", "street", "first_name + last_name", "last_name + postcode"),
        _on("first_name + last_name + dob", "email + first_name"),
        0.7,
        _on("dob + last_name + first_name", "email"),
    )


def transactions(frame):
    """After Splink's example for this set: a payment arrives some days later, and a little smaller or larger."""
    frame["amount"], frame["day"] = pd.to_numeric(frame.amount), pd.to_datetime(frame.transaction_date)
    frame["start"], late = frame.memo.str[:3], "date_diff('day', day_l, day_r)"
    near = "l.start = r.start AND l.amount / r.amount BETWEEN 0.7 AND 1.3"
    gaps = [
        f"abs(amount_l - amount_r) <= {share} * greatest(amount_l, amount_r)" for share in (0, 0.01, 0.03, 0.1, 0.3)
    ]
    return Model(
        [
            _ladder("amount", gaps),
            compare.LevenshteinAtThresholds("memo", [2, 6, 10]),
            _ladder("day", [f"{late} BETWEEN 0 AND {days}" for days in (1, 4, 10, 30)]),
        ],
        [
            *(f"{near} AND month(l.day + INTERVAL {days} DAY) = month(r.day)" for days in (0, 15)),
            *_on("substr(memo, 1, 9)", "round(amount / 2) + yearweek(day)"),
        ],
        _on("memo + amount"),
        0.1,
        _on("memo", "amount"),
    )


def _name(column, other):
    """Splink's comparison of full names cannot tell a household's members apart, so each name has its own."""
    steps = [
        levels.NullLevel(column),
        levels.ExactMatchLevel(column, term_frequency_adjustments=True),
        levels.JaroWinklerLevel(column, 0.88),
        levels.CustomLevel(f"{column}_l = {other}_r OR {column}_r = {other}_l"),
        levels.CustomLevel(f"{column}_l[1] = {column}_r[1]"),
        levels.ElseLevel(),
    ]
    return compare.CustomComparison(steps, output_column_name=column)


def _home():
    """Street, postcode and phone go together, so as Splink advises they form one comparison."""
    street, phone, postcode = "levenshtein(street_l, street_r) <= 1", "phone_l = phone_r", "postcode_l = postcode_r"
    conditions = [f"{street} AND ({phone} OR {postcode})", phone, street, postcode, "city_l = city_r"]
    steps = [*(levels.CustomLevel(sql) for sql in conditions), levels.ElseLevel()]
    return compare.CustomComparison(steps, output_column_name="home")


def people(frame):
    """For `benchmarks.synthetic people`. Its blocks are all tight, since one city holds a tenth of the records."""
    for column in ("first_name", "last_name", "street"):
        frame[column] = frame[column].str.lower()
    frame["phone"] = frame.phone.str.replace(r"\D", "", regex=True)
    frame["street"] = frame.street.str.replace(r"^(\S+ \S+).*", r"\1", regex=True)  # Without “Road” or “Rd”.
    return Model(
        [
            _name("first_name", "last_name"),
            _name("last_name", "first_name"),
            compare.DateOfBirthComparison("date_of_birth", input_is_string=True),
            _by_frequency(compare.LevenshteinAtThresholds("email", [1])),
            _home(),
        ],
        _on(
            "phone",
            "date_of_birth + last_name",
            "date_of_birth + first_name",
            "date_of_birth + postcode",
            "email + first_name + last_name",
            "street + postcode",
            "street + last_name",
            "first_name + last_name + postcode",
        ),
        _on("first_name + last_name + date_of_birth", "email + phone"),
        0.75,
        _on("date_of_birth + last_name + first_name", "email + phone"),
        random_pairs=2e5,
    )
