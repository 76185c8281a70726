"""Seeded tables of invented people or products, with their true matches.

python -m benchmarks.synthetic people 1000000 FOLDER [--one-table] [--columns N] [--long-text N] [--parquet] [--seed N]
python -m benchmarks.synthetic samples
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from benchmarks import synthetic_people, synthetic_products
from benchmarks.synthetic_noise import Dice, compounds, words
from benchmarks.synthetic_systems import write_systems
from engine.data.arrays import Ints

Kind = Literal["people", "products"]
SAMPLES = Path(__file__).parents[1] / "assets" / "samples"
FILLER = compounds("b d f g k l m n p r s t v", "a e i o u", "l m n r s t", "a e o is en ur")


@dataclass(frozen=True, eq=False)
class Dataset:
    left: pl.DataFrame
    right: pl.DataFrame | None
    matches: pl.DataFrame
    """`left_id,right_id` for every true pair; in one table, each pair once."""

    def write(self, folder: Path, parquet: bool = False) -> None:
        """With `parquet`, each table is a folder of files."""
        folder.mkdir(parents=True, exist_ok=True)
        self.matches.write_csv(folder / "matches.csv")
        for name, frame in (("left", self.left), ("right", self.right)):
            if frame is not None and parquet:
                (folder / name).mkdir(exist_ok=True)
                for number, piece in enumerate(frame.iter_slices(100_000)):
                    piece.write_parquet(folder / name / f"{number:05}.parquet")
            elif frame is not None:
                frame.write_csv(folder / f"{name}.csv")


def generate(
    kind: Kind, rows: int, *, one_table: bool = False, columns: int = 0, long_text: int = 0, seed: int = 0
) -> Dataset:
    """`rows` records in all. Two tables get 6/13 and 7/13 of them, and 60% of the left records have a partner.

    `columns` widens each table to that many with weak evidence; `long_text` adds a column of about that many words.
    """
    rng = np.random.default_rng(seed)
    world = synthetic_people if kind == "people" else synthetic_products
    sides = _duplicates(rng, rows) if one_table else _overlap(rng, rows)
    entities = world.invent(Dice(rng, int(max(side.max() for side in sides)) + 1))
    traits = rng.integers(0, 2**31, len(entities))
    numbers = rng.permutation(rows) + 10 ** len(str(rows))

    tables, keys = [], []
    for right, entity in enumerate(sides):
        dice = Dice(rng, len(entity))
        ids = "AB"[right] + pl.Series("id", numbers[::-1] if right else numbers).head(len(entity)).cast(pl.String)
        table = world.write_down(entities[entity], dice, bool(right)).insert_column(0, ids.alias("id"))
        if long_text:
            table = table.with_columns(notes=_long_text(traits[entity], dice, long_text))
        table = table.with_columns(_detail(traits[entity], n, dice) for n in range(1, columns - table.width + 1))
        tables.append(table)
        keys.append(pl.DataFrame({"entity": entity, "id": ids}))

    matches = keys[0].join(keys[-1], on="entity").select(left_id="id", right_id="id_right")
    if one_table:
        matches = matches.filter(pl.col("left_id") < pl.col("right_id"))
    return Dataset(tables[0], None if one_table else tables[1], matches.sort("left_id", "right_id"))


def _duplicates(rng: np.random.Generator, rows: int) -> list[Ints]:
    """Each record's entity: most occur once, and a few many times."""
    return [rng.permutation(np.repeat(np.arange(rows), rng.geometric(0.65, rows))[:rows])]


def _overlap(rng: np.random.Generator, rows: int) -> list[Ints]:
    left = rows * 6 // 13
    shared = left * 6 // 10
    entities = rng.permutation(rows - shared)
    return [rng.permutation(entities[:left]), rng.permutation(entities[left - shared :])]


def _trait(traits: Ints, number: int, choices: int) -> pl.Series:
    """A skewed choice that is the same in every record of an entity."""
    uniform = (pl.Series(traits).hash(number) % 2**20).to_numpy() / 2**20
    return pl.Series((choices + 1) ** uniform - 1).cast(pl.Int64)


def _detail(traits: Ints, number: int, dice: Dice) -> pl.Expr:
    choices = (4, 30, 300, 2000)[number % 4]
    value = dice.sometimes(0.15, dice.skewed(choices, 1), _trait(traits, number, choices))
    text = value.cast(pl.String) if number % 3 == 0 else pl.lit(pl.Series(FILLER)).gather((value + 97 * number) % 2000)
    return dice.sometimes(0.2, None, text).alias(f"detail_{number}")


def _long_text(traits: Ints, dice: Dice, length: int) -> pl.Expr:
    phrases = pl.select(words(*(Dice(np.random.default_rng(n), 20_000).pick(FILLER, 2) for n in range(6)))).to_series()
    own = (phrases.gather(_trait(traits, 1000 + n, len(phrases))) for n in range(length // 6))
    return words(*(dice.sometimes(0.3, phrases.gather(dice.skewed(len(phrases), 1)), phrase) for phrase in own))


def write_samples(folder: Path = SAMPLES) -> None:
    generate("products", 1300).write(folder / "products")
    people = generate("people", 1500, one_table=True)
    stocked = synthetic_people.with_placeholders(people.left, Dice(np.random.default_rng(0), len(people.left)))
    replace(people, left=stocked).write(folder / "people")
    write_systems(folder / "systems", 800)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=["people", "products", "samples"])
    parser.add_argument("rows", type=int, nargs="?", default=10_000)
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--one-table", action="store_true")
    parser.add_argument("--columns", type=int, default=0)
    parser.add_argument("--long-text", type=int, default=0, metavar="WORDS")
    parser.add_argument("--parquet", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    folder, parquet = options.pop("folder"), options.pop("parquet")
    if options["kind"] == "samples":
        write_samples()
    else:
        generate(**options).write(folder, parquet)


if __name__ == "__main__":
    main()
