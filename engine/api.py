"""Learning and applying rules from Python. A table is a pandas frame, a Polars frame or a path.

Results are Polars frames if the first table is one, and pandas frames otherwise. Ids come from a column, never from a
frame's index, and come back as text.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict, Unpack

import numpy as np
import pandas as pd
import polars as pl
from pydantic import ValidationError

from engine import pipeline
from engine.data.batches import once
from engine.data.labels import NO_LABELS, Labels
from engine.data.log import Log
from engine.data.pairs import NO_PAIRS
from engine.data.records import Records
from engine.data.table import ReadOptions, Table
from engine.entities.cluster_files import parse_delivery
from engine.entities.exports import pair_table
from engine.entities.lineage import NO_DELIVERY, Delivery
from engine.entities.master_list import MasterList
from engine.entities.outcome import Outcome
from engine.errors import KatmatchError, KatmatchWarning
from engine.io.answer_files import is_export, labels_for
from engine.io.cells import read_cells
from engine.io.frames import frame_sheet, record_sheet
from engine.io.label_files import locate_pairs, of_known_records, pick_columns
from engine.io.layout import Sheet
from engine.io.writing import outputs
from engine.learning.active_sampler import next_pair
from engine.learning.learner import LearnOptions
from engine.rules.document import Keep, Linkage, Method, RuleSet, Survivor
from engine.rules.edits import set_survivor
from engine.rules.files import find_weights, read_rule_set, require_approval, require_replaceable, to_json
from engine.schema.sources import Source, read_tables, sources, without_duplicates

__all__ = [
    "Labeller",
    "Lookup",
    "Result",
    "RuleSet",
    "apply",
    "cluster",
    "decide",
    "keep",
    "learn",
    "load",
    "run",
    "save",
]

Frame = pd.DataFrame | pl.DataFrame
Tabular = Frame | str | Path


class Reading(TypedDict, total=False):
    """How to read the tables, as on the command line. A list gives each table its own value."""

    id_column: str | list[str] | None
    number_rows: bool
    sheet: str | list[str]
    day_first: bool
    decimal_comma: bool
    encoding: str | list[str]


class Learning(Reading, total=False):
    names: list[str]
    """What ids call each of three or more tables. By default a file's stem, or “table1” and so on for frames."""
    no_duplicates_in: str | list[str]
    """The tables of which a cluster holds at most one record, by name, or “all”."""


class Opening(Reading, total=False):
    folder: str | Path
    """Where the rules' HIF file is, if they have one."""
    draft: bool
    """Run rules that were edited after their approval."""


class Running(Opening, total=False):
    labels: Tabular
    """People's answers, which overrule the rules."""
    strict: bool
    """Refuse tables that have shifted."""
    previous: Tabular
    """Earlier clusters, whose ids are handed on."""
    explain: bool
    """Add each pair's score, and the values that its rule read."""


class Labeller:
    """Asks for the pairs that teach the most, records the answers, and learns rules from them."""

    def __init__(
        self,
        left: Tabular,
        right: Tabular | None = None,
        *more: Tabular,
        seed: int = 0,
        kinds: Mapping[str, str] = {},
        **reading: Unpack[Learning],
    ) -> None:
        self._like, self._seed = left, seed
        self._prepared = pipeline.prepare(_tables([left, right, *more], reading), kinds=kinds)
        self._pool = self._prepared.pool(seed)
        self._labels, self._asked = NO_LABELS, NO_PAIRS

    def ask(self, count: int = 1) -> Any:
        """The next pairs to label: `left_id`, `right_id` and both records' columns. Empty when none are left."""
        pairs = NO_PAIRS
        for _ in range(count):
            pairs += next_pair(self._pool, self._labels, self._asked + pairs, self._seed)
        return _as(self._like, pair_table(self._prepared.records, pairs))

    def record(self, labels: Tabular) -> None:
        """Takes `left_id`, `right_id` and `label`. A later answer replaces an earlier one; a blank is unsure."""
        cells, records = _cells(labels), self._prepared.records
        new = labels_for("learning", cells, records, "The labels", _log())
        listed = new.pairs
        if not is_export(cells):
            ids = pick_columns(cells, ("left_id", "right_id"), "The labels").drop_nulls()
            listed = locate_pairs(of_known_records(ids, records, "The labels", Log()), records, "The labels")
        self._labels = self._labels[listed.find(self._labels.pairs) < 0] + new
        self._asked += listed

    @property
    def labels(self) -> Any:
        """The answers so far, as `record` and `learn` take them."""
        ids = self._prepared.records.id_frame(self._labels.pairs)
        return _as(self._like, ids.with_columns(label=self._labels.match.astype(np.int8)))

    def learn(
        self,
        *,
        depth: int | None = LearnOptions.depth,
        method: Method = "guided",
        precision: float | None = None,
        linkage: Linkage = "many_to_many",
        hif: bool = False,
        folder: str | Path = ".",
    ) -> RuleSet:
        """A draft rule set. If it uses HIF, the model's file is written to `folder`."""
        options = LearnOptions(method, depth, self._seed, precision, linkage=linkage)
        return pipeline.learn_and_keep(
            self._prepared, self._pool, self._labels, options, Path(folder) if hif else None, _log()
        )


