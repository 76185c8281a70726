"""`katmatch apply`"""

from pathlib import Path
from typing import Annotated

import typer

from engine.errors import KatmatchError
from ui.commands import options as o


def apply(
    rules: o.RulesFile,
    left: o.Left,
    right: o.Right = None,
    *,
    out: Annotated[Path, typer.Option(help="Where to write the matches: .csv, .xlsx or .parquet.")],
    draft: Annotated[bool, typer.Option("--draft", help="Run rules that are not approved.")] = False,
    pairs: Annotated[Path | None, typer.Option(help="Decide exactly these pairs (left_id,right_id).")] = None,
    clusters: Annotated[Path | None, typer.Option(help="Also write table,id,cluster for every record.")] = None,
    review: Annotated[Path | None, typer.Option(help="Also write the pairs that the rules send to review.")] = None,
    labels: Annotated[Path | None, typer.Option(help="People's labels, which overrule the rules.")] = None,
    ids: o.Ids = None,
    number_rows: o.NumberRows = False,
    sheets: o.Sheets = None,
    day_first: o.DayFirst = None,
    decimal_comma: o.DecimalComma = None,
    encodings: o.Encodings = None,
) -> None:
    """Run a rule set on tables.

    Example: katmatch apply rules.json shop.csv supplier.csv --out matches.csv
    """
    if pairs and (clusters or review or labels):
        raise KatmatchError(
            "--pairs decides only the listed pairs, so it cannot go with --clusters, --review or --labels."
        )
    o.check_outputs([out, clusters, review], [rules, left, right, pairs, labels])
    from engine.applying import decide_listed, require_approval, require_task, scorer_for
    from engine.labels import read_columns
    from engine.rules.files import read_rule_set
    from ui.workflow.batch_applying import apply_to_tables

    rule_set = read_rule_set(rules)
    if not draft:
        require_approval(rule_set, rules.name)
    require_task(rule_set, right is not None)
    tables = o.read_tables(left, right, ids, number_rows, sheets, day_first, decimal_comma, encodings, rule_set.reading)
    scorer = scorer_for(rule_set, *tables, rules.parent)
    if pairs:
        decided = decide_listed(rule_set, scorer, read_columns(pairs, ("left_id", "right_id")), pairs.name)
        o.write_table(out, decided)
        o.say(f"Wrote {len(decided):,} decided pairs to {out}, of which {decided['match'].sum():,} match.")
        return
    outcome = apply_to_tables(rule_set, scorer, labels, o.say)
    o.write_table(out, outcome.matches.frame(scorer.records))
    o.say(f"Wrote {len(outcome.matches.pairs):,} matches to {out}.")
    if review:
        o.write_table(review, outcome.review.frame(scorer.records))
    if clusters:
        o.write_table(clusters, outcome.cluster_frame)
