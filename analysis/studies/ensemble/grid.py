"""The detector benchmark: every data set, scenario, size, seed and detector."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from analysis import datasets
from analysis.datasets import sources
from analysis.detection.adaptive import level_from, null_p_values
from analysis.detection.detectors import ALPHA, DETECTORS, RELEASED_BBSDH, ks_bonferroni, p_values
from analysis.simulation.scenarios import RELEASED, SCENARIOS
from analysis.simulation.shifts import Rows, attack_ahead
from analysis.studies import store
from analysis.studies.ensemble.model_quality import QUALITIES, degrade
from analysis.studies.ensemble.testbed import Testbed, load_testbed
from analysis.studies.runner import run_tasks
from driftbook.errors import InputError

SIZES = (10, 100, 500, 1000, 2000)
SEEDS = 5
NULL_RUNS = 100
ADAPT = " (adapt)"
TYPES = {"released": bool} | dict.fromkeys(["size", "seed", "rows", "features", "classes"], int)
QUALITY_SIZE = 1000  # or the largest size, if that is smaller
Record = dict[str, Any]


@dataclass(frozen=True)
class Results:
    """The benchmark's tidy tables. A comparison that a shift leaves too few rows for has no row."""

    detection: pd.DataFrame  # p-values and levels, for the shifts as the paper describes them
    variants: pd.DataFrame  # the same for the `released` code's shifts, and for its BBSDh
    null: pd.DataFrame  # p-values without shift: `calibration` runs, and `fresh` ones
    quality: pd.DataFrame  # p-values of BBSDs with a degraded model
    attacks: pd.DataFrame  # how often each attack changed the prediction
    datasets: pd.DataFrame


FILES = {
    "detection": "detection.parquet",
    "variants": "detection_variants.parquet",
    "null": "detection_null.parquet",
    "quality": "detection_quality.parquet",
    "attacks": "detection_attacks.csv",
    "datasets": "detection_datasets.csv",
}


def stored() -> Results:
    """The full grid, as committed."""
    return Results(**{table: store.load(filename) for table, filename in FILES.items()})


def run(jobs: int, scheduler: str | None) -> None:
    """Run the full grid on every benchmark set that can be had, and store it."""
    names = [name for name in sources.named(kind="benchmark") if _obtainable(name)]
    tasks = [(name, seed) for seed in range(SEEDS) for name in names]
    rows = run_tasks(run_task, tasks, name="detection", jobs=jobs, scheduler=scheduler)
    results = assemble(rows)
    settings = {"datasets": names, "sizes": SIZES, "seeds": SEEDS, "null_runs": NULL_RUNS}
    cpu_minutes = round(rows.seconds.sum() / 60, 1)
    for table, filename in FILES.items():
        store.save(filename, getattr(results, table), **settings, cpu_minutes=cpu_minutes)


def run_task(
    name: str, seed: int, sizes: Sequence[int] = SIZES, runs: int = NULL_RUNS
) -> pd.DataFrame:
    """One data set and seed, with that seed's share of the null runs."""
    start, testbed = process_time(), load_testbed(name)
    records = [describe(testbed), *shifted_runs(testbed, seed, sizes, released=True)]
    records += null_runs(testbed, range(seed, runs, SEEDS), sizes)
    records.append({"table": "time", "seconds": process_time() - start})
    return pd.DataFrame(records).assign(dataset=name)


def benchmark(
    testbed: Testbed,
    *,
    sizes: Sequence[int] = (10, 100, 500),
    seeds: int = 3,
    runs: int = NULL_RUNS,
) -> Results:
    """The same experiment on one table, at those of `sizes` that it has the rows for."""
    most = len(testbed.rows) // 2
    sizes = sorted({size for size in sizes if size <= most})
    if not sizes or sizes[0] < 2 or seeds < 1 or runs * ALPHA < 1:
        raise InputError(
            f"Ask for sizes from 2 to {most:,}, a seed or more and 20 null runs or more."
        )
    records = [record for seed in range(seeds) for record in shifted_runs(testbed, seed, sizes)]
    records += [describe(testbed), *null_runs(testbed, range(runs), sizes)]
    return assemble(pd.DataFrame(records).assign(dataset=testbed.name))


