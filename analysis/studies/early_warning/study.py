"""The early-warning paper's three experiments, repeated on fresh simulated colleges."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.adaptation.six_weeks import STUDENTS_TO_DETECT
from analysis.detection.early_warning import psi_by_column
from analysis.simulation.cohort import REGIMES, TEXTBOOK_REGIMES, Regime, cohort
from analysis.studies import store
from analysis.studies.early_warning import trials
from analysis.studies.early_warning.terms import STUDENTS, Term, frozen_model, scored
from analysis.studies.early_warning.trials import Record
from analysis.studies.runner import run_tasks, seeded_rng

REPETITIONS = 200
NULL_REPETITIONS = 1000  # false-alarm rates are small, so they need more
SIZES = (100, 250, 500, 1000)
LABELS = (150, 400, 1000, 3000)
FLAGGED_LABELS = 400
SCENARIOS: dict[str, Regime] = {name: name for name in REGIMES + TEXTBOOK_REGIMES} | {
    "label + hidden": {"label": 0.5, "hidden": 0.5},
    "a bit of each": {"label": 0.5, "hidden": 0.5, "covariate": 0.25, "concept": 0.25},
}


def detection(old: Term, new: Term, rng: np.random.Generator) -> list[Record]:
    """Each detector on equal samples, and PSI again with the whole old term as its reference."""
    return [
        {"size": size, "psi_whole": psi_by_column(old.features, new.features[:size]).max()}
        | trials.detectors(old[:size], new[:size], rng=rng)
        for size in SIZES
    ]


def with_labels(pool: Term, test: Term, alarm: bool, rng: np.random.Generator) -> list[Record]:
    """Each update at each number of labels, between the frozen model and an oracle."""
    frozen = {"method": "frozen", "labels": 0, "rate": test.scores.mean()}
    records = [frozen | trials.quality(test.scores, test.labels)]
    records += [row | {"method": "oracle"} for row in trials.updates(pool, test, ["refit"])]
    for labels in LABELS:
        rows = {row["method"]: row for row in trials.updates(pool[:labels], test)}
        action = trials.decide(pool[:labels], students=len(pool), alarm=alarm, rng=rng).action
        chosen = (rows | {"recalibrate": rows["intercept"]}).get(action, records[0])
        records += [*rows.values(), chosen | {"method": "rule", "labels": labels, "action": action}]
    for row in trials.updates(trials.flagged(pool)[:FLAGGED_LABELS], test, trials.UPDATES[:3]):
        records.append(row | {"method": f"{row['method']}, flagged"})
    return [row | {"true_rate": test.labels.mean(), "alarm": alarm} for row in records]


def repetition(number: int, regimes: tuple[str, ...]) -> list[Record]:
    """One college, and its next term under each regime. Late repetitions test only detectors."""
    rng = seeded_rng("college", number)
    model = frozen_model(rng)
    old = scored(cohort(STUDENTS, rng=rng), model)
    records = []
    for regime in regimes:
        rng = seeded_rng("term", number, regime)
        new = scored(cohort(STUDENTS, SCENARIOS[regime], rng=rng), model)
        found = {"detection": detection(old, new, rng)}
        if number < REPETITIONS:
            alarm = trials.fired(found["detection"][SIZES.index(STUDENTS_TO_DETECT)])
            test = scored(cohort(STUDENTS, SCENARIOS[regime], rng=rng), model)
            found["priors"] = trials.prior_corrections(old, new)
            found["updates"] = with_labels(new, test, alarm, rng)
        key = {"regime": regime, "repetition": number}
        records += [key | {"part": part} | row for part, rows in found.items() for row in rows]
    return records


def save_parts(prefix: str, results: pd.DataFrame, **settings: Any) -> None:
    """One file for each part, with only its own columns, to five decimals."""
    for part, rows in results.groupby("part"):
        table = rows.drop(columns="part").dropna(axis=1, how="all").round(5).infer_objects()
        whole = {name: int for name in ("size", "labels") if name in table}
        store.save(f"{prefix}-{part}.parquet", table.astype(whole), **settings)


def run(jobs: int, scheduler: str | None) -> None:
    tasks = [
        (n, tuple(SCENARIOS) if n < REPETITIONS else ("none",)) for n in range(NULL_REPETITIONS)
    ]
    results = run_tasks(repetition, tasks, name="early-warning", jobs=jobs, scheduler=scheduler)
    save_parts("early-warning", results, students=STUDENTS, scenarios=SCENARIOS)
