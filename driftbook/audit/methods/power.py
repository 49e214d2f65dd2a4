"""The power of `detect` and its rivals: on the rivals' own problems, and on fresh real tables."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats

from analysis.detection.adaptive import calibrate
from analysis.detection.detectors import ALPHA, p_values
from analysis.studies import store
from analysis.studies.ensemble.testbed import Testbed, prepare
from analysis.studies.runner import run_tasks, seeded_rng
from driftbook.audit.methods import kernel_problems as made
from driftbook.audit.methods import rivals
from driftbook.audit.methods.arrivals import ARRIVALS, NO_CHANGE, chosen, log_chances
from driftbook.audit.methods.problems import PROBLEMS, rows_of
from driftbook.two_sample.detect import detect

FILE, MADE_FILE, PLAIN_FILE = "detect-power.parquet", "detect-problems.csv", "detect-plain.csv"
LIBRARIES_FILE = "detect-libraries.parquet"
SIZES, SEEDS = [20, 40, 80, 160, 320, 640], 5
CASE = ["dataset", "kind", "seed", "size"]
BATCHES, BATCH = 10, 10
BASELINE, TOLD = "BBSDs+X (adapt)", "Told the change"
TESTS = {
    "MMD-FUSE": rivals.mmd_fuse,
    "MMDAgg": rivals.mmd_agg,
    "Boosted classifier": rivals.boosted_classifier,
}
RIVALS = [*TESTS, BASELINE]
# None of these tables had a part in the design of `detect`.
TABLES = [
    "late flights",
    "temperatures",
    "busy hours",
    "high incomes",
    "covid results",
    "employment",
    "train riders",
    "house sales",
]
MADE: dict[str, tuple[Callable[..., made.Samples], int, tuple[float, ...]]] = {
    "Mixture": (made.mixture, 500, (0.6, 0.7, 1.6, 2)),
    "Perturbed, one column": (made.perturbed, 500, (0.3, 0.4)),
    "Perturbed, two columns": (partial(made.perturbed, columns=2), 500, (0.6, 0.8)),
    "Blobs": (made.blobs, 360, (0.7, 1)),
    "Wide mixture": (made.wide_mixture, 500, (0.5, 0.8)),
}
FIRST = np.eye(10)[0]
# What is added to ten standard normal columns, and the factor on their spread.
PLAIN = {
    "One column moves by a standard deviation": (FIRST, 1),
    "One column moves by 0.3 of one": (0.3 * FIRST, 1),
    "Every column moves by 0.1": (0.1, 1),
    "One column's spread grows by half": (0, 1 + FIRST / 2),
    "Noise of 0.3 is added to every column": (0, np.hypot(1, 0.3)),
}
PLAIN_SIZES, PLAIN_RUNS = [20 * 2**doubling for doubling in range(8)], 40


def alarms_of(
    before: np.ndarray, after: np.ndarray, rng: Generator, model: Any = None
) -> dict[str, bool]:
    """The rivals get standardised columns, since their kernels would see only the widest."""
    spread = np.vstack([before, after]).std(axis=0)
    scaled = (
        [side / np.where(spread > 0, spread, 1) for side in (before, after)]
        if model
        else [before, after]
    )
    found = {"detect": detect(before, after, model, ALPHA, rng, independent=True).drift}
    return found | {name: test(scaled[0], scaled[1], rng) <= ALPHA for name, test in TESTS.items()}


def made_batch(
    problem: str, setting: float, batch: int, count: int = BATCH
) -> Iterator[dict[str, Any]]:
    draw, rows, _ = MADE[problem]
    for run in range(batch * BATCH, batch * BATCH + count):
        rng = seeded_rng("made", problem, setting, run)
        yield {"problem": problem, "setting": setting, "rows": rows, "run": run} | alarms_of(
            *draw(rows, setting, rng), rng
        )


def plain(change: str, size: int) -> list[dict[str, Any]]:
    (move, spread), rng = PLAIN[change], seeded_rng("plain", change, size)
    pairs = rng.standard_normal((PLAIN_RUNS, 2, size, len(FIRST)))
    alarms = [
        detect(old, new * spread + move, rng=rng, permutations=199).drift for old, new in pairs
    ]
    return [{"change": change, "size": size, "detect": np.mean(alarms)}]


@cache
def bed_of(name: str) -> Testbed:
    """An amount is cut at its median, since BBSDs+X needs a classifier."""
    features, y = rows_of(name)
    return prepare(features, pd.Series(y > np.median(y) if PROBLEMS[name].amount else y), name=name)


def halves(bed: Testbed, seed: int) -> list[np.ndarray]:
    """The rows that references are drawn from, and the rows that may arrive."""
    return np.array_split(bed.rng("split", seed).permutation(len(bed.rows)), 2)


def arrivals(bed: Testbed, seed: int, kind: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Reference rows, changed rows in order of arrival, and every row's log chance of arriving."""
    (source, pool), rng = halves(bed, seed), bed.rng("power", kind, seed)
    logs = log_chances(bed.rows.x, bed.rows.y, kind, rng)
    return rng.permutation(source), pool[chosen(logs[pool], rng)], logs


