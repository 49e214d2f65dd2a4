"""How often `detect` cries drift when nothing changed, and whether it can still see a change."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from sklearn.ensemble import RandomForestClassifier

from analysis.studies import store
from analysis.studies.runner import run_tasks
from driftbook.audit.methods import random_tables
from driftbook.audit.methods.rivals import scipy_loop
from driftbook.two_sample.detect import detect

FILE = "detect-level.csv"
BATCHES, BATCH = 10, 50
Case = tuple[pd.DataFrame, pd.DataFrame, dict[str, Any]]


def _independent(
    make: Callable[..., pd.DataFrame], before: int, after: int, rng: Generator
) -> Case:
    return make(before, rng=rng), make(after, rng=rng), {}


def _series(memory: float, rows: int, rng: Generator) -> Case:
    table = random_tables.series(2 * rows, rng, memory)
    return table[:rows], table[rows:], {"time": "time"}


def _customers(staying: int, visits: tuple[int, int], rng: Generator) -> Case:
    habits, names = rng.normal(size=(200, 3)), np.arange(100)
    before = random_tables.customers(names, habits, visits[0], rng)
    after = random_tables.customers(names + 100 - staying, habits, visits[1], rng)
    return before, after, {"group": "customer"}


def _trained(share: float, rng: Generator) -> Case:
    before, after = (random_tables.correlated(500, 8, rng) for _ in range(2))
    risk = before.x0 - before.x1 + rng.normal(size=500)
    forest = RandomForestClassifier(40, random_state=rng.integers(2**31))
    return before, after, {"model": forest.fit(before, risk > risk.quantile(1 - share))}


SITUATIONS: dict[str, Callable[[Generator], Case]] = {
    "10 rows a side": partial(_independent, random_tables.mixed, 10, 10),
    "100 rows a side": partial(_independent, random_tables.mixed, 100, 100),
    "5,000 rows a side": partial(_independent, random_tables.mixed, 5000, 5000),
    "2,000 rows against 50": partial(_independent, random_tables.mixed, 2000, 50),
    "Ties, gaps and rare classes": partial(_independent, random_tables.ragged, 300, 300),
    "The same, 2,000 against 50": partial(_independent, random_tables.ragged, 2000, 50),
    "370 columns, 30 rows": partial(
        _independent, partial(random_tables.mixed, columns=370), 30, 30
    ),
    "Model trained on the reference": partial(_trained, 0.5),
    "The same, with a rare class": partial(_trained, 0.05),
    "Series, memory 0.5, 36 rows": partial(_series, 0.5, 36),
    "Series, memory 0.8, 300 rows": partial(_series, 0.8, 300),
    "Series, memory 0.95, 2,000 rows": partial(_series, 0.95, 2000),
    "Series, memory 0.99, 200 rows": partial(_series, 0.99, 200),
    "Customers, all new": partial(_customers, 0, (8, 8)),
    "Customers, all the same": partial(_customers, 100, (8, 8)),
    "Customers, half new, fewer visits": partial(_customers, 50, (12, 3)),
}


def batch(situation: str, seed: int, count: int = BATCH) -> list[dict[str, Any]]:
    """The alarms in `count` unchanged pairs of tables and, with related rows, in changed ones."""
    rng = np.random.default_rng([seed, *situation.encode()])
    alarms = []
    for _ in range(count):
        before, after, options = SITUATIONS[situation](rng)
        found = detect(before, after, rng=rng, **options)
        plain = [t.drop(columns=["time", "customer"], errors="ignore") for t in (before, after)]
        if "model" in options:
            plain = [t.assign(score=options["model"].predict_proba(t)[:, 1]) for t in plain]
        alarm = {
            "detect": found.drift,
            "any_column": found.columns["drift"].any(),
            "scipy_loop": scipy_loop(*plain) <= 0.05,
        }
        if options.keys() & {"time", "group"}:
            moved = after.assign(x0=after.x0 + 2)
            alarm["power"] = detect(before, moved, rng=rng, **options).drift
        alarms.append(alarm)
    return [{"situation": situation, "seed": seed, "runs": count, **pd.DataFrame(alarms).sum()}]


def run(jobs: int, scheduler: str | None) -> None:
    """Measure every situation and store the counts."""
    tasks = [(situation, seed) for seed in range(BATCHES) for situation in SITUATIONS]
    counts = run_tasks(batch, tasks, name="false-alarms", jobs=jobs, scheduler=scheduler)
    store.save(FILE, counts, alpha=0.05, power_shift="one column moved by 2 standard deviations")
