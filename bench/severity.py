"""`severity` against a SciPy loop and the libraries that compute the same three distances."""

import json
import subprocess
import sys
import tracemalloc
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from bench.timing import best_of

SHAPES = [(2000, 20), (100_000, 50), (1_000_000, 20)]
# Evidently, the slowest by far at the smaller sizes, would take minutes on more rows than this.
MOST_ROWS = {"evidently": 100_000}


def make_table(rows: int, columns: int, mixed: bool, seed: int) -> pd.DataFrame:
    """Normal columns, or in turn normal, rounded, counts, skewed with gaps, and text."""
    rng = np.random.default_rng(seed)
    words = pd.array([f"kind {i}" for i in range(12)], dtype="str")
    kinds = [
        # A slight shift would send SciPy's KS p-value down a slow path, and flatter us.
        lambda: rng.normal(0.3 * seed, size=rows),
        lambda: rng.normal(size=rows).round(1),
        lambda: rng.poisson(20, rows),
        lambda: np.where(rng.random(rows) < 0.05, np.nan, rng.lognormal(size=rows)),
        lambda: words[rng.integers(len(words), size=rows)],
    ]
    return pd.DataFrame({f"x{i}": kinds[i % 5 if mixed else 0]() for i in range(columns)})


def column_loop(reference: pd.DataFrame, current: pd.DataFrame, numeric: Any) -> None:
    from scipy.spatial.distance import jensenshannon

    for name in reference:
        a, b = reference[name].dropna(), current[name].dropna()
        if pd.api.types.is_numeric_dtype(a):
            numeric(a.to_numpy(), b.to_numpy())
        else:
            jensenshannon(*a.value_counts().align(b.value_counts(), fill_value=0))


def scipy_loop(reference: pd.DataFrame, current: pd.DataFrame) -> None:
    from scipy.spatial.distance import jensenshannon
    from scipy.stats import ks_2samp, wasserstein_distance

    def distances(a: np.ndarray, b: np.ndarray) -> None:
        ks_2samp(a, b, method="asymp")
        wasserstein_distance(a, b)
        edges = np.histogram_bin_edges(np.concatenate([a, b]), "fd")
        jensenshannon(np.histogram(a, edges)[0], np.histogram(b, edges)[0], base=2)

    column_loop(reference, current, distances)


def frouros(reference: pd.DataFrame, current: pd.DataFrame) -> None:
    from frouros.detectors.data_drift import EMD, JS, KSTest

    def distances(a: np.ndarray, b: np.ndarray) -> None:
        for detector in (KSTest(), EMD(), JS()):
            detector.fit(X=a)
            detector.compare(X=b)

    column_loop(reference, current, distances)


def nannyml(reference: pd.DataFrame, current: pd.DataFrame) -> None:
    from nannyml import UnivariateDriftCalculator

    UnivariateDriftCalculator(
        column_names=list(reference),
        continuous_methods=["kolmogorov_smirnov", "wasserstein", "jensen_shannon"],
        categorical_methods=["jensen_shannon"],
        chunk_number=1,
    ).fit(reference).calculate(current)


def evidently(reference: pd.DataFrame, current: pd.DataFrame) -> None:
    from evidently import Report
    from evidently.metrics import ValueDrift

    numeric = reference.select_dtypes("number")
    metrics = [ValueDrift(column=name, method="jensenshannon") for name in reference]
    metrics += [ValueDrift(column=n, method=m) for n in numeric for m in ("ks", "wasserstein")]
    Report(metrics).run(current, reference)


PEERS = {"NannyML": nannyml, "Frouros": frouros, "Evidently": evidently}


def time_peer(peer: str, folder: str) -> None:
    """Run in the peer's own environment: print the seconds taken on each saved pair of tables."""
    seconds = {}
    for place in sorted(Path(folder).iterdir()):
        sides = [pd.read_parquet(place / side) for side in ("reference", "current")]
        if len(sides[0]) <= MOST_ROWS.get(peer.lower(), np.inf):
            # The smallest tables come first and are run twice, which takes imports off the clock.
            repeats = 2 if len(sides[0]) < 10_000 else 1
            seconds[place.name] = best_of(partial(PEERS[peer], *sides), repeats)
    print(json.dumps(seconds))


def _segments(count: int = 2000) -> list[dict[str, Any]]:
    from analysis import severity

    rows = 50 * count
    sides = [
        make_table(rows, 50, True, seed).assign(shop=np.arange(rows) % count) for seed in (0, 1)
    ]
    setting = {"task": f"severity, by {count:,} segments", "size": f"{rows:,} x 50"}
    ours = best_of(partial(severity, *sides, by="shop"), 1)
    # The loop would take minutes, so it is timed on every twentieth segment.
    pairs = [[side[at::count].drop(columns="shop") for side in sides] for at in range(0, count, 20)]
    theirs = 20 * best_of(lambda: [scipy_loop(*pair) for pair in pairs], 1)
    return [
        setting | {"contender": "Driftbook", "seconds": ours},
        setting | {"contender": "SciPy loop", "seconds": theirs, "note": "scaled from a twentieth"},
    ]


def measure() -> list[dict[str, Any]]:
    from analysis import severity
    from bench.peers import python_for

    rows, settings = [], {}
    with TemporaryDirectory() as folder:
        for at, (shape, mixed) in enumerate((s, mixed) for s in SHAPES for mixed in (False, True)):
            sides = [make_table(*shape, mixed, seed) for seed in (0, 1)]
            (place := Path(folder, str(at))).mkdir()
            for name, side in zip(("reference", "current"), sides, strict=True):
                side.to_parquet(place / name, compression=None, use_dictionary=False)
            setting = settings[place.name] = {
                "task": "severity, " + ("mixed types and ties" if mixed else "numeric"),
                "size": "{:,} x {}".format(*shape),
            }
            seconds = best_of(partial(severity, *sides), 5)
            tracemalloc.start()
            severity(*sides)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            held = sum(side.memory_usage(deep=True).sum() for side in sides)
            memory = {"peak_mb": peak / 1e6, "note": f"extra memory {peak / held:.2f} x the input"}
            rows.append(setting | {"contender": "Driftbook", "seconds": seconds} | memory)
            seconds = best_of(partial(scipy_loop, *sides), 1 if shape[0] > 100_000 else 2)
            rows.append(setting | {"contender": "SciPy loop", "seconds": seconds})
        for peer in PEERS:
            command = [str(python_for(peer.lower())), "-W", "ignore", "-m", "bench.severity"]
            output = subprocess.check_output(
                [*command, peer, folder], cwd=Path(__file__).parents[1]
            )
            for name, seconds in json.loads(output.splitlines()[-1]).items():
                rows.append(settings[name] | {"contender": peer, "seconds": seconds})
    return _segments() + sorted(rows, key=lambda row: (row["task"], len(row["size"])))


if __name__ == "__main__":
    time_peer(*sys.argv[1:])
