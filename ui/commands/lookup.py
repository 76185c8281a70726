"""`katmatch lookup`"""

from pathlib import Path
from typing import Annotated

import typer

from ui.commands import options as o
from ui.commands.reading import Reading, with_reading


@with_reading
def lookup(
    rules: o.RulesFile,
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="The table to search: the one table, or the right one of a link.")
    ],
    *,
    records: Annotated[Path, typer.Option(help="The records to look up. They may lack some of the columns.")],
    out: Annotated[Path, typer.Option(help="Where to write query_id,id,verdict,rule,score.")],
    draft: Annotated[bool, typer.Option("--draft", help="Run rules that are not approved.")] = False,
    top: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="List this many for each. By default, all matches and three runners-up."),
    ] = None,
    reading: Reading,
) -> None:
    """Say whether records are already in a table, each on its own.

    Example: katmatch lookup rules.json customers.csv --records new.csv --out answers.csv
    """
    o.check_outputs([out], [rules, table, records])
    o.check_table_names([out])
    from engine import pipeline
    from engine.data.log import Log
    from engine.io.writing import outputs
    from engine.rules.files import read_rule_set, require_approval

    rule_set = read_rule_set(rules)
    if not draft:
        require_approval(rule_set, rules.name)
    log, both = Log(o.say, o.say), [table, records]
    finder = pipeline.open_finder(rule_set, lambda stored: reading.sources(both, stored)[0], rules.parent, log)
    queries = finder.reader.read(reading.sources(both, ())[1], log)
    answers = finder.frame(queries, top)
    with outputs() as write:
        write.table(out, answers)
    matches = (answers["verdict"] == "match").sum()
    o.say(f"Looked up {len(queries.ids):,} records in {table.name}, and wrote {matches:,} matches to {out}.")
