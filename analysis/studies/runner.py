"""Run many independent tasks, keeping each finished one so that a killed run can resume."""

from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zlib import crc32

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from analysis.paths import BUILD, PACKAGES
from analysis.studies.store import LIBRARIES
from driftbook.files import atomic
from driftbook.parallel import dispatch

CHECKPOINTS = BUILD / "checkpoints"
Task = tuple[Any, ...]


def seeded_rng(*purpose: object) -> np.random.Generator:
    """A generator seeded by the names of its purpose, so it is the same whatever else runs."""
    return np.random.default_rng([crc32(str(part).encode()) for part in purpose])


def run_tasks(
    function: Callable[..., Any],
    tasks: Sequence[Task],
    *,
    name: str,
    jobs: int = 1,
    scheduler: str | None = None,
    folder: Path = CHECKPOINTS,
) -> pd.DataFrame:
    """The rows of `function(*task)` for every task, in the order of `tasks`.

    The function returns a frame or a list of records, and takes all its randomness from its
    arguments, so the result is the same for any `jobs` or Dask `scheduler` address. Finished
    tasks are kept under `folder / name`, and reused until the code or the libraries change.
    """
    code = _code_digest()
    paths = [folder / name / f"{joblib.hash(repr((code, task)))}.pickle" for task in tasks]
    todo = {path: task for path, task in zip(paths, tasks, strict=True) if not path.exists()}
    results = dispatch(
        _one, [(function, task) for task in todo.values()], scheduler, processes=jobs
    )
    with tqdm(total=len(tasks), initial=len(tasks) - len(todo), desc=name, smoothing=0) as bar:
        for path, rows in zip(todo, results, strict=True):
            with atomic(path) as draft:
                rows.to_pickle(draft)
            bar.update()
    return pd.concat(map(pd.read_pickle, paths), ignore_index=True)


def _code_digest() -> str:
    code = (path for package in PACKAGES for path in package.rglob("*.py"))
    sources = sorted(path for path in code if not {"publishing", "claims"} & {*path.parts})
    return joblib.hash([*(path.read_bytes() for path in sources), *map(version, LIBRARIES)])


def _one(function: Callable[..., Any], task: Task) -> pd.DataFrame:
    # Sums round differently on different numbers of threads.
    with threadpool_limits(1):
        return pd.DataFrame(function(*task))
