"""`katmatch apply`"""

from pathlib import Path
from typing import Annotated

import typer

from engine.errors import KatmatchError
from ui.commands import options as o
from ui.commands.reading import Reading, with_reading


@with_reading
def apply(
    context: typer.Context,
    rules: o.RulesFile,
    tables: o.Tables,
    *,
    out: Annotated[Path, typer.Option(help="Where to write the matches: .csv, .xlsx or .parquet.")],
    draft: Annotated[bool, typer.Option("--draft", help="Run rules that are not approved.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Write nothing if the data has shifted.")] = False,
    pairs: Annotated[Path | None, typer.Option(help="Decide exactly these pairs (left_id,right_id).")] = None,
    clusters: Annotated[Path | None, typer.Option(help="Also write table,id,cluster for every record.")] = None,
    review: Annotated[Path | None, typer.Option(help="Also write the pairs that the rules send to review.")] = None,
    labels: Annotated[Path | None, typer.Option(help="People's labels, which overrule the rules.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the heavy stages on this Dask cluster.")
    ] = None,
    part_rows: Annotated[int, typer.Option(min=100, help="With --scheduler, the records in one task.")] = 50_000,
    reading: Reading,
) -> None:
    """Run a rule set on tables.

    Example: katmatch apply rules.json shop.csv supplier.csv --out matches.csv
    """
    if pairs and (clusters or review or labels or strict):
        raise KatmatchError(
            "--pairs decides only the listed pairs, so it cannot go with --clusters, --review, --labels or --strict."
        )
    o.check_outputs([out, clusters, review], [rules, *tables, pairs, labels])
    o.check_table_names([out, clusters, review])
    from engine import pipeline
    from engine.data.labels import NO_LABELS
    from engine.data.log import Log
    from engine.io.answer_files import read_labels
    from engine.io.label_files import read_columns
    from engine.io.writing import outputs
    from engine.rules.files import read_rule_set, require_approval

    rule_set = read_rule_set(rules)
    if not draft:
        require_approval(rule_set, rules.name)
    pipeline.require_task(rule_set, len(tables))
    log = Log(o.say, o.say, strict)
    if scheduler is not None:
        from engine.distributed.run import on_cluster

        context.with_resource(on_cluster(rule_set, scheduler, part_rows))
    prepared = pipeline.prepare_for(rule_set, reading.tables(tables, rule_set.reading), rules.parent)
    if pairs:
        decided = pipeline.decide_listed(rule_set, prepared, read_columns(pairs, ("left_id", "right_id")), pairs.name)
        with outputs() as write:
            write.table(out, decided)
        o.say(f"Wrote {len(decided):,} decided pairs to {out}, of which {decided['match'].sum():,} match.")
        return
    known = read_labels(labels, prepared.records, "overruling", log) if labels else NO_LABELS
    outcome = pipeline.apply(rule_set, prepared, known, log)
    with outputs() as write:
        count = write.table(out, outcome.matches.pages(prepared.records))
        if review:
            write.table(review, outcome.review.pages(prepared.records))
        if clusters:
            write.table(clusters, outcome.cluster_frame)
    o.say(f"Wrote {count:,} matches to {out}.")