def learn(
    left: Tabular,
    right: Tabular | None = None,
    *more: Tabular,
    labels: Tabular,
    seed: int = 0,
    kinds: Mapping[str, str] = {},
    depth: int | None = LearnOptions.depth,
    method: Method = "guided",
    precision: float | None = None,
    linkage: Linkage = "many_to_many",
    hif: bool = False,
    folder: str | Path = ".",
    **reading: Unpack[Learning],
) -> RuleSet:
    """A draft rule set, from `labels` with the columns left_id, right_id and label."""
    labeller = Labeller(left, right, *more, seed=seed, kinds=kinds, **reading)
    labeller.record(labels)
    return labeller.learn(depth=depth, method=method, precision=precision, linkage=linkage, hif=hif, folder=folder)


@dataclass(frozen=True)
class Result:
    """What one run of a rule set gives. Each frame is made when it is asked for."""

    _outcome: Outcome
    _like: Tabular
    _previous: Delivery = NO_DELIVERY
    _explain: bool = False

    @property
    def matches(self) -> Any:
        """`left_id`, `right_id` and `rule`."""
        return _as(self._like, pl.concat(self._outcome.pages(self._outcome.matches, self._explain)))

    @property
    def review(self) -> Any:
        """The same columns, for the pairs that the rules leave to a person."""
        return _as(self._like, pl.concat(self._outcome.pages(self._outcome.review, self._explain)))

    @property
    def clusters(self) -> Any:
        """Every record's `table`, `id` and `cluster`."""
        return _as(self._like, self._master.cluster_frame)

    @property
    def changes(self) -> Any:
        """`change`, `cluster`, `previous` and `records` for what is new, merged, split and gone."""
        return _as(self._like, self._master.lineage.changes)

    @property
    def merged(self) -> Any:
        """One row for each cluster."""
        return _as(self._like, self._master.merged())

    @once
    def _master(self) -> MasterList:
        return pipeline.master_list(self._outcome, self._previous)


def run(
    rules: RuleSet, left: Tabular, right: Tabular | None = None, *more: Tabular, **options: Unpack[Running]
) -> Result:
    prepared = _prepare(rules, [left, right, *more], options)
    labels = _overruling(options.get("labels"), prepared.records)
    previous = NO_DELIVERY
    if (earlier := options.get("previous")) is not None:
        previous = parse_delivery(_cells(earlier), prepared.records, "The table of previous clusters")
    outcome = pipeline.apply(rules, prepared, labels, _log(options.get("strict", False)))
    result = Result(outcome, left, previous, options.get("explain", False))
    if earlier is not None:
        result._master  # noqa: B018  Clusters of other tables are refused now, not when the ids are first read.
    return result


def apply(
    rules: RuleSet, left: Tabular, right: Tabular | None = None, *more: Tabular, **options: Unpack[Running]
) -> Any:
    """The matches of `run`."""
    return run(rules, left, right, *more, **options).matches


def cluster(
    rules: RuleSet, left: Tabular, right: Tabular | None = None, *more: Tabular, **options: Unpack[Running]
) -> Any:
    """The clusters of `run`."""
    return run(rules, left, right, *more, **options).clusters


def decide(
    rules: RuleSet,
    left: Tabular,
    right: Tabular | None = None,
    *more: Tabular,
    pairs: Tabular,
    **options: Unpack[Running],
) -> Any:
    """`left_id`, `right_id`, `rule` and `match` for exactly the listed pairs, each on its own."""
    if "labels" in options or "previous" in options or options.get("strict"):
        raise KatmatchError("Listed pairs are decided by the rules alone. Leave out labels, previous and strict.")
    ids = pick_columns(_cells(pairs), ("left_id", "right_id"), "The pairs")
    prepared = _prepare(rules, [left, right, *more], options)
    return _as(left, pipeline.decide_listed(rules, prepared, ids, "The pairs", options.get("explain", False)))


