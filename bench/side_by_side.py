"""False alarms and power of each library's default check, on the same tables as `detect`.

Run as `python -m bench.side_by_side`, since it takes ten minutes.
"""

import json
import subprocess
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis import detect
from analysis.experiments import store
from analysis.experiments.methods.rivals import scipy_loop
from analysis.simulation import random_tables
from bench.peers import python_for

FILE = "side-by-side.csv"
ROWS, RUNS = 500, 100
# A hundred runs cannot tell 5% from 10%, so the quick libraries get more unchanged pairs.
NULL_RUNS, QUICK = 1000, ["Alibi Detect", "Frouros"]
LIBRARIES = ["Evidently", "NannyML", "Alibi Detect", "Frouros"]
Case = tuple[str, pd.DataFrame, pd.DataFrame]


def _shuffled(table: pd.DataFrame, rng: Generator) -> pd.DataFrame:
    return table.apply(lambda column: column.iloc[rng.permutation(len(column))].array)


def cases(seed: int) -> Iterator[Case]:
    """One pair of tables for each change, with ten correlated columns of mixed types."""
    rng = np.random.default_rng(seed)
    before, after = random_tables.mixed(ROWS, rng), random_tables.mixed(ROWS, rng)
    moved, loose = after.assign(x0=after.x0 + 0.3), _shuffled(before, rng)
    yield "Nothing", before, after
    yield "One column moved", before, moved
    yield "The same, unrelated columns", loose, _shuffled(moved, rng)
    yield "One column wider", before, after.assign(x0=after.x0 * 1.25)
    yield "Correlation removed", before, _shuffled(after, rng)


def answers(pairs: Iterable[Case], libraries: list[str] = LIBRARIES) -> pd.DataFrame:
    """Every library's verdict, column flag and seconds for each named pair."""
    names, rows = [], []
    with TemporaryDirectory() as folder:
        for name, before, after in pairs:
            both = pd.concat([before.assign(side=0), after.assign(side=1)], ignore_index=True)
            both.to_parquet(Path(folder, f"{len(names):05}.parquet"))
            names.append(name)
            start = perf_counter()
            found = detect(before, after, rng=len(names))
            answer = found.drift, found.columns["drift"].any(), perf_counter() - start
            rows.append(["Driftbook", version("driftbook"), name, *answer])
            start = perf_counter()
            drift = scipy_loop(before, after) <= 0.05
            answer = drift, drift, perf_counter() - start
            rows.append(["SciPy, Bonferroni", version("scipy"), name, *answer])
        for library in libraries:
            package = library.lower().replace(" ", "-")
            command = [python_for(package), "-W", "ignore", "-m", "bench.peer_checks"]
            printed = subprocess.check_output(
                [*command, package, folder], cwd=Path(__file__).parents[1]
            )
            peer = json.loads(printed.splitlines()[-1])
            rows += [[library, peer["version"], names[int(i)], *a] for i, *a in peer["answers"]]
    columns = ["library", "version", "change", "verdict", "any_column", "seconds"]
    return pd.DataFrame(rows, columns=columns)


def rates(found: pd.DataFrame) -> pd.DataFrame:
    cells = found.groupby(["library", "version", "change"], sort=False)
    return cells[["verdict", "any_column"]].mean().assign(runs=cells.size()).reset_index()


if __name__ == "__main__":
    every = answers(case for seed in range(RUNS) for case in cases(seed))
    more = answers((next(cases(seed)) for seed in range(RUNS, NULL_RUNS)), QUICK)
    store.save(FILE, rates(pd.concat([every, more])), rows=ROWS)
