"""A run on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from engine.data.stages import standing_in
from engine.errors import KatmatchError
from engine.rules.document import RuleSet


@contextmanager
def on_cluster(rule_set: RuleSet, address: str, part_rows: int) -> Iterator[None]:
    """Within this block, the heavy stages run on the workers of the scheduler at `address`."""
    if rule_set.uses_hif:
        raise KatmatchError("Rules that use HIF run on one machine only. Run them there, or learn without HIF.")
    if not find_spec("distributed"):
        raise KatmatchError('Running on a cluster needs Dask. Install the extra: pip install ".[cluster]"')
    from engine.distributed.stages import InParts
    from engine.distributed.workers import connected

    with connected(address) as workers, standing_in(InParts(workers, part_rows).stand_ins):
        yield