class Lookup:
    """Says whether records are in a table: the one table of the rules, or the right one of a link.

    Building it indexes the table. After that it answers in milliseconds, and threads may share it.
    """

    def __init__(self, rules: RuleSet, table: Tabular, **options: Unpack[Opening]) -> None:
        reading, content = _opened(rules, options, Opening), _content(table)
        folder = Path(options.get("folder", "."))
        self._like, self._reading = table, reading
        self._finder = pipeline.open_finder(rules, partial(self._source, content, "The table"), folder, _log())

    def find(self, records: "Mapping[str, Any] | pd.Series[Any] | Tabular", top: int | None = None) -> Any:
        """`query_id`, `id`, `verdict`, `rule` and `score` for one record or a table of them, each one's best first."""
        if top is not None and top < 1:
            raise KatmatchError("The number of records to list must be at least 1.")
        content = record_sheet(dict(records)) if isinstance(records, Mapping | pd.Series) else _content(records)
        queries = self._finder.reader.read(self._source(content, "The query"), _log())
        return _as(self._like, self._finder.frame(queries, top))

    def _source(self, content: Path | Sheet, name: str, stored: Sequence[ReadOptions] = ()) -> Source:
        (source,) = sources([content], self._reading, stored)
        return source if isinstance(content, Path) else replace(source, name=name)


def keep(rules: RuleSet, column: str, which: Keep, *, by: str | None = None, tables: Sequence[int] = ()) -> RuleSet:
    """A draft whose merged records keep the commonest or longest value of a column, the newest `by` a column of
    dates, or that of the most trusted of `tables`, which are counted from 1."""
    try:
        return set_survivor(rules, Survivor(column=column, keep=which, by=by, tables=tuple(tables)))
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise KatmatchError(f"The choice for “{column}” is not valid: {problem}.") from error


def load(path: str | Path) -> RuleSet:
    return read_rule_set(Path(path))


def save(rules: RuleSet, path: str | Path, *, folder: str | Path | None = None) -> None:
    """If the rules' HIF file is in another `folder`, name it, and the file is copied beside them."""
    if not rules.approvals:
        require_replaceable(Path(path))
    with outputs() as write:
        if rules.hif and folder is not None and not (beside := Path(path).with_name(rules.hif.file)).exists():
            write.file(beside, find_weights(rules.hif, Path(folder)).read_bytes())
        write.file(Path(path), to_json(rules).encode())


def _prepare(rules: RuleSet, tables: Sequence[Tabular | None], options: Running) -> pipeline.Prepared:
    reading = _opened(rules, options, Running)
    pipeline.require_task(rules, sum(table is not None for table in tables))
    return pipeline.prepare_for(rules, _tables(tables, reading, rules.reading), Path(options.get("folder", ".")))


def _opened(rules: RuleSet, options: Opening, allowed: type) -> dict[str, Any]:
    """The reading options among these, once the rules are known to be fit to run."""
    _require_known(options, allowed)
    if rules.status == "approved" and not options.get("draft"):
        require_approval(rules, "The rule set")
    return {name: value for name, value in options.items() if name in Reading.__annotations__}


def _require_known(options: Mapping[str, Any], allowed: type) -> None:
    if unknown := set(options) - set(allowed.__annotations__):
        raise TypeError(f"There is no option called {min(unknown)!r}.")


def _overruling(labels: Tabular | None, records: Records) -> Labels:
    return NO_LABELS if labels is None else labels_for("overruling", _cells(labels), records, "The labels", _log())


def _log(strict: bool = False) -> Log:
    return Log(warn=lambda note: warnings.warn(note, KatmatchWarning, stacklevel=2), strict=strict)


def _tables(
    tables: Sequence[Tabular | None], reading: Mapping[str, Any], stored: Sequence[ReadOptions] = ()
) -> tuple[Table, ...]:
    _require_known(reading, Learning)
    given = dict(reading)
    marked, given["name"] = given.pop("no_duplicates_in", ()), given.pop("names", None)
    listed = sources([_content(table) for table in tables if table is not None], given, stored)
    return read_tables(without_duplicates(listed, [marked] if isinstance(marked, str) else marked), _log())


def _cells(table: Tabular) -> pl.DataFrame:
    content = _content(table)
    return read_cells(content) if isinstance(content, Path) else content.cells


def _content(table: Tabular) -> Path | Sheet:
    return Path(table) if isinstance(table, str | Path) else frame_sheet(table)


def _as(like: Tabular, frame: pl.DataFrame) -> Frame:
    return frame if isinstance(like, pl.DataFrame) else frame.to_pandas()
