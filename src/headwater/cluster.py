"""A Dask cluster as an executor."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, Future
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from headwater.errors import HeadwaterError
from headwater.extras import require

Outcome = TypeVar("Outcome")

_CONNECT_SECONDS = 3
_WORKER_SECONDS = 10


class Cluster(Executor):
    def __init__(self, client: Any) -> None:
        self.client, self.slots = client, sum(client.nthreads().values())
        self._executor: Executor = client.get_executor(pure=False)

    def submit(self, fn: Callable[..., Outcome], /, *args: Any, **kwargs: Any) -> Future[Outcome]:
        # Dask would search plain arguments for tasks, and name the task after them.
        return self._executor.submit(_run, partial(fn, *args, **kwargs))

    def submit_after(self, job: Callable[[Any], Outcome], delayed: Any) -> Future[Outcome]:
        """Call the job on what a `dask.delayed` computes, which stays on the workers."""
        return self._executor.submit(_run, job, self.client.compute(delayed))


def _run(job: Callable[..., Outcome], *inputs: Any) -> Outcome:
    return job(*inputs)


def is_dask_frame(data: object) -> bool:
    # Asked itself, a pandas frame would look among its columns.
    return hasattr(type(data), "to_delayed") and hasattr(data, "columns")


def client_of(data: object) -> Any:
    """The client that Dask itself would compute this frame on, if any."""
    if is_dask_frame(data) and (distributed := sys.modules.get("distributed")):
        with suppress(ValueError):
            return distributed.default_client()
    return None


@contextmanager
def connect(scheduler: object) -> Iterator[Cluster | None]:
    """The cluster behind a scheduler's address, a Dask client or a Dask cluster; none for None."""
    if scheduler is None:
        yield None
        return
    require("cluster", "A scheduler")
    import dask
    from distributed import Client, KilledWorker
    from distributed.comm import CommClosedError

    with ExitStack() as stack:
        client = scheduler
        if not isinstance(client, Client):
            client = stack.enter_context(_client(scheduler))
        _check_workers(client)
        # A table goes to each worker once, inside a task, so Dask's advice does not apply.
        quiet = {"distributed.admin.large-graph-warning-threshold": sys.maxsize}
        stack.enter_context(dask.config.set(quiet))
        try:
            yield Cluster(client)
        except KilledWorker as error:
            raise HeadwaterError(
                "One task ended several workers in a row. Give each worker more memory."
            ) from error
        except (CancelledError, CommClosedError) as error:
            raise HeadwaterError(
                "The scheduler went away or cancelled the job. Check its log, and run again."
            ) from error


def _client(scheduler: object) -> Any:
    from distributed import Client

    address = getattr(scheduler, "scheduler_address", scheduler)
    if (
        not isinstance(address, str)
        or not address.rpartition(":")[2].isdecimal()
        or ":" not in address
    ):
        raise HeadwaterError(
            f"The option scheduler is {scheduler!r}. Give an address with its port, such as "
            "tcp://HOST:8786, or a Dask client."
        )
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HeadwaterError(
            f"No Dask scheduler answers at {address}. Check the address, or start one with "
            "`dask scheduler`."
        ) from error


def _check_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError as error:
        raise HeadwaterError(
            f"The scheduler has no workers. Run `dask worker {client.scheduler.address}`."
        ) from error

    # Being nested, it is sent as code, so it also runs where Headwater is not installed.
    def installed() -> str | None:
        from importlib import import_module, util

        return import_module("headwater").__version__ if util.find_spec("headwater") else None

    for worker, version in client.run(installed).items():
        if version != installed():
            raise HeadwaterError(
                f"The worker {worker} has {f'Headwater {version}' if version else 'no Headwater'}. "
                f"Install version {installed()} there."
            )
