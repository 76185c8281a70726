"""Runs tasks on a Dask cluster. Dask runs a lost worker's tasks again, and their inputs are still on the shelf."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

from engine.distributed.plan import Each
from engine.errors import KatmatchError

_PATIENCE = 60
"""Seconds to wait for a worker, at the start and whenever none is left."""


@contextmanager
def dask_tasks(address: str) -> Iterator[Each]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise KatmatchError('Running on a cluster needs Dask. Install the extra: pip install ".[cluster]"') from error
    try:
        if not address.strip():  # Such as an unset shell variable, for which Dask would pick an address itself.
            raise ValueError(address)
        client: Any = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise KatmatchError(
            f"No Dask scheduler answers at “{address}”. Start one with “dask scheduler”, and give the address that it "
            "prints, such as tcp://127.0.0.1:8786."
        ) from error

    lost = f"The connection to the scheduler at {address} was lost. Check that it runs, and start the job again."

    def require_worker() -> None:
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError as error:
            raise KatmatchError(f"The scheduler at {address} has no workers. Start some with “dask worker”.") from error
        except OSError as error:
            raise KatmatchError(lost) from error

    def each(task: Callable[[int], Any], numbers: Sequence[int]) -> list[Any]:
        if client.status != "running":
            raise KatmatchError(lost)
        # Dask would wait for ever for a worker to come back, so the results are gathered beside a watch on them.
        results = beside.submit(client.gather, client.map(task, list(numbers), pure=False))
        while wait([results], timeout=1).not_done:
            require_worker()
        try:
            return list(results.result())
        except CancelledError as error:
            raise KatmatchError(lost) from error
        except KilledWorker as error:
            raise KatmatchError(
                "Workers keep dying, most likely for lack of memory. Give each more, or put fewer rows in a part."
            ) from error
        except ModuleNotFoundError as error:
            raise KatmatchError(f"A worker lacks {error.name}. Install the same Katmatch on every worker.") from error
        except OSError as error:
            if client.status != "running":
                raise KatmatchError(lost) from error
            raise KatmatchError(
                f"A worker could not use a file ({error}). Every worker must see the tables and the output's folder at "
                "the same paths, as the same user, and that disk needs room."
            ) from error

    with ThreadPoolExecutor(1) as beside, client:
        require_worker()
        yield each
