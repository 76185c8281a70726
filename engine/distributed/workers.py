"""A Dask cluster's workers. A task carries all that it needs, so Dask can run it again if its worker is lost."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from distributed import Client, KilledWorker

from engine.errors import KatmatchError

_PATIENCE = 60
"""Seconds to wait for a worker, at the start and whenever none is left."""
_WAITING = 2
"""Tasks under way for each of the workers' threads. More would only take memory."""

R = TypeVar("R")


@dataclass(frozen=True)
class Workers:
    client: Any
    address: str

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

    def _result(self, future: Any) -> Any:
        """Dask would wait for ever for a worker to come back."""
        while True:
            with suppress(TimeoutError):
                return future.result(timeout=1)
            self._require_worker()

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
            if self.client.status == "running" and not isinstance(error, CancelledError | OSError):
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
    with client:
        yield Workers(client, address)
