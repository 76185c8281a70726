"""A run on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.data.stages import standing_in
from engine.distributed.shelf import Shelf
from engine.errors import KatmatchError
from engine.rules.document import SEMANTICS


@contextmanager
def on_cluster(address: str, part_rows: int, folder: Path) -> Iterator[None]:
    """Within this block, the heavy stages run on the scheduler's workers. They share a private folder in `folder`."""
    try:
        from engine.distributed.stages import InParts
        from engine.distributed.workers import connected
    except ImportError as error:
        raise KatmatchError('Running on a cluster needs Dask. Install the extra: pip install ".[cluster]"') from error
    try:
        scratch = TemporaryDirectory(prefix=".katmatch-", dir=folder.absolute(), ignore_cleanup_errors=True)
    except OSError as error:
        raise KatmatchError(f"Could not write in {folder}: {error.strerror}. Choose another place.") from error
    with (
        scratch as shelf,
        connected(address) as workers,
        standing_in(InParts(workers, Shelf(Path(shelf)), part_rows).stand_ins),
    ):
        workers.require_same(_versions)
        yield


def _versions() -> str:
    """Tokens are hashed in several processes, and Polars' hashes change between its versions."""
    return f"Katmatch {version('katmatch')} (semantics {SEMANTICS}) with Polars {version('polars')}"
