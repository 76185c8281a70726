"""`katmatch evaluate`"""

from pathlib import Path
from typing import Annotated

import typer


def evaluate(
    found: Annotated[Path, typer.Argument(metavar="FOUND", help="Matches or clusters, as apply writes them.")],
    matches: Annotated[Path, typer.Argument(metavar="MATCHES", help="The true matches (left_id,right_id).")],
    one_table: Annotated[
        bool | None,
        typer.Option(
            "--one-table/--two-tables",
            help="Whether a pair counts either way round. By default, judged from the pairs.",
        ),
    ] = None,
) -> None:
    """Score matches against the truth: precision, recall and F1.

    Example: katmatch evaluate matches.csv truth.csv
    """
    from engine.evaluation.scores import score_files

    score = score_files(found, matches, one_table)
    print(f"precision {score.precision:.4f}  ({score.right:,} of {score.found:,} found are true)")
    print(f"recall    {score.recall:.4f}  ({score.right:,} of {score.true:,} true were found)")
    print(f"f1        {score.f1:.4f}")