def assemble(rows: pd.DataFrame) -> Results:
    """Sort records into tables, and list each comparison at its fixed and its adaptive level."""

    def table(name: str, *columns: str) -> pd.DataFrame:
        found = rows[rows.table == name].reindex(columns=["dataset", *columns])
        return found.astype({c: TYPES[c] for c in columns if c in TYPES}).reset_index(drop=True)

    null = table("null", "role", "size", "seed", "detector", "p_value")
    fixed = table("detection", "shift", "size", "seed", "detector", "p_value", "released")
    adaptive = fixed.merge(adaptive_levels(null).reset_index())
    adaptive["detector"] += ADAPT
    both = pd.concat([fixed.assign(level=ALPHA), adaptive], ignore_index=True)
    variant = both.released | (both.detector == RELEASED_BBSDH)
    return Results(
        both[~variant].drop(columns="released").reset_index(drop=True),
        both[variant].reset_index(drop=True),
        null,
        table("quality", "shift", "released", "size", "seed", "quality", "p_value"),
        table("attacks", "attack", "seed", "success", "move"),
        table("datasets", "rows", "features", "classes", "minority", "accuracy").drop_duplicates(),
    )


def adaptive_levels(null: pd.DataFrame, *, guaranteed: bool = False) -> pd.Series:
    """The level of each data set, size and detector, from its calibration runs."""
    runs = null[null.role == "calibration"].groupby(["dataset", "size", "detector"])
    return runs.p_value.agg(level_from, guaranteed=guaranteed).rename("level")


def _obtainable(name: str) -> bool:
    try:
        datasets.load(name)
    except sources.SourceUnavailable as reason:
        print(f"Left out of the benchmark. {reason}")
        return False
    return True


def shifted_runs(
    testbed: Testbed, seed: int, sizes: Sequence[int], *, released: bool = False
) -> Iterator[Record]:
    """Every scenario and detector at nested sizes; with `released`, the authors' variants too."""
    source, pool = testbed.split(seed)
    largest = min(max(sizes), len(pool))
    quality_size = min(QUALITY_SIZE, largest)
    scenarios = [(False, *item) for item in SCENARIOS.items()]
    if released:
        scenarios += [(True, *item) for item in RELEASED.items()]

    # Each attack runs once, on half the rows. Its milder setting takes the first of them.
    attacked = pool[:largest]
    for method in dict.fromkeys(s.attack for *_, s in scenarios if s.attack and pool.numeric):
        attacked = attack_ahead(attacked, testbed.rng(method, seed), share=0.5, methods=[method])
        yield {"table": "attacks", "attack": method, "seed": seed, **_effect(attacked, method)}

    for variant, shift, scenario in scenarios:
        rows = scenario.apply(
            attacked if scenario.attack else pool, largest, testbed.rng(shift, seed)
        )
        target = testbed.panel.view_encoded(rows.x)
        case = {"shift": shift, "seed": seed, "released": variant}
        for size in (size for size in sizes if size <= len(target)):
            rng, names = testbed.rng(shift, seed, size), [*DETECTORS, RELEASED_BBSDH]
            for name, p in p_values(source[:size], target[:size], detectors=names, rng=rng).items():
                yield {"table": "detection", **case, "size": size, "detector": name, "p_value": p}
        for quality in QUALITIES if len(target) >= quality_size else ():
            rng = testbed.rng("quality", shift, seed, quality)
            sides = (
                degrade(v.probabilities[:quality_size], quality, rng) for v in (source, target)
            )
            found = {"size": quality_size, "quality": quality, "p_value": ks_bonferroni(*sides)}
            yield {"table": "quality", **case, **found}


def null_runs(testbed: Testbed, runs: Iterable[int], sizes: Sequence[int]) -> Iterator[Record]:
    """No shift. Calibration runs split the first seed's source; fresh runs, all unseen rows."""
    pools = {"calibration": testbed.split(0)[0], "fresh": testbed.view}
    for run in runs:
        for role, pool in pools.items():
            for size in sizes:
                null = null_p_values(pool, size, runs=1, rng=testbed.rng(role, run, size))
                case = {"table": "null", "role": role, "seed": run, "size": size}
                yield from ({**case, "detector": k, "p_value": p} for k, p in null.iloc[0].items())


def describe(testbed: Testbed) -> Record:
    """What the book says about a data set."""
    return {"table": "datasets", **testbed.facts, "accuracy": testbed.accuracy}


def _effect(rows: Rows, method: str) -> Record:
    """The share of predictions changed, and their median move in standard deviations."""
    after = rows.attacked[method]
    before = rows.x[: len(after)]
    changed = rows.oracle.classes(after) != rows.oracle.classes(before)
    spread = rows.x.std(axis=0)
    moves = (after - before)[changed][:, spread > 0] / spread[spread > 0]
    move = np.median(np.linalg.norm(moves, axis=1)) if changed.any() else np.nan
    return {"success": changed.mean(), "move": move}
