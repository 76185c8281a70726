"""Invented products in families of close siblings, and the ways that two shops list them."""

# ruff: noqa: SIM905
import numpy as np
import polars as pl

from benchmarks.synthetic_noise import Dice, compounds, words

BRANDS = compounds(
    "Ald Brev Cald Dov Elv Fenn Grav Halv Isk Jov Kest Lum Morv Nuv Orl Pell Quen Rovn Solv Tarn Ulv Vesk Wend Zeph",
    "ar en ix or ul and est im",
    "a o ia is ex on eo ica",
)
LINES = [
    *"Aero Nova Summit Pulse Terra Orbit Breeze Atlas Echo Vista Drift Ember Halo Ridge Spark Cove Zenith Flow".split(),
    *compounds("Air Pure True Ever Swift Bright Ultra Eco Smart Flex", "Line Wave Core Edge Craft Touch Max Go Star"),
]
COLOURS = {"Black": "Blk", "White": "Wht", "Silver": "Slv", "Blue": "Blu", "Red": "Red", "Graphite": "Graph."}
KINDS = pl.DataFrame(
    [
        ("Wireless Headphones", "Bluetooth Headset", "Audio", 20, 10, "h", 90, "noise cancelling"),
        ("Portable Speaker", "Bluetooth Speaker", "Audio", 10, 10, "W", 60, "a waterproof shell"),
        ("Soundbar", "TV Sound Bar", "Audio", 80, 40, "W", 180, "a wireless subwoofer"),
        ("LED Monitor", "Computer Display", "Computing", 22, 3, "in", 210, "a height-adjustable stand"),
        ("External SSD", "Portable Solid State Drive", "Computing", 1, 1, "TB", 95, "hardware encryption"),
        ("Network Switch", "Ethernet Switch", "Computing", 8, 8, "Port", 55, "a fanless metal case"),
        ("Electric Kettle", "Cordless Kettle", "Kitchen", 1000, 250, "ml", 35, "a keep-warm setting"),
        ("Espresso Machine", "Espresso Coffee Maker", "Kitchen", 9, 3, "bar", 260, "a milk frother"),
        ("Air Fryer", "Hot Air Fryer", "Kitchen", 3, 1, "L", 85, "a dishwasher-safe basket"),
        ("Stand Mixer", "Kitchen Mixer", "Kitchen", 600, 200, "W", 190, "a steel bowl"),
        ("Cordless Drill", "Drill Driver", "Tools", 12, 6, "V", 110, "a brushless motor"),
        ("Pressure Washer", "Power Washer", "Tools", 110, 20, "bar", 150, "a hose reel"),
        ("Desk Lamp", "LED Table Lamp", "Home", 400, 200, "lm", 30, "stepless dimming"),
        ("Robot Vacuum", "Robotic Vacuum Cleaner", "Home", 2000, 1000, "Pa", 290, "room mapping"),
        ("Tower Fan", "Oscillating Fan", "Home", 30, 6, "in", 65, "a sleep timer"),
        ("Hiking Backpack", "Trekking Rucksack", "Outdoor", 25, 10, "L", 75, "a rain cover"),
    ],
    schema=["kind", "synonym", "category", "smallest", "step", "unit", "typical_price", "feature"],
    orient="row",
)
EXTRAS = [
    *("a two-year warranty", "a carry case", "a quick-start guide", "recycled packaging", "a matte finish"),
    *("a compact design", "one-touch controls", "a travel pouch", "a soft grip", "a lightweight frame"),
]
SALES_TALK = ["- New", "(Retail Box)", "- Free Shipping", "(Latest Model)"]
CAPITALS = "ABCDEFGHKLMNPRSTVWXZ"


