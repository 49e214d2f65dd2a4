"""The stream monitor, against River's detectors and a SciPy loop over the same windows."""

from functools import partial

import numpy as np
from river.drift import ADWIN, KSWIN
from scipy import stats
from scipy.spatial.distance import jensenshannon

from bench.timing import best_of
from driftbook.monitor import Monitor

ROWS, COLUMNS, BATCH = 1_000_000, 10, 10_000


def ours(rows: np.ndarray, short: int, exact: bool) -> None:
    monitor = Monitor(short, exact=exact)
    for start in range(0, len(rows), BATCH):
        monitor.update(rows[start : start + BATCH])


def scipy_loop(rows: np.ndarray, short: int) -> None:
    for end in range(5 * short, len(rows) + 1, short):
        for column in rows[end - 5 * short : end].T:
            sides = column[:-short], column[-short:]
            edges = np.histogram_bin_edges(column, "fd")
            stats.ks_2samp(*sides, method="asymp")
            stats.wasserstein_distance(*sides)
            jensenshannon(*(np.histogram(side, edges)[0] for side in sides))


def river(rows: np.ndarray, detector: type) -> None:
    for column in rows.T.tolist():
        update = detector().update
        for value in column:
            update(value)


def measure() -> list[dict]:
    rows = np.random.default_rng(0).standard_normal((ROWS, COLUMNS))
    timings = []
    for short in (1000, 10_000):
        contenders = {
            "Driftbook": (partial(ours, short=short, exact=False), ROWS),
            "Driftbook, exact": (partial(ours, short=short, exact=True), ROWS),
            "SciPy loop": (partial(scipy_loop, short=short), ROWS),
            "River ADWIN": (partial(river, detector=ADWIN), ROWS // 10),
            "River KSWIN": (partial(river, detector=KSWIN), ROWS // 500),
        }
        for name, (function, count) in contenders.items():
            seconds = best_of(partial(function, rows[:count]), 1) * ROWS / count
            timings.append(
                {
                    "task": "Watching a stream",
                    "size": f"{ROWS:,} x {COLUMNS}, short window {short:,}",
                    "contender": name,
                    "seconds": seconds,
                    "note": "" if count == ROWS else f"own windows; scaled from {count:,} rows",
                }
            )
    return timings
