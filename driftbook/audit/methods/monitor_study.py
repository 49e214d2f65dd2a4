"""The monitor's false alarms, its delay beside River's detectors, and its error and memory."""

import tracemalloc
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
lazy from river.drift import ADWIN, KSWIN

from analysis.simulation.streams import NOISES, unchanged
from analysis.studies import store
from analysis.studies.runner import run_tasks
from driftbook.monitor import Monitor

ALPHA, STREAMS, BATCH, WINDOWS, COLUMNS = 0.05, 200, 25, 50, 3
BEFORE, AFTER, SHORT, LONG, STEP = 2500, 1000, 100, 900, 20
CHANGES = {
    "mean up 0.3": lambda x: x + 0.3,
    "mean up 0.6": lambda x: x + 0.6,
    "mean up 1": lambda x: x + 1,
    "mean up 2": lambda x: x + 2,
    "spread doubles": lambda x: 2 * x,
    "spread halves": lambda x: x / 2,
}
# The settings tried for each detector, laxest first. The monitor's is a p-value for a single look.
SETTINGS = {
    "monitor, tuned": np.geomspace(0.1, 1e-6, 51),
    "ADWIN": np.geomspace(2, 2e-3, 31),
    "KSWIN": np.geomspace(1e-3, 1e-9, 61),
}


def false_alarms(noise: str, short: int, first: int) -> list[dict]:
    """The share of a batch of unchanged streams that each of four rules ever raises an alarm on."""
    raised = []
    for seed in range(first, first + BATCH):
        rows = unchanged(noise, WINDOWS * short, COLUMNS, rng=seed)
        found = dict.fromkeys(["paper", "each look", "independent", "monitor"], False)
        naive, ours = Monitor(short, independent=True), Monitor(short)
        for window in np.split(rows, WINDOWS):
            if not (found["paper"] and found["each look"] and found["independent"]):
                for look in naive.update(window):
                    found["paper"] |= look.tier != "nothing"
                    found["each look"] |= look.p_value < ALPHA
                    found["independent"] |= look.alarm
            found["monitor"] = found["monitor"] or any(look.alarm for look in ours.update(window))
        raised.append(found)
    return [{"noise": noise, "short": short, "first": first, **pd.DataFrame(raised).mean()}]


def _p_values(detector: str, values: np.ndarray) -> Iterator[tuple[int, float]]:
    """Rows seen and the p-value at each look, for the detectors that have one."""
    if detector == "KSWIN":
        kswin = KSWIN(alpha=0, window_size=SHORT + LONG, stat_size=SHORT, seed=0)
        for row, value in enumerate(values.tolist(), 1):
            kswin.update(value)
            if row >= SHORT + LONG:
                yield row, kswin.p_value
        return
    for look in Monitor(SHORT, LONG, step=STEP).update(values):
        yield look.row, float(not look.alarm) if detector == "monitor" else look.p_value


def first_alarm(detector: str, setting: float, values: np.ndarray, after: int = 0) -> float:
    """The rows past `after` that had been seen at the first alarm past it, or infinity."""
    if detector == "ADWIN":
        adwin = ADWIN(delta=setting)
        for row, value in enumerate(values.tolist(), 1):
            adwin.update(value)
            if adwin.drift_detected and row > after:
                return row - after
        return np.inf
    if detector == "KSWIN" and after:  # it remembers one window, and is slow
        values, after = values[after - SHORT - LONG :], SHORT + LONG
    looks = _p_values(detector, values)
    return next((row - after for row, p in looks if row > after and p <= setting), np.inf)


def tune(detector: str, streams: int) -> tuple[float, float]:
    """The laxest setting that alarms on at most `ALPHA` of unchanged streams, and its rate."""
    nulls = [unchanged("normal", BEFORE, rng=seed)[:, 0] for seed in range(streams)]
    if detector != "ADWIN":
        least = np.array([min(p for _, p in _p_values(detector, values)) for values in nulls])
    for setting in SETTINGS.get(detector, [0.5]):
        if detector == "ADWIN":
            rate = np.mean([first_alarm(detector, setting, values) < np.inf for values in nulls])
        else:
            rate = np.mean(least <= setting)
        if rate <= ALPHA:
            break
    return float(setting), float(rate)