def invent(dice: Dice) -> pl.DataFrame:
    # Siblings share all but their size or colour, and their codes differ as little.
    row = np.arange(dice.rows)
    head = np.maximum.accumulate(np.where(dice.chance(0.45), 0, row))
    families = KINDS[dice.skewed(len(KINDS), 30)].with_columns(
        brand=dice.pick(BRANDS[: max(24, dice.rows // 400)], head=5),
        line=dice.pick(LINES, head=15),
        prefix=dice.pick(CAPITALS) + dice.pick(CAPITALS),
        series=dice.pick(CAPITALS),
        number=dice.between(10, 97) * 10,
        markup=pl.Series(dice.rng.lognormal(0, 0.3, dice.rows)),
        extra=dice.pick(EXTRAS),
        first_colour=dice.skewed(len(COLOURS), 2),
        colours=dice.between(1, 2),
    )
    products = families[head].with_columns(sibling=pl.Series(row - head))
    grade = pl.col("sibling") // pl.col("colours")
    shade = (pl.col("first_colour") + pl.col("sibling") % pl.col("colours")) % len(COLOURS)
    return products.with_columns(
        size=pl.col("smallest") + grade * pl.col("step"),
        colour=shade.replace_strict(dict(enumerate(COLOURS))),
        code=pl.format(
            "{}-{}{}{}",
            "prefix",
            "series",
            pl.col("number") + 5 * grade,
            shade.replace_strict(dict(enumerate("KWSBRG"))),
        ),
        price=pl.col("typical_price") * pl.col("markup") * (1 + 0.2 * grade),
    )


def write_down(products: pl.DataFrame, dice: Dice, right: bool) -> pl.DataFrame:
    """One listing for each row: a tidy catalogue on the left, a marketplace with its own headers on the right."""
    dirt = 1.0 if right else 0.3
    brand, line, kind, code, colour = map(pl.col, ("brand", "line", "kind", "code", "colour"))
    respelled = dice.sometimes(0.3, code.str.replace("-", " "), code.str.replace("-", ""))
    listings = products.with_columns(
        code=dice.sometimes(0.6 * dirt, dice.sometimes(0.3, respelled.str.to_lowercase(), respelled), code),
        size=pl.concat_str("size", dice.pick([" ", ""]), "unit"),
        kind=dice.sometimes(0.4 * dirt, pl.col("synonym"), kind),
        price=(pl.col("price") * pl.Series(dice.rng.normal(1, 0.07 * dirt, dice.rows))).round() - 0.01,
    )
    size, code_in_title = pl.col("size"), dice.chance(0.5 * dirt)
    title = words(
        dice.sometimes(0.1 * dirt, None, brand),
        dice.sometimes(0.15 * dirt, None, line),
        *(
            (pl.when(code_in_title).then(code), size, kind)
            if right
            else (kind, size, pl.when(code_in_title).then(code))
        ),
        dice.sometimes(0.15 * dirt, None, dice.sometimes(0.25 * dirt, colour.replace(COLOURS), colour)),
        dice.sometimes(0.15 * dirt, dice.pick(SALES_TALK), None),
    )
    description = (
        pl.format("Comes with {} and {}. Colour: {}.", "feature", dice.pick(EXTRAS), colour)
        if right
        else pl.format("{} {} with {} and {}.", colour, kind.str.to_lowercase(), "feature", "extra")
    )
    maker = dice.sometimes(0.2 * dirt, words(brand, dice.pick(["Inc.", "Ltd", "GmbH"])), brand)
    records = listings.select(
        name=title,
        brand=dice.sometimes(0.2 * dirt, None, dice.sometimes(0.15 * dirt, maker.str.to_uppercase(), maker)),
        model=pl.when(~(code_in_title & dice.chance(0.6)) & dice.chance(1 - 0.12 * dirt)).then(code),
        category="category",
        price=dice.sometimes(0.12 * dirt, None, pl.col("price").cast(pl.Decimal(10, 2)).cast(pl.String)),
        description=dice.sometimes(0.3 * dirt, None, description),
    )
    records = records.with_columns(dice.typos(records["name"], 0.12 * dirt))
    if not right:
        return records
    return records.select(
        title="name", list_price="$" + pl.col("price"), manufacturer="brand", part_number="model", details="description"
    )
