"""Learning and applying rules on pandas DataFrames."""

from pathlib import Path

import pandas as pd
import polars as pl

from engine.data.headers import unique_names
from engine.data.table import ReadOptions, Table
from engine.entities.outcome import Outcome
from engine.io.label_files import parse_labels
from engine.io.writing import write_atomically
from engine.learning.learner import LearnOptions, learn_rules, prepare
from engine.learning.pool import build_pool
from engine.pipeline import scorer_for
from engine.rules.document import Method, RuleSet
from engine.rules.evaluator import decide_sparingly
from engine.rules.files import read_rule_set, to_json
from engine.schema.tables import make_table

__all__ = ["RuleSet", "apply", "cluster", "learn", "load", "save"]


def learn(
    left: pd.DataFrame,
    right: pd.DataFrame | None = None,
    *,
    labels: pd.DataFrame,
    id_column: str | None = None,
    depth: int | None = 3,
    method: Method = "guided",
    seed: int = 0,
) -> RuleSet:
    """A draft rule set, from `labels` with the columns left_id, right_id and label.

    Ids come from a column, as in a file. A frame's index is not read.
    """
    scorer = prepare(*_tables(left, right, (ReadOptions(id_column),) * 2))
    known = parse_labels(_cells(labels).cast(pl.String), scorer.records, "The labels")
    return learn_rules(build_pool(scorer, seed), known, LearnOptions(method, depth, seed))


def apply(
    rules: RuleSet, left: pd.DataFrame, right: pd.DataFrame | None = None, *, folder: str | Path = "."
) -> pd.DataFrame:
    """The matches, as left_id, right_id and rule, all text. `folder` holds the rules' HIF file, if they have one."""
    outcome = _outcome(rules, left, right, folder)
    return outcome.matches.frame(outcome.scorer.records).to_pandas()


def cluster(
    rules: RuleSet, left: pd.DataFrame, right: pd.DataFrame | None = None, *, folder: str | Path = "."
) -> pd.DataFrame:
    """Every record's table, id and cluster."""
    return _outcome(rules, left, right, folder).cluster_frame.to_pandas()


def load(path: str | Path) -> RuleSet:
    return read_rule_set(Path(path))


def save(rules: RuleSet, path: str | Path) -> None:
    write_atomically(Path(path), to_json(rules).encode())


def _outcome(rules: RuleSet, left: pd.DataFrame, right: pd.DataFrame | None, folder: str | Path) -> Outcome:
    scorer = scorer_for(rules, *_tables(left, right, rules.reading or (ReadOptions(),)), Path(folder))
    return Outcome(decide_sparingly(rules, scorer), scorer)


def _tables(
    left: pd.DataFrame, right: pd.DataFrame | None, options: tuple[ReadOptions, ...]
) -> tuple[Table, Table | None]:
    other = None if right is None else make_table("the right table", _cells(right), options[-1])
    return make_table("the left table", _cells(left), options[0]), other


def _cells(frame: pd.DataFrame) -> pl.DataFrame:
    """Numbers stay numbers, so that 1.234 is not ambiguous. All else becomes text."""
    columns = []
    for name, (_, column) in zip(unique_names(map(str, frame.columns)), frame.convert_dtypes().items(), strict=True):
        numeric = pd.api.types.is_numeric_dtype(column)
        columns.append(pl.from_pandas(column if numeric else column.astype("string").replace("", None)).alias(name))
    return pl.DataFrame(columns)
