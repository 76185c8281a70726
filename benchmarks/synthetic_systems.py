"""Invented customers as three systems know them: with different headers, date formats and gaps."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import synthetic_people
from benchmarks.synthetic_noise import Dice

SYSTEMS = {
    "crm": {
        name: name
        for name in ["id", "first_name", "last_name", "date_of_birth", "street", "city", "postcode", "email", "phone"]
    },
    "shop": {
        "id": "Customer ID",
        "email": "E-mail",
        "first_name": "Given name",
        "last_name": "Surname",
        "street": "Delivery address",
        "city": "Town",
        "postcode": "ZIP",
    },
    "billing": {
        "id": "account_id",
        "last_name": "family_name",
        "first_name": "forename",
        "date_of_birth": "born",
        "phone": "tel",
        "street": "address",
        "postcode": "postal_code",
        "city": "city",
    },
}
"""What each calls its columns. The shop knows no birthdays or phones, and billing no emails."""
_KNOWN = {"crm": 0.7, "shop": 0.55, "billing": 0.5}
"""The share of the people that each has."""
_ENTERED_ONCE = 0.85
"""In the CRM. The other two have no duplicates."""


def write_systems(folder: Path, people: int, seed: int = 0) -> None:
    """A CSV file for each system, and matches.csv with every true pair as NAME:ID."""
    rng, keys = np.random.default_rng(seed), []
    everyone = synthetic_people.invent(Dice(rng, people))
    folder.mkdir(parents=True, exist_ok=True)
    for name, headers in SYSTEMS.items():
        times = (rng.random(people) < _KNOWN[name]) * (rng.geometric(_ENTERED_ONCE, people) if name == "crm" else 1)
        entity = rng.permutation(np.repeat(np.arange(people), times))
        ids = name[0].upper() + pl.Series(rng.permutation(len(entity)) + 10 ** len(str(people))).cast(pl.String)
        table = synthetic_people.write_down(everyone[entity], Dice(rng, len(entity)), name != "crm")
        if name == "billing":
            table = table.with_columns(pl.col("date_of_birth").str.to_date().dt.strftime("%m/%d/%Y"))
        table.with_columns(id=ids).select(*headers).rename(headers).write_csv(folder / f"{name}.csv")
        keys.append(pl.DataFrame({"entity": entity, "id": f"{name}:" + ids}))
    records = pl.concat(keys).with_row_index()
    pairs = records.join(records, on="entity").filter(pl.col("index") < pl.col("index_right"))
    pairs.select(left_id="id", right_id="id_right").sort("left_id", "right_id").write_csv(folder / "matches.csv")
