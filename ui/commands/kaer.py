"""`katmatch kaer train` and `katmatch kaer predict`"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import KatmatchError
from engine.kaer.settings import Progress, Prompting, Settings, WarmStart
from ui.commands import options as o
from ui.commands.reading import Reading, with_reading

if TYPE_CHECKING:
    from engine.kaer.knowledge.wikidata import WikidataAccess

app = typer.Typer(help="Train and run KAER, the transformer that gives a second opinion.", no_args_is_help=True)

Wikidata = Annotated[
    str | None,
    typer.Option(metavar="CONTACT", help="Send names in cells to Wikidata for their types. Give your email address."),
]
WikidataUrl = Annotated[str | None, typer.Option(help="The api.php of another Wikibase, such as your own mirror.")]
Cache = Annotated[Path | None, typer.Option(help="A folder that keeps entity types between runs.")]


@app.command()
@with_reading
def train(
    tables: o.Tables,
    *,
    labels: Annotated[Path, typer.Option(help="A file of left_id,right_id,label.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write the model to.")],
    hold_out: Annotated[Path | None, typer.Option(help="Pairs (left_id,right_id) never to learn from.")] = None,
    encoder: Annotated[str | None, typer.Option(help="A Hugging Face encoder's name or folder.")] = None,
    prompting: Annotated[Prompting, typer.Option(help="How knowledge joins the text.")] = Settings.prompting,
    column_types: Annotated[bool, typer.Option(help="Add each column's semantic type.")] = True,
    column_type: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=TYPE", help="Correct a type. COLUMN= takes it away.")
    ] = None,
    glossary: Annotated[Path | None, typer.Option(help="A table of term,aliases,type.")] = None,
    ner: Annotated[bool, typer.Option("--ner", help="Type the names that a named-entity model finds.")] = False,
    ner_model: Annotated[str | None, typer.Option(help="Another named-entity model. It turns --ner on.")] = None,
    wikidata: Wikidata = None,
    wikidata_language: Annotated[str, typer.Option(help="The language of the names.")] = "en",
    wikidata_url: WikidataUrl = None,
    warm_start: Annotated[WarmStart | None, typer.Option(help="What to learn from besides the labels.")] = None,
    warm_pairs: Annotated[int | None, typer.Option(min=0, help="How many such pairs at most.")] = None,
    marks: Annotated[bool, typer.Option(help="Mark the words that the two records share.")] = True,
    trained_layers: Annotated[int | None, typer.Option(min=1, help="How many of the last layers learn.")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the labels.")] = None,
    batch_size: Annotated[int | None, typer.Option(min=1, help="Pairs per step.")] = None,
    learning_rate: Annotated[float | None, typer.Option(min=1e-9, max=1, help="At its peak.")] = None,
    max_length: Annotated[int | None, typer.Option(min=16, help="Tokens per pair at most.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="The same input and seed give the same model.")] = 0,
    no_duplicates_in: o.NoDuplicates = None,
    cache: Cache = None,
    reading: Reading,
) -> None:
    """Train KAER on labelled pairs.

    Example: katmatch kaer train shop.csv supplier.csv --labels labels.csv --out model
    """
    o.check_outputs([out], [*tables, labels, hold_out, glossary])
    from engine.cleaning.records import line_up
    from engine.data.log import Log
    from engine.data.pairs import NO_PAIRS
    from engine.io.answer_files import read_labels
    from engine.io.label_files import read_pairs
    from engine.kaer.card import replacing
    from engine.kaer.knowledge.augment import Augmenter, gather_knowledge
    from engine.kaer.knowledge.glossary import read_glossary
    from engine.kaer.knowledge.ner import NER_MODEL
    from engine.kaer.model import train_kaer
    from engine.kaer.options import TrainOptions
    from engine.schema.column_pairing import pair_columns

    given = {"encoder": encoder, "prompting": prompting, "warm_start": warm_start, "warm_pairs": warm_pairs}
    sizes = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate, "max_length": max_length}
    chosen = {**given, **sizes, "trained_layers": trained_layers, "marks": marks, "seed": seed}
    options = TrainOptions.model_validate({name: value for name, value in chosen.items() if value is not None})
    access = _access(wikidata, wikidata_url)
    read = reading.tables(tables, no_duplicates_in=no_duplicates_in)
    records = line_up(read, pair_columns(read))
    answers = read_labels(labels, records, "learning", Log(warn=o.say))
    unseen = read_pairs(hold_out, records) if hold_out else NO_PAIRS
    answers.require_both_kinds()
    with replacing(out) as folder:
        knowledge = gather_knowledge(
            records,
            column_types=column_types,
            corrections=dict(map(_correction, column_type or ())),
            glossary=read_glossary(glossary) if glossary else None,
            ner=ner_model or (NER_MODEL if ner else None),
            wikidata=wikidata_language if access else None,
        )
        for name, kind in knowledge.column_types.items():
            o.say(f"The column “{name}” has the type “{kind}”.")
        kaer, _ = train_kaer(
            records, answers, Augmenter(knowledge, access, cache), options, unseen=unseen, progress=_saying()
        )
        kaer.save(folder)
    o.say(f"Wrote the model to {out}. {kaer.card.summary}")


@app.command()
@with_reading
def predict(
    model: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that `kaer train` wrote.")],
    tables: o.Tables,
    *,
    pairs: Annotated[Path, typer.Option(help="The pairs to decide (left_id,right_id).")],
    out: Annotated[Path, typer.Option(help="Where to write left_id,right_id,probability,match.")],
    explain: Annotated[bool, typer.Option("--explain", help="Add the augmented text that KAER read.")] = False,
    wikidata: Wikidata = None,
    wikidata_url: WikidataUrl = None,
    cache: Cache = None,
    reading: Reading,
) -> None:
    """Decide pairs with a trained KAER model.

    Example: katmatch kaer predict model shop.csv supplier.csv --pairs pairs.csv --out decided.csv
    """
    from engine.cleaning.records import line_up
    from engine.io.label_files import locate_pairs, read_columns
    from engine.io.writing import outputs
    from engine.kaer.card import read_card
    from engine.kaer.model import load_kaer

    o.check_outputs([out], [*tables, pairs, model])
    o.check_table_names([out])
    card = read_card(model)
    card.require_tables(len(tables))
    records = line_up(reading.tables(tables, card.reading), card.attributes)
    listed = read_columns(pairs, ("left_id", "right_id"))
    wanted = locate_pairs(listed, records, pairs.name)
    kaer = load_kaer(model, _access(wikidata, wikidata_url), cache)
    decided = listed.hstack(kaer.decide(records, wanted, _saying(), explain=explain))
    with outputs() as write:
        write.table(out, decided)
    o.say(f"Wrote {len(decided):,} decided pairs to {out}, of which {decided['match'].sum():,} match.")


def _access(contact: str | None, url: str | None) -> "WikidataAccess | None":
    from platformdirs import user_cache_path

    from engine.kaer.knowledge.wikidata import API, WikidataAccess

    return None if contact is None else WikidataAccess(contact, url or API, cache=user_cache_path("katmatch"))


def _correction(text: str) -> tuple[str, str | None]:
    column, equals, kind = text.rpartition("=")
    if not equals:
        raise KatmatchError(f"--column-type takes COLUMN=TYPE, such as name=product, but got “{text}”.")
    return column, kind.strip() or None


def _saying() -> Progress:
    """A line every ten seconds, which suits a log as well as a terminal."""
    said = float("-inf")

    def progress(fraction: float, message: str) -> None:
        nonlocal said
        if time.monotonic() - said >= 10:
            said = time.monotonic()
            o.say(f"{fraction:4.0%} {message}")

    return progress
