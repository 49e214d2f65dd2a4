"""Work on several cores: threads across columns, and worker processes that leave no strays."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from functools import cache
from threading import Thread
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Job = TypeVar("Job")
Result = TypeVar("Result")

# Below this many cells, handing work to threads costs more than it saves.
FEWEST_CELLS = 300_000
# Each thread holds a column's working copies, so their number bounds the extra memory.
MOST_THREADS = 4


def threaded(function: Callable[[Job], Result], jobs: Iterable[Job], *, cells: int) -> list[Result]:
    """`function` of each job, in order. `cells` is the size of the whole task."""
    if cells < FEWEST_CELLS:
        return list(map(function, jobs))
    with one_blas_thread(), ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as pool:
        return list(pool.map(function, jobs))


def one_blas_thread() -> AbstractContextManager:
    """Matrix products on one thread each: their own threads would fight ours for the cores."""
    return _controller().limit(limits=1, user_api="blas")


def end_with(parent: int) -> None:
    """Run in a worker process, which then exits when its parent does, even by a kill."""
    import psutil

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    Thread(target=watch, daemon=True).start()


_controller = cache(ThreadpoolController)
