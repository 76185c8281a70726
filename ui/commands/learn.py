"""`katmatch learn`"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.errors import KatmatchError
from ui.commands import options as o
from ui.commands.reading import Reading, with_reading


@with_reading
def learn(
    tables: o.Tables,
    *,
    out: Annotated[Path, typer.Option(help="Where to write the draft rule set.")],
    labels: Annotated[Path | None, typer.Option(help="A file of left_id,right_id,label.")] = None,
    simulate: Annotated[
        Path | None, typer.Option(metavar="MATCHES", help="Run the labelling loop, answered from these true matches.")
    ] = None,
    budget: Annotated[int, typer.Option(min=2, help="How many pairs --simulate labels.")] = 100,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The same input and seed give the same rules.")] = 0,
    depth: Annotated[int, typer.Option(min=0, max=64, help="Conditions per rule at most. 0 is unlimited.")] = 5,
    kind: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=KIND", help="What a column holds, if the guess is wrong.")
    ] = None,
    method: Annotated[Literal["guided", "id3", "xgboost"], typer.Option(help="How the tree is grown.")] = "guided",
    hif: Annotated[bool, typer.Option("--hif", help="Train HIF, and offer its measures to the tree.")] = False,
    precision: Annotated[float | None, typer.Option(min=0.5, max=0.999, help="Aim at this precision.")] = None,
    linkage: Annotated[
        Literal["many_to_many", "many_to_one", "one_to_many", "one_to_one"],
        typer.Option(help="Limit partners. many_to_one gives each left record at most one."),
    ] = "many_to_many",
    no_duplicates_in: o.NoDuplicates = None,
    reading: Reading,
) -> None:
    """Learn a draft rule set from labelled pairs.

    Example: katmatch learn shop.csv supplier.csv --labels labels.csv --out rules.json
    """
    if (labels is None) == (simulate is None):
        raise KatmatchError("Give either --labels FILE or --simulate MATCHES, to learn from.")
    o.check_outputs([out], [*tables, labels, simulate])
    from engine import pipeline
    from engine.data.log import Log
    from engine.io.answer_files import read_labels
    from engine.io.label_files import read_true_matches
    from engine.io.writing import write_atomically
    from engine.learning.active_sampler import simulated_labels
    from engine.learning.learner import LearnOptions
    from engine.rules.files import require_replaceable, to_json

    require_replaceable(out)
    log = Log(o.say, o.say)
    if malformed := [one for one in kind or () if "=" not in one]:
        raise KatmatchError(f"--kind takes COLUMN=KIND, such as mobile=phone, but got “{malformed[0]}”.")
    kinds = dict(one.rsplit("=", 1) for one in kind or ())
    prepared = pipeline.prepare(reading.tables(tables, no_duplicates_in=no_duplicates_in), kinds=kinds)
    o.say("Comparing " + ", ".join(f"“{one.name}” as {one.kind}" for one in prepared.records.attributes) + ".")
    o.say(prepared.summary)
    pool = prepared.pool(seed)
    if simulate:
        known = simulated_labels(pool, read_true_matches(simulate, prepared.records), budget, seed)
    else:
        assert labels
        known = read_labels(labels, prepared.records, "learning", log)
    options = LearnOptions(method, depth or None, seed, precision, linkage=linkage)
    rule_set = pipeline.learn_and_keep(prepared, pool, known, options, out.parent if hif else None, log)
    write_atomically(out, to_json(rule_set).encode())
    o.say(f"Wrote a draft of {len(rule_set.rules)} rules to {out}. Read them with: katmatch rules {out}")
