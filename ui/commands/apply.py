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
    previous: Annotated[
        Path | None,
        typer.Option(help="An earlier clusters file, whose ids are handed on. It may be --clusters itself."),
    ] = None,
    changes: Annotated[Path | None, typer.Option(help="Also write what is new, merged, split and gone.")] = None,
    merged: Annotated[Path | None, typer.Option(help="Also write one merged record for each cluster.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each pair's score, and the values that its rule read.")
    ] = False,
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
    if pairs and (clusters or merged or review or labels or strict):
        raise KatmatchError(
            "--pairs decides only the listed pairs, so it cannot go with --clusters, --merged, --review, --labels "
            "or --strict."
        )
    if (previous or changes) and not clusters:
        raise KatmatchError("--previous and --changes need --clusters, which keeps the ids for the next run. Add it.")
    o.check_outputs([out, clusters, changes, merged, review], [rules, *tables, pairs, labels])
    o.check_outputs([out, changes, merged, review], [previous])
    o.check_table_names([out, clusters, changes, merged, review])
    if previous and not previous.exists():
        raise KatmatchError(f"{previous} does not exist. Check the path, or leave out --previous on the first run.")
    from engine import pipeline
    from engine.data.labels import NO_LABELS
    from engine.data.log import Log
    from engine.entities.cluster_files import parse_delivery
    from engine.entities.lineage import NO_DELIVERY
    from engine.io.answer_files import read_labels
    from engine.io.cells import read_cells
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

        context.with_resource(on_cluster(scheduler, part_rows, out.parent))
    prepared = pipeline.prepare_for(rule_set, reading.tables(tables, rule_set.reading), rules.parent)
    if pairs:
        ids = read_columns(pairs, ("left_id", "right_id"))
        decided = pipeline.decide_listed(rule_set, prepared, ids, pairs.name, explain)
        with outputs() as write:
            write.table(out, decided)
        o.say(f"Wrote {len(decided):,} decided pairs to {out}, of which {decided['match'].sum():,} match.")
        return
    known = read_labels(labels, prepared.records, "overruling", log) if labels else NO_LABELS
    earlier = parse_delivery(read_cells(previous), prepared.records, previous.name) if previous else NO_DELIVERY
    outcome = pipeline.apply(rule_set, prepared, known, log)
    with outputs() as write:
        count = write.table(out, outcome.pages(outcome.matches, explain))
        if review:
            write.table(review, outcome.pages(outcome.review, explain))
        if clusters or merged:
            master = pipeline.master_list(outcome, earlier)
        if clusters:
            write.table(clusters, master.cluster_frame)
        if changes:
            write.table(changes, master.lineage.changes)
        if merged:
            write.table(merged, master.merged())
    if previous:
        o.say(master.lineage.summary)
    o.say(f"Wrote {count:,} matches to {out}.")
