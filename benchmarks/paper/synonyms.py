"""Made-up tables in which namesakes differ only by their job, and the two sides word every job differently."""

import random
from pathlib import Path

import polars as pl

JOBS = [
    ("physician", "doctor"),
    ("attorney", "lawyer"),
    ("chef", "cook"),
    ("educator", "teacher"),
    ("aviator", "pilot"),
    ("author", "writer"),
    ("chemist", "pharmacist"),
    ("janitor", "caretaker"),
    ("journalist", "reporter"),
    ("realtor", "estate agent"),
    ("programmer", "software developer"),
    ("barber", "hairdresser"),
]


def write_synonyms(folder: Path, names: int = 400, seed: int = 0) -> Path:
    """Writes left.csv, right.csv and matches.csv. A third of the names belong to three people each."""
    rng = random.Random(seed)

    def word() -> str:
        return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3)).title()

    people = [
        (name, job)
        for name in (f"{word()} {word()}" for _ in range(names))
        for job in rng.sample(JOBS, rng.choice((1, 1, 3)))
    ]
    ids = [f"p{number}" for number in range(len(people))]
    folder.mkdir(parents=True, exist_ok=True)
    for side, file in enumerate(("left.csv", "right.csv")):
        columns = {"id": ids, "name": [name for name, _ in people], "job": [job[side] for _, job in people]}
        pl.DataFrame(columns).write_csv(folder / file)
    pl.DataFrame({"left_id": ids, "right_id": ids}).write_csv(folder / "matches.csv")
    return folder
