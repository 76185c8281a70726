"""Applying a rule set to tables, with no project."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from engine.data.labels import NO_LABELS
from engine.data.table import ReadOptions
from engine.entities.outcome import Outcome
from engine.errors import KatmatchError
from engine.io.label_files import read_labels
from engine.measures.scorer import Scorer, summary
from engine.pipeline import emptied
from engine.rules.document import RuleSet
from engine.rules.drift import shifted
from engine.rules.evaluator import decide_sparingly

if TYPE_CHECKING:
    from engine.distributed.results import Results


@dataclass(frozen=True)
class Log:
    say: Callable[[str], None]
    strict: bool
    """Whether a shift in the data stops the run."""

    def shifts(self, found: Sequence[str]) -> None:
        for shift in found:
            self.say(shift)
        if found and self.strict:
            raise KatmatchError("The data has shifted, so --strict wrote nothing. Check the export, then the rules.")


def apply_to_tables(rule_set: RuleSet, scorer: Scorer, labels: Path | None, log: Log) -> Outcome:
    for table in scorer.records.tables:
        log.say(f"{table.name} has {len(table):,} records.")
    log.say(scorer.summary)
    log.shifts(emptied(scorer.records))
    outcome = Outcome(
        decide_sparingly(rule_set, scorer), scorer, read_labels(labels, scorer.records) if labels else NO_LABELS
    )
    _report(rule_set, outcome.decisions.counts, len(outcome.review.pairs), log)
    return outcome


@contextmanager
def apply_on_cluster(
    rule_set: RuleSet,
    tables: Sequence[tuple[str, Path, ReadOptions]],
    scheduler: str,
    folder: Path,
    part_rows: int,
    with_clusters: bool,
    log: Log,
) -> Iterator["Results"]:
    """The work in progress lies in a private folder under `folder`, for as long as the results are in use."""
    from engine.distributed.on_dask import dask_tasks
    from engine.distributed.plan import apply_in_parts

    if rule_set.uses_hif:
        raise KatmatchError("Rules that use HIF run on one machine only. Leave out --scheduler, or learn without HIF.")
    try:
        scratch = TemporaryDirectory(prefix=".katmatch-", dir=folder, ignore_cleanup_errors=True)
    except OSError as error:
        raise KatmatchError(f"Could not write in {folder}: {error.strerror}. Choose another place.") from error
    with scratch as shelf:
        with dask_tasks(scheduler) as each:
            results = apply_in_parts(rule_set, tables, Path(shelf), each, log.say, part_rows, with_clusters)
        counts = dict(zip(rule_set.rules, results.counts, strict=True))
        log.say(summary(len(results.job), sum(results.counts), results.lonely))
        waiting = sum(count for rule, count in counts.items() if rule.verdict == "review")
        _report(rule_set, {rule.id: count for rule, count in counts.items()}, waiting, log)
        yield results


def _report(rule_set: RuleSet, counts: dict[str, int], waiting: int, log: Log) -> None:
    log.shifts(shifted(rule_set, counts))
    if waiting:
        log.say(f"The rules send {waiting:,} pairs to review. They are not among the matches; --review writes them.")
