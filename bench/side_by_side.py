"""False alarms and power of each library's checks, on the same tables as `detect`.

Run as `python -m bench.side_by_side`, since it takes ten minutes.
"""

import json
import os
import subprocess
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis import detect
from analysis.studies import store
from bench.peers import python_for
from driftbook.audit.methods import random_tables

FILE = "side-by-side.csv"
ROWS, RUNS = 500, 100
NULL_RUNS = 200  # a hundred cannot tell 5% from 10%
CHUNKS = 10  # times as many reference rows for NannyML, which learns its thresholds from them
LIBRARIES = ["Evidently", "NannyML", "Alibi Detect", "Frouros"]
COLUMNS = ["library", "version", "change", "check", "verdict", "seconds"]
Case = tuple[Hashable, pd.DataFrame, pd.DataFrame]


def _shuffled(table: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return table.apply(lambda column: column.iloc[rng.permutation(len(column))].array)


def cases(seed: int) -> Iterator[Case]:
    """One pair of tables for each change, with ten correlated columns of mixed types."""
    rng = np.random.default_rng(seed)
    before, after = random_tables.mixed(CHUNKS * ROWS, rng), random_tables.mixed(ROWS, rng)
    moved, loose = after.assign(x0=after.x0 + 0.3), _shuffled(before, rng)
    yield "Nothing", before, after
    yield "One column moved", before, moved
    yield "The same, unrelated columns", loose, _shuffled(moved, rng)
    yield "One column wider", before, after.assign(x0=after.x0 * 1.25)
    yield "Correlation removed", before, _shuffled(after, rng)


def peer_answers(
    pairs: Iterable[Case], libraries: list[str], checks: range, jobs: int
) -> pd.DataFrame:
    """These libraries' verdicts and seconds for each named pair."""
    names = []
    with TemporaryDirectory() as folder:
        for name, before, after in pairs:
            both = pd.concat([before.assign(side=0), after.assign(side=1)], ignore_index=True)
            both.to_parquet(Path(folder, f"{len(names):05}.parquet"))
            names.append(name)

        def ask(library: str) -> list[list]:
            package = library.lower().replace(" ", "-")
            command = [python_for(package), "-W", "ignore", "-m", "bench.peer_checks"]
            command += [package, folder, str(checks.start), str(checks.stop)]
            alone = os.environ | ({"OMP_NUM_THREADS": "1"} if jobs > 1 else {})
            printed = subprocess.check_output(command, cwd=Path(__file__).parents[1], env=alone)
            peer = json.loads(printed.splitlines()[-1])
            return [[library, peer["version"], names[int(i)], *a] for i, *a in peer["answers"]]

        with ThreadPoolExecutor(jobs) as pool:
            rows = [row for found in pool.map(ask, libraries) for row in found]
    return pd.DataFrame(rows, columns=COLUMNS)


def answers(pairs: Iterable[Case], *, checks: int = 2, jobs: int = 1) -> pd.DataFrame:
    """The verdicts and seconds of `detect`, and of each library's first `checks`."""
    pairs, rows = list(pairs), []
    for seed, (name, before, after) in enumerate(pairs, 1):
        start = perf_counter()
        drift = detect(before[: len(after)], after, rng=seed).drift
        seconds = perf_counter() - start
        rows.append(["Driftbook", version("driftbook"), name, "detect", drift, seconds])
    theirs = peer_answers(pairs, LIBRARIES, range(checks), jobs)
    return pd.concat([pd.DataFrame(rows, columns=COLUMNS), theirs], ignore_index=True)


if __name__ == "__main__":
    every = [case for seed in range(RUNS) for case in cases(seed)]
    every += [next(cases(seed)) for seed in range(RUNS, NULL_RUNS)]
    cells = answers(every, jobs=2).groupby(["library", "version", "check", "change"], sort=False)
    store.save(FILE, cells.verdict.agg(verdict="mean", runs="size").reset_index(), rows=ROWS)
