"""What kept libraries know of names: people's, and companies' legal forms."""

import re
from functools import cache

import polars as pl

LONG_LEGAL_FORMS = (
    "gesellschaft mit beschrankter haftung",
    "aktiengesellschaft",
    "limited liability company",
    "public limited company",
    "societe anonyme",
    "sociedad anonima",
    "sociedad limitada",
    "besloten vennootschap",
    "aktiebolag",
)
"""cleanco lists most legal forms only as they are abbreviated."""


@cache
def legal_forms() -> str:
    """A pattern for all of them, in lower case and without punctuation."""
    from cleanco import prepare_default_terms

    listed = {" ".join(re.findall(r"\w+", " ".join(words))) for _, words in prepare_default_terms()}
    forms = {form for one in (*listed, *LONG_LEGAL_FORMS) for form in (one, one.replace(" ", "")) if len(form) > 1}
    return "|".join(sorted(forms))


@cache
def nicknames() -> pl.DataFrame:
    """Each `name` with each `nickname` of it."""
    from nicknames import NickNamer

    rows = [(name, nickname) for name, known in NickNamer.default_lookup().items() for nickname in known]
    return pl.DataFrame(rows, ["name", "nickname"], orient="row")
