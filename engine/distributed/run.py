"""A whole run on a Dask cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from engine import pipeline
from engine.blocking.candidates import summary
from engine.data.log import Log
from engine.distributed.on_dask import dask_tasks
from engine.distributed.plan import apply_in_parts
from engine.distributed.results import Results
from engine.errors import KatmatchError
from engine.rules.document import RuleSet
from engine.rules.drift import shifted
from engine.schema.sources import Source


@contextmanager
def apply_on_cluster(
    rule_set: RuleSet,
    sources: Sequence[Source],
    scheduler: str,
    folder: Path,
    part_rows: int,
    with_clusters: bool,
    log: Log,
) -> Iterator[Results]:
    """The work in progress lies in a private folder under `folder`, for as long as the results are in use."""
    pipeline.require_task(rule_set, len(sources))
    if rule_set.uses_hif:
        raise KatmatchError("Rules that use HIF run on one machine only. Run them there, or learn without HIF.")
    try:
        scratch = TemporaryDirectory(prefix=".katmatch-", dir=folder, ignore_cleanup_errors=True)
    except OSError as error:
        raise KatmatchError(f"Could not write in {folder}: {error.strerror}. Choose another place.") from error
    tables = [(one.name, one.content, one.options) for one in sources if isinstance(one.content, Path)]
    with scratch as shelf:
        with dask_tasks(scheduler) as each:
            results = apply_in_parts(rule_set, tables, Path(shelf), each, log.say, part_rows, with_clusters)
        counts = dict(zip(rule_set.rules, results.counts, strict=True))
        log.say(summary(len(results.job), sum(results.counts), results.lonely))
        waiting = sum(count for rule, count in counts.items() if rule.verdict == "review")
        pipeline.report(rule_set, shifted(rule_set, {rule.id: count for rule, count in counts.items()}), waiting, log)
        yield results
