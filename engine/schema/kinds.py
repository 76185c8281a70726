"""Guesses what a column holds, from its header and its values. When unsure, it says text."""

import re

import polars as pl

from engine.data.attribute import AttributeType, Kind
from engine.data.headers import header_key, header_words, meaning
from engine.data.tokens import fold
from engine.io.values.numbers import PLAIN_NUMBER
from engine.io.values.text import sample, share
from engine.schema.lexicon import legal_forms, nicknames

_BY_MEANING: dict[str, Kind] = {
    **dict.fromkeys(("first name", "middle name"), "given_name"),
    **dict.fromkeys(("street", "address"), "address"),
    **dict.fromkeys(("city", "state", "country", "gender", "category", "year", "house number", "brand"), "category"),
    "last name": "surname",
    "birth date": "date",
    "postcode": "postcode",
    "phone": "phone",
    "email": "email",
    "company": "organisation",
    "model": "identifier",
    "price": "amount",
}
_IN_HEADER: tuple[tuple[Kind, str], ...] = (
    ("email", r"e?mail|courriel|correo|почта"),
    ("phone", r"phone|tel[ea]f|mobil|celular|handy|^fax|^cell$|^tel(no|nr)?$|телефон|電話|电话|전화|هاتف"),
    ("postcode", r"post(al)?code|zip|plz$|kodpocztowy|postnummer|postnr|pincode|индекс|郵便番号|우편번호"),
    (
        "identifier",
        r"socsec|social|ssn|tax(id|no|num)|^vat|ustid|passport|national(id|ins)|licen[cs]e|nhs|is[bs]n|^ean|^upc|gtin|"
        r"barcode|^doi|^vin$|iban|serial|model|^part(no|num)|mpn|^(nip|pesel|nif|cif|cpf|cnpj|siret|siren|kvk|bsn|инн)$",
    ),
    ("full_name", r"first.*(sur|last)name|fullname|^фио$|氏名|姓名|성명"),
    ("given_name", r"(first|given|fore|middle)name|vorname|prenom|^(imie|fornamn|fornavn|etunimi|имя|jmeno)$"),
    (
        "surname",
        r"(last|sur|family|maiden)name|nachname|apellido|^(nazwisko|efternamn|etternavn|sukunimi|soyad[iı]?|фамилия)$",
    ),
    ("category", r"city|town$|country|birthplace|^(suffix|title|salutation|status|month|miasto|город)$"),
    ("address", r"addr|street(?!n)|strasse|adres|anschrift|direccion|ulica|адрес|住所|地址|주소"),
    (
        "organisation",
        r"company|organi[sz]ation|business|vendor|supplier|employer|firm|raisonsociale|razonsocial|lieferant|会社|公司",
    ),
    ("amount", r"amount|price|cost|total|balance|betrag|montant|importe|kwota|сумма|金额|金額"),
)
"""Parts of headers, tried in this order."""
_STREETS = (
    r"\b(st|street|rd|road|ave|avenue|lane|ln|drive|dr|blvd|boulevard|court|ct|way|close|crescent|rue|calle|avenida|via|"
    r"rua|ul|ул)\b|(strasse|str|weg|gasse|straat|laan|gatan|vagen|vej|katu)\b"
)
_POSTCODES = (
    r"^([a-z]{1,2}[0-9][0-9a-z]? ?[0-9][a-z]{2}|[a-z][0-9][a-z] ?[0-9][a-z][0-9]|[0-9]{4} ?[a-z]{2}|[0-9]{2}-[0-9]{3})$"
)
_PHONES = r"^(\+[0-9]|\([0-9]{2,4}\)|0[0-9]{1,4}[ /-]|[0-9]{3}[-. ][0-9]{3}[-. ][0-9]{4}$)"
_PLACE = r"^\(?-?[0-9]{1,2}(\.[0-9]+)?[,; ]+-?[0-9]{1,3}(\.[0-9]+)?\)?$"
_NAME = r"^[\p{L}\p{M}][\p{L}\p{M} .,'-]*$"
_COORDINATES = (
    re.compile(r"lat(itude|itud)?$|breitengrad"),
    re.compile(r"(lon|lng|long|longitude|longitud)$|langengrad"),
)


