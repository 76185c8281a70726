"""A Dask cluster's workers. Dask runs a lost worker's tasks again, and their inputs are still on the shelf."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, KilledWorker, futures_of
from distributed.comm.core import CommClosedError

from engine.data.arrays import Ints
from engine.errors import KatmatchError

_PATIENCE = 60
"""Seconds to wait for a worker, at the start and whenever none is left."""
_WAITING = 2
"""Tasks under way for each of the workers' threads. More would only take memory."""

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Workers:
    client: Any
    address: str
    beside: ThreadPoolExecutor

    def each(self, task: Callable[..., R], arguments: Iterable[tuple[Any, ...]]) -> Iterator[R]:
        """The results, in order. Arguments are drawn only as the workers become free."""
        with self._explained():
            self._require_worker()
            most, running = _WAITING * sum(self.client.nthreads().values()), deque[Any]()
            for own in arguments:
                running.append(self.client.submit(task, *own, pure=False))
                if len(running) > most:
                    yield self._result(running.popleft())
            while running:
                yield self._result(running.popleft())

    def shuffled(
        self, produce: Callable[[T], Ints], parts: Sequence[T], low_bits: int, consume: Callable[[Ints], Ints]
    ) -> Iterator[Ints]:
        """Each part produces numbers. Those that differ only in their `low_bits` are consumed together."""

        def produced(part: T) -> pd.DataFrame:
            numbers = produce(part)
            return pd.DataFrame({"number": numbers, "group": numbers >> low_bits})

        def consumed(hand: pd.DataFrame) -> pd.DataFrame:
            return pd.DataFrame({"found": consume(hand["number"].to_numpy())})

        with self._explained():
            meta = {"number": np.uint64, "group": np.uint64}
            numbers = dd.from_map(produced, parts, meta=meta)  # type: ignore[no-untyped-call]
            found = numbers.shuffle("group", shuffle_method="p2p").map_partitions(consumed, meta={"found": np.int64})
            for future in futures_of(self.client.persist(found)):  # type: ignore[no-untyped-call]
                yield self._result(future)["found"].to_numpy()

    def require_same(self, describe: Callable[[], str]) -> None:
        with self._explained():
            self._require_worker()
            if others := set(self.client.run(describe).values()) - {describe()}:
                raise KatmatchError(
                    f"A worker has {min(others)}, but this command has {describe()}. Install the same on every worker."
                )

    def _result(self, future: Any) -> Any:
        """Dask would wait for ever for a worker to come back, so the result is fetched beside a watch on them."""
        fetched = self.beside.submit(future.result)
        while wait([fetched], timeout=1).not_done:
            self._require_worker()
        return fetched.result()

    def _require_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, _PATIENCE)
        except TimeoutError as error:
            raise KatmatchError(
                f"The scheduler at {self.address} has no workers. Start some with “dask worker”."
            ) from error

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise KatmatchError(
                "Workers keep dying, most likely for lack of memory. Give each more, or put fewer rows in a part."
            ) from error
        except ModuleNotFoundError as error:
            raise KatmatchError(f"A worker lacks {error.name}. Install the same Katmatch on every worker.") from error
        except Exception as error:
            if "deserialization of the task graph" in str(error):
                raise KatmatchError("The scheduler cannot read the tasks. Install the same Katmatch there.") from error
            if self.client.status == "running" and isinstance(error, FileNotFoundError | PermissionError):
                raise KatmatchError(
                    f"A worker could not read a file ({error}). Every worker must see the output's folder at the same "
                    "path, as the same user."
                ) from error
            if self.client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
                raise
            raise KatmatchError(
                f"The connection to the scheduler at {self.address} was lost. Check that it runs, and start the job "
                "again."
            ) from error


@contextmanager
def connected(address: str) -> Iterator[Workers]:
    try:
        if not address.strip():  # Such as an unset shell variable, for which Dask would pick an address itself.
            raise ValueError(address)
        client: Any = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise KatmatchError(
            f"No Dask scheduler answers at “{address}”. Start one with “dask scheduler”, and give the address that it "
            "prints, such as tcp://127.0.0.1:8786."
        ) from error
    # Dask's advice on large tasks is meant for programmers, and `each` bounds what they take.
    quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    with quiet, ThreadPoolExecutor() as beside, client:
        yield Workers(client, address, beside)
