"""Runs a rule set on tables, which need not be those that it was learned from."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from engine.blocking.candidates import find_candidates
from engine.cleaning.records import line_up
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.search_settings import CandidateSettings
from engine.data.table import Table
from engine.errors import KatmatchError
from engine.hif import load_hif, with_hif
from engine.io.label_files import locate_pairs
from engine.measures.scorer import Scorer
from engine.rules.document import RuleSet
from engine.rules.evaluator import decide
from engine.rules.files import find_weights, is_signed


def require_approval(rule_set: RuleSet, source: str) -> None:
    if not is_signed(rule_set):
        state = "is a draft" if rule_set.status == "draft" else "has been edited since its approval"
        raise KatmatchError(f"{source} {state}. Have it approved in the app, or add --draft to run it as it is.")


def require_task(rule_set: RuleSet, linking: bool) -> None:
    if linking and rule_set.task != "link":
        raise KatmatchError("These rules find the duplicates in one table, but there are two tables.")
    if not linking and rule_set.task == "link":
        raise KatmatchError("These rules link two tables, but there is only one. Give the right table too.")


def scorer_for(
    rule_set: RuleSet,
    left: Table,
    right: Table | None,
    folder: Path,
    find: Callable[[Records, CandidateSettings], Pairs] = find_candidates,
) -> Scorer:
    """The tables' records and candidates, as the rule set defines them. `folder` holds its HIF file, if it has one."""
    require_task(rule_set, right is not None)
    records = line_up(left, right, rule_set.attributes)
    model = load_hif(find_weights(rule_set.hif, folder)) if rule_set.uses_hif else None
    scorer = Scorer(records, find(records, rule_set.candidates))
    return with_hif(scorer, model) if model else scorer


def emptied(records: Records) -> list[str]:
    """A sentence for each compared column that a table leaves empty."""
    return [
        f"{table.name} has shifted: it has no values in “{attribute.name}”, which the rules compare."
        for table, span in zip(records.tables, records.spans, strict=False)
        for attribute, values in zip(records.attributes, records.values, strict=True)
        if not values[span].count()
    ]


def decide_listed(rule_set: RuleSet, scorer: Scorer, ids: pl.DataFrame, source: str) -> pl.DataFrame:
    """`left_id,right_id,rule,match` for exactly the listed pairs, candidates or not."""
    decisions = decide(rule_set, scorer, locate_pairs(ids, scorer.records, source))
    return ids.with_columns(rule=decisions.rule_ids, match=pl.Series(decisions.where("match")).cast(pl.Int8))