def named_kind(header: str) -> Kind | None:
    """What the header alone says."""
    key = header_key(header)
    if kind := _BY_MEANING.get(meaning(header) or ""):
        return kind
    return next((kind for kind, pattern in _IN_HEADER if re.search(pattern, key) and key != "title"), None)


def coordinate(header: str) -> int | None:
    """0 for a latitude, 1 for a longitude."""
    last = (header_words(header) or ("",))[-1]
    return next((axis for axis, pattern in enumerate(_COORDINATES) if pattern.match(last)), None)


def guess_kind(column: pl.Series, headers: tuple[str, ...], type: AttributeType) -> Kind:
    """`headers` name the columns that were joined into this one, or that hold it in other tables."""
    values = fold(sample(column, 300).str.head(200))
    if values.is_empty():
        return "text"
    named = {kind for kind in map(named_kind, headers) if kind}
    if type == "date":
        return "date"
    if share(values, r"\S@\S+\.\S") > 0.5:
        return "email"
    precise = share(values, r"\.[0-9]{2}.*\.[0-9]{2}") > 0.2
    if share(values, _PLACE) > 0.9 and (precise or coordinate(headers[0]) == 0):
        return "place"
    if share(values, "[0-9]") > 0.6 and (kind := _of_digits(values, named, type)):
        return kind
    return _of_words(values, named, headers, type)


def _of_digits(values: pl.Series, named: set[Kind], type: AttributeType) -> Kind | None:
    digits = share(values, r"^[-+0-9 ()./,;x]{7,}$")
    if "phone" in named or (digits > 0.9 and not named and share(values, _PHONES) > 0.4):
        return "phone"
    if "postcode" in named or (not named and share(values, _POSTCODES) > 0.7):
        return "postcode"
    if "identifier" in named:
        return "identifier"
    few = values.n_unique() <= min(20, len(values) / 4)
    if type == "number" or ("amount" in named and share(values, PLAIN_NUMBER) > 0.8):
        counted = (
            "category" in named or share(values, r"^(19|20)[0-9]{2}$") > 0.9 or (few and share(values, r"\.") == 0)
        )
        return "category" if counted and "amount" not in named else "amount"
    if type == "word" or digits > 0.9:
        return "category" if few or "category" in named else "identifier"
    return None


def _of_words(values: pl.Series, named: set[Kind], headers: tuple[str, ...], type: AttributeType) -> Kind:
    if type == "long_text":
        return "text"
    with_other_name = "surname" in named or (type != "word" and "name" in map(meaning, headers))
    if "given_name" in named and with_other_name:
        return "full_name"
    if (
        "address" in named
        or share(values.filter(values.str.contains("[0-9]")), _STREETS) * share(values, "[0-9]") > 0.4
    ):
        return "address"
    if type == "medium_text" and "organisation" not in named:
        return "text"
    for kind in ("given_name", "surname", "full_name", "organisation", "category"):
        if kind in named:
            return kind
    if type == "boolean":
        return "category"
    plain = values.str.replace_all(r"[.']", "").str.replace_all(r"\W+", " ").str.strip_chars()
    if type != "word" and share(plain, rf" ({legal_forms()})$") > 0.15:
        return "organisation"
    if share(values, _NAME) > 0.8 and share(values, ",.*,| and ") < 0.1:
        known = nicknames()["name"].implode()
        first = values.str.extract(r"(?:^[^,]*, ?)?(?:(?:mr|mrs|ms|dr)\.? )?(\p{L}+)")
        if first.is_in(known).sum() > 0.3 * len(values) and first.n_unique() > min(15, len(values) / 2):
            return "given_name" if type == "word" else "full_name"
    repeats = values.n_unique() < len(values) / 4
    return "category" if repeats and type == "word" else "text"