def delays(detector: str, streams: int = 100, repeats: int = 40) -> list[dict]:
    setting, rate = tune(detector, streams)
    dependent = [unchanged("autocorrelated", BEFORE, rng=seed)[:, 0] for seed in range(repeats)]
    common = {
        "detector": detector,
        "setting": setting,
        "false_alarms": rate,
        "autocorrelated": np.mean([first_alarm(detector, setting, x) < np.inf for x in dependent]),
    }
    return [common | delay(detector, setting, change, repeats) for change in CHANGES]


def delay(detector: str, setting: float, change: str, repeats: int = 40) -> dict:
    waits = []
    for seed in range(1000, 1000 + repeats):
        # The change falls anywhere between two looks.
        at = BEFORE + seed * 37 % 160
        values = unchanged("normal", at + AFTER, rng=seed)[:, 0]
        values[at:] = CHANGES[change](values[at:])
        waits.append(first_alarm(detector, setting, values, after=at))
    return {"change": change, "found": np.isfinite(waits).mean(), "delay": np.median(waits)}


def awkward_columns(rows: int, rng: int = 0) -> pd.DataFrame:
    """Columns that are hard to summarise; some change part of the way into a subwindow."""
    generator = np.random.default_rng(rng)
    normal, late = generator.standard_normal(rows), np.arange(rows) > 0.43 * rows
    return pd.DataFrame(
        {
            "normal": normal,
            "level jumps by a million": normal + 1e6 * late,
            "spread grows 30 times": normal * np.where(late, 30, 1),
            "spread shrinks 30 times": normal * np.where(late, 1, 30),
            "Cauchy tails": generator.standard_cauchy(rows),
            "Pareto tail": generator.pareto(0.5, rows),
            "small counts": generator.poisson(3 + 2 * late),
            "heavy-tailed counts": generator.zipf(1.5, rows),
            "95% zeros": np.exp(normal + late) * (generator.random(rows) < 0.05),
            "gaps and infinities": normal + generator.choice([0] * 18 + [np.nan, np.inf], rows),
        }
    )


def summary_errors(short: int) -> list[dict]:
    table = awkward_columns(12 * short)
    bounded, exact = (
        np.array([look.scores for look in Monitor(short, exact=exact).update(table)])
        for exact in (False, True)
    )
    errors = np.abs(bounded - exact).max(axis=0)
    return [{"column": c, "short": short, "error": e} for c, e in zip(table, errors, strict=True)]


def memory(exact: bool, rows: int = 10_000_000, long: int = 200_000) -> list[dict]:
    """Megabytes held between batches, with windows of 10,000 and `long` rows by 10 columns."""
    generator, held, batch = np.random.default_rng(0), [], long // 2
    tracemalloc.start()
    monitor = Monitor(10_000, long, exact=exact)
    for seen in range(batch, rows + 1, batch):
        monitor.update(generator.standard_normal((batch, 10)))
        held.append({"exact": exact, "row": seen, "mb": tracemalloc.get_traced_memory()[0] / 1e6})
    tracemalloc.stop()
    return held


def run(jobs: int = 1, scheduler: str | None = None) -> None:
    cases = [(noise, 500) for noise in NOISES] + [("slow wander", 100)]
    studies: dict[str, tuple[Any, list[tuple], dict]] = {
        "false_alarms": (
            false_alarms,
            [(*case, first) for case in cases for first in range(0, STREAMS, BATCH)],
            {"streams": STREAMS, "windows": WINDOWS, "columns": COLUMNS},
        ),
        "delays": (
            delays,
            [(detector,) for detector in ("monitor", *SETTINGS)],
            {"river": version("river"), "streams": 100, "repeats": 40},
        ),
        "errors": (summary_errors, [(2000,), (10_000,), (50_000,)], {}),
        "memory": (memory, [(False,), (True,)], {}),
    }
    for name, (function, tasks, settings) in studies.items():
        rows = run_tasks(function, tasks, name=f"monitor-{name}", jobs=jobs, scheduler=scheduler)
        store.save(f"monitor_{name}.csv", rows, **settings)
