"""Work on several cores: threads across columns, and worker processes that leave no strays."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from contextvars import copy_context
from functools import cache
from importlib.util import find_spec
from threading import Thread
from typing import Any

from threadpoolctl import ThreadpoolController
lazy import joblib
lazy import psutil
lazy from distributed import Client

from driftbook.errors import InputError

# Below this many cells, handing work to threads costs more than it saves.
FEWEST_CELLS = 300_000
# Each thread holds a column's working copies, so their number bounds the extra memory.
MOST_THREADS = 4
WORKERS_WAIT = 10  # seconds


def threaded[Job, Result](
    function: Callable[[Job], Result], jobs: Iterable[Job], *, cells: int
) -> list[Result]:
    """`function` of each job, in order. `cells` is the size of the whole task."""
    if cells < FEWEST_CELLS:
        return list(map(function, jobs))
    with one_blas_thread(), ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(function, jobs))


def dispatch[Result](
    function: Callable[..., Result],
    jobs: Sequence[tuple],
    scheduler: str | None = None,
    *,
    processes: int | None = None,
) -> Iterator[Result]:
    """`function(*job)` for each job in order: on threads, `processes` or a Dask cluster."""
    if not jobs:
        return
    if scheduler is not None:
        if find_spec("distributed") is None:
            raise InputError("A scheduler needs Dask: install driftbook[cluster].")
        with Client(scheduler) as client:
            futures = deque(client.submit(function, *job, pure=False) for job in jobs)
            while futures:
                yield _awaited(futures.popleft(), client)
        return
    if processes is None:
        pool = joblib.Parallel(min(MOST_THREADS, joblib.cpu_count()), "threading", "generator")
        # Each takes the caller's context, so that its messages name options as the caller does.
        results = pool([joblib.delayed(copy_context().run)(function, *job) for job in jobs])
    else:
        tied: dict[str, Any] = {"initializer": end_with, "initargs": (os.getpid(),)}
        pool = joblib.Parallel(processes, return_as="generator", batch_size=1, **tied)
        results = pool(joblib.delayed(function)(*job) for job in jobs)
    try:
        yield from (next(results) for _ in jobs)
    finally:
        with warnings.catch_warnings(action="ignore"):  # of jobs that an error has cut short
            results.close()


def _awaited(future: Any, client: Client) -> Any:
    """Dask would wait for ever on a cluster that has no workers, or has lost them."""
    while True:
        try:
            return future.result(timeout=WORKERS_WAIT)
        except TimeoutError:
            if future.done():
                return future.result()
            if not client.nthreads():
                raise InputError("The Dask cluster has no workers.") from None


def one_blas_thread() -> AbstractContextManager:
    """Matrix products on one thread each: their own threads would fight ours for the cores."""
    return _controller().limit(limits=1, user_api="blas")


def end_with(parent: int) -> None:
    """Run in a worker process, which then exits when its parent does, even by a kill."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    Thread(target=watch, daemon=True).start()


_controller = cache(ThreadpoolController)
