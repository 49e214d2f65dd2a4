"""The power of `detect` and its rivals on real tables, shifted in known ways."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.detection.adaptive import calibrate
from analysis.detection.detect import bundles
from analysis.detection.detect.evidence import WEIGHTS, Evidence, gather
from analysis.detection.detect.model import Outputs, never_saw
from analysis.detection.detectors import ALPHA, p_values
from analysis.detection.panel import View
from analysis.experiments import store
from analysis.experiments.ensemble.testbed import Testbed, load_testbed
from analysis.experiments.methods.rivals import multi_mmd
from analysis.experiments.runner import run_tasks
from analysis.inputs.datasets import sources
from analysis.inputs.pairing import Column
from analysis.simulation.faults import FAULTS
from analysis.simulation.scenarios import NO_SHIFT, SCENARIOS
from analysis.simulation.shifts import attack_ahead

FILE = "detect-power.parquet"
SIZES = [10, 20, 35, 50, 100, 200, 500, 1000]
SEEDS = {"held out": 8, "development": 3}
SHIFTS = SCENARIOS | FAULTS
BASELINE = "BBSDs+X (adapt)"
RIVALS = [BASELINE, "MMD", "Classifier test"]
PARTS = {
    "the model": {"model", "confidence"},
    "the model's confidence": {"confidence"},
    "decimals": {"decimals"},
    "decimals, ties and bounds": {"decimals", "ties", "whole", "ends"},
    "location, spread and shape": {"location", "spread", "cuts", "cells"},
    "relations": {"pairs", "residuals", "misfits", "components", "widths"},
    "distances": {"near", "mahalanobis", "isolation"},
}


def halves() -> dict[str, str]:
    """Every other data set, in alphabetical order, was kept away from `detect`'s design."""
    names = [name for name in sources.named("benchmark") if sources.SOURCES[name].digest]
    ordered = sorted(names, key=str.lower)
    return {name: ["development", "held out"][i % 2] for i, name in enumerate(ordered)}


def trials(
    bed: Testbed, seed: int, sizes: Sequence[int] = SIZES, shifts: Sequence[str] = tuple(SHIFTS)
) -> pd.DataFrame:
    """A row for each shift and size, with a column for each test: did it raise an alarm?"""
    source, pool = bed.split(seed)
    levels = {
        size: calibrate(source, size, detectors=["BBSDs+X"], rng=bed.rng("level", seed, size))
        for size in sizes
    }
    armed, found = None, []
    for name in shifts:
        shift, rng = SHIFTS[name], bed.rng("power", name, seed)
        if shift.attack and armed is None:
            armed = attack_ahead(pool[: max(sizes)], bed.rng("attack", seed), share=0.5)
        rows = armed if shift.attack and armed else pool[rng.permutation(len(pool))]
        rows = shift.apply(rows, max(sizes), rng)
        if len(rows) < min(sizes):
            continue
        before, after = source[rng.permutation(len(source))], bed.panel.view_encoded(rows.x)
        for size in (size for size in sizes if size <= len(after)):
            case = {"dataset": bed.name, "shift": name, "kind": shift.kind, "seed": seed}
            alarms = _alarms(bed, before[:size], after[:size], levels[size].iloc[0], rng)
            found.append(case | {"size": size} | alarms)
    return pd.DataFrame(found)


def evidence_of(bed: Testbed, before: View, after: View, rng: Generator) -> Evidence:
    """The steps of `detect`, stopped where families of features can still be left out."""
    columns = [Column(i, *sides) for i, sides in enumerate(zip(before.x.T, after.x.T, strict=True))]
    held_out = never_saw(bed.panel.oracle.model, before.x, before.probabilities)
    outputs = Outputs(np.vstack([before.probabilities, after.probabilities]), held_out)
    return gather(columns, outputs, bundles.of_rows((len(before), len(after)), rng), 999, rng)


def _alarms(
    bed: Testbed, before: View, after: View, level: float, rng: Generator
) -> dict[str, Any]:
    evidence = evidence_of(bed, before, after, rng)

    def alarm(without: set[str]) -> bool:
        return evidence.p_value(without) <= ALPHA

    paper = p_values(before, after, detectors=["BBSDs+X", "DC"], rng=rng)
    return {
        "detect": alarm(set()),
        **{f"without {part}": alarm(names) for part, names in PARTS.items()},
        "location alone": alarm(set(WEIGHTS) - {"location"}),
        BASELINE: paper["BBSDs+X"] < level,
        "MMD": multi_mmd(before.x, after.x, rng) <= ALPHA,
        "Classifier test": paper["DC"] <= ALPHA,
    }


def by_kind(alarms: pd.DataFrame) -> pd.DataFrame:
    """Power by kind of shift and size, each data set counting once."""
    tests = alarms.select_dtypes(bool).columns
    each = alarms.groupby(["kind", "size", "dataset"], sort=False)[tests].mean()
    return each.groupby(["kind", "size"], sort=False).mean()


def curves(alarms: pd.DataFrame) -> pd.DataFrame:
    """Mean power by size, each kind of shift counting once."""
    return by_kind(alarms[alarms["shift"] != NO_SHIFT]).groupby("size").mean()


def rows_needed(curve: pd.Series, power: float = 0.5) -> float:
    """Where a power curve first reaches `power`, on a log scale: at least its smallest size."""
    rising = curve.cummax()
    return float(np.exp(np.interp(power, rising, np.log(rising.index), right=np.nan)))


def saving(alarms: pd.DataFrame, test: str = "detect") -> float:
    """How many times fewer rows `detect` needs than the baseline for 50% mean power."""
    mean = curves(alarms)
    return rows_needed(mean[BASELINE]) / rows_needed(mean[test])


def saving_interval(alarms: pd.DataFrame, rng: Generator, draws: int = 200) -> np.ndarray:
    """A 95% interval for `saving`, from resampling whole data sets."""
    needed = alarms[["dataset", "shift", "kind", "size", BASELINE, "detect"]]
    sets, savings = [rows for _, rows in needed.groupby("dataset")], []
    for _ in range(draws):
        drawn = enumerate(rng.choice(len(sets), len(sets)))
        savings.append(saving(pd.concat(sets[i].assign(dataset=turn) for turn, i in drawn)))
    return np.nanquantile(savings, [0.025, 0.975])


def task(name: str, seed: int) -> pd.DataFrame:
    """One registered data set and seed."""
    return trials(load_testbed(name), seed)


@cache
def stored() -> pd.DataFrame:
    """The committed alarms, with the `half` of each data set and the `family` of each shift."""
    alarms = store.load(FILE)
    harder = alarms["shift"].isin(list(FAULTS)).map({True: "faults", False: "paper"})
    return alarms.assign(half=alarms["dataset"].map(halves()), family=harder)


def run(jobs: int, scheduler: str | None) -> None:
    """Run both halves and store the alarms."""
    tasks = [(name, seed) for name, half in halves().items() for seed in range(SEEDS[half])]
    alarms = run_tasks(task, tasks, name="power", jobs=jobs, scheduler=scheduler)
    store.save(FILE, alarms, sizes=SIZES, seeds=SEEDS, alpha=ALPHA, halves=halves())