def trials(
    bed: Testbed, seed: int, sizes: Sequence[int] = SIZES, kinds: Sequence[str] = ARRIVALS
) -> Iterator[dict[str, Any]]:
    """For each kind of change and size, whether each test raised an alarm."""
    source = bed.view[halves(bed, seed)[0]]
    levels = {
        size: calibrate(source, size, detectors=["BBSDs+X"], rng=bed.rng("level", seed, size))
        for size in sizes
    }
    for kind in kinds:
        old, new, logs = arrivals(bed, seed, kind)
        for size in sizes:
            before, after = bed.view[old[:size]], bed.view[new[:size]]
            rng = bed.rng(kind, seed, size)
            found = alarms_of(before.x, after.x, rng, bed.panel.oracle.model)
            p_value = p_values(before, after, detectors=["BBSDs+X"], rng=rng)["BBSDs+X"]
            found[BASELINE] = p_value < levels[size].iloc[0]
            found[TOLD] = _told(logs[old[:size]], logs[new[:size]], rng) <= ALPHA
            yield {"dataset": bed.name, "kind": kind, "seed": seed, "size": size} | found


def _told(before: np.ndarray, after: np.ndarray, rng: Generator) -> float:
    """The sum of the log chances is the best statistic there is, by Neyman and Pearson's lemma."""
    return stats.permutation_test(
        (after, before),
        lambda a, _, axis: a.sum(axis),
        alternative="greater",
        n_resamples=499,
        rng=rng,
    ).pvalue


def by_kind(alarms: pd.DataFrame) -> pd.DataFrame:
    """Power by kind of change and size."""
    return alarms.groupby(["kind", "size"], sort=False)[alarms.select_dtypes(bool).columns].mean()


def curves(alarms: pd.DataFrame) -> pd.DataFrame:
    """Mean power by size."""
    return by_kind(alarms[alarms.kind != NO_CHANGE]).groupby("size").mean()


def rows_needed(curve: pd.Series, power: float = 0.8) -> float:
    """Where a power curve first reaches `power`, on a log scale: at least its smallest size."""
    rising = curve.cummax()
    return float(np.exp(np.interp(power, rising, np.log(rising.index), right=np.nan)))


def savings(alarms: pd.DataFrame) -> pd.Series:
    """How many times more rows than `detect` each rival needs, the best rival first."""
    needed = curves(alarms).apply(rows_needed).fillna(max(SIZES))
    return (needed[RIVALS] / needed["detect"]).sort_values()


def savings_by_table(alarms: pd.DataFrame) -> pd.Series:
    """The same for each table's own best rival."""
    return alarms.groupby("dataset").apply(lambda rows: savings(rows).iloc[0])


def beside_libraries() -> pd.DataFrame:
    """The alarms of `detect` and of the libraries' checks of whole rows, on the same samples."""
    return store.load(FILE)[[*CASE, "detect"]].merge(store.load(LIBRARIES_FILE))


def task(name: str, seed: int) -> Iterator[dict[str, Any]]:
    return trials(bed_of(name), seed)


def run(jobs: int, scheduler: str | None) -> None:
    how: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler}
    tables = [(name, seed) for name in TABLES for seed in range(SEEDS)]
    store.save(FILE, run_tasks(task, tables, name="power", **how), sizes=SIZES, alpha=ALPHA)
    batches = [
        (name, s, b)
        for name, (*_, settings) in MADE.items()
        for s in settings
        for b in range(BATCHES)
    ]
    store.save(MADE_FILE, run_tasks(made_batch, batches, name="power-made", **how), alpha=ALPHA)
    cases = [(change, size) for change in PLAIN for size in PLAIN_SIZES]
    store.save(PLAIN_FILE, run_tasks(plain, cases, name="power-plain", **how), runs=PLAIN_RUNS)
