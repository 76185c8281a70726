"""What column names say, however they are spelled."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import polars as pl

from engine.errors import KatmatchError, quoted

_SYNONYMS = {
    "first name": "firstname givenname givennames forename fname first given vorname prenom voornaam 名",
    "middle name": "middlename middle middleinitial mname",
    "last name": "lastname surname familyname lname last nachname familienname nomdefamille apellido apellidos cognome "
    "sobrenome achternaam 姓",
    "name": "name fullname title productname itemname product customername contactname nom nomcomplet nombre nome naam "
    "titel titre titulo titolo bezeichnung 姓名 名称 标题 商品名称",
    "birth date": "dateofbirth birthdate dob birthday born geburtsdatum datedenaissance fechadenacimiento "
    "datadinascita datadenascimento geboortedatum 出生日期 生日",
    "house number": "streetnumber housenumber houseno hausnummer huisnummer",
    "street": "street streetname streetaddress address1 addressline1 strasse rue calle rua straat 街道",
    "address": "address addr fulladdress adresse anschrift direccion indirizzo endereco adres 地址",
    "city": "city town suburb locality stadt ort wohnort ville ciudad citta cidade plaats 城市",
    "postcode": "postcode postalcode zip zipcode plz postleitzahl codepostal codigopostal cap cep 邮编 邮政编码",
    "state": "state province region bundesland provincia 省 省份",
    "country": "country countrycode nationality land pays pais paese 国家",
    "phone": "phone phonenumber telephone tel mobile telefon telefono telefone telefoon 电话 手机",
    "email": "email emailaddress mail courriel correo 邮箱",
    "gender": "gender sex geschlecht sexe sexo sesso 性别",
    "company": "company companyname organisation organization employer firma entreprise societe empresa azienda 公司",
    "brand": "brand manufacturer maker make marke hersteller marque fabricant marca fabricante merk 品牌",
    "model": "model modelno modelnumber mpn partnumber partno modell modele modelo modello 型号",
    "price": "price listprice unitprice cost preis prix precio prezzo preco prijs 价格",
    "description": "description desc details beschreibung descripcion descrizione descricao omschrijving 描述",
    "category": "category kategorie categorie categoria 类别 分类",
    "author": "author authors autor autoren auteur auteurs autores autore 作者",
    "year": "year jahr annee ano anno jaar 年份",
}
_MEANINGS = {spelling: meaning for meaning, spellings in _SYNONYMS.items() for spelling in spellings.split()}


@lru_cache(maxsize=8192)
def header_words(header: str) -> tuple[str, ...]:
    """`CustomerID` and `customer_id` both give (customer, id)."""
    plain = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", header))
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold()))


def header_key(header: str) -> str:
    """Equal for names that differ only in case, accents, spaces or punctuation."""
    return "".join(header_words(header)) or header


def meaning(header: str) -> str | None:
    """Which of the common kinds of column this names, in eight languages."""
    return _MEANINGS.get(header_key(header))


def is_meaningless(header: str) -> bool:
    return bool(re.fullmatch(r"(col|column|field|attr|var|unnamed|[a-z])?\d+|[a-z]", header_key(header)))


def column_named(columns: Sequence[str], wanted: str) -> str | None:
    """The column of that name, or the only one that spells it another way."""
    if wanted in columns:
        return wanted
    alike = [column for column in columns if header_key(column) == header_key(wanted)]
    return alike[0] if len(alike) == 1 else None


def find_column(columns: Sequence[str], wanted: str, table: str, purpose: str) -> str:
    if (found := column_named(columns, wanted)) is not None:
        return found
    raise KatmatchError(
        f"{table} has no column “{wanted}”, {purpose}. Its columns are {quoted(list(columns), 40)}. "
        "Rename the right one, or check that this is the right file."
    )


def unique_names(names: Iterable[str]) -> list[str]:
    """Repeats become “name (2)”, “name (3)” and so on."""
    names = list(names)
    taken, result = set(names), dict[str, None]()
    for name in names:
        unique, count = name, 1
        while unique in result or (count > 1 and unique in taken):
            count += 1
            unique = f"{name} ({count})"
        result[unique] = None
    return list(result)


def named_apart(columns: list[pl.Series]) -> pl.DataFrame:
    """A frame of these columns, whose names may clash."""
    names = unique_names(column.name for column in columns)
    return pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
