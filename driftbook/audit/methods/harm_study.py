"""What drift costs a frozen model, beside the severity score and the estimates without labels."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.adaptation.accuracy import MIN_ROWS, by_confidence, by_importance
from analysis.adaptation.served_model import ServedModel
from analysis.scoring.score import column_scores
from analysis.simulation.cohort import OUTCOME, REGIMES, TEXTBOOK_REGIMES, cohort
from analysis.studies import store
from analysis.studies.runner import run_tasks
from driftbook.audit.methods.problems import STREAMS, make_model, rows_of
from driftbook.errors import InputError
from driftbook.two_sample.levels import LEVELS, level_of

Labelled = tuple[pd.DataFrame, np.ndarray]
METHODS = ("confidence", "importance")
STUDENTS, REPEATS = 2000, 40


def assess(estimator: Any, training: Labelled, reference: Labelled, *later: Labelled) -> list[dict]:
    """Fit once, then estimate and measure the accuracy on each later sample."""
    model = ServedModel(estimator, *training, window=len(training[1]), history=len(training[1]))
    model.learn(*reference)  # only so that a class first seen here gets a column

    def forecast(rows: Labelled) -> tuple[np.ndarray, np.ndarray]:
        scores = model.forecasts(rows[0])[0]
        if len(model.classes) == 1:  # a lone column would be read as the probability of class 1
            scores = np.pad(scores, [(0, 0), (0, 1)])
        return scores, model.classes.get_indexer(rows[1])

    old, truth = forecast(reference)
    right, records = old.argmax(axis=1) == truth, []
    for current in later:
        new, actual = forecast(current)
        scores = column_scores(reference[0], current[0])
        record = {
            "score": scores.mean(),
            "worst_score": scores.max(),
            "reference": right.mean(),
            "actual": np.mean(new.argmax(axis=1) == actual),
        }
        estimates = by_confidence(old, truth, new), by_importance(reference[0], right, current[0])
        for name, each in zip(METHODS, estimates, strict=True):
            record |= {name: each.accuracy, f"{name}_low": each.low, f"{name}_high": each.high}
        records.append(record)
    return records


def over_time(
    features: pd.DataFrame,
    labels: np.ndarray,
    estimator: Any,
    *,
    window: int = 1000,
    starts: int = 10,
    ahead: int = 6,
) -> pd.DataFrame:
    """From each start: train on two windows, take the next as the reference, and look `ahead`."""
    if window < MIN_ROWS or len(labels) < 4 * window:
        raise InputError(f"This needs four windows of at least {MIN_ROWS} rows each.")

    def rows(first: int, count: int = 1) -> Labelled:
        part = slice(first * window, (first + count) * window)
        return features.iloc[part], labels[part]

    windows, records = len(labels) // window, []
    for first in np.unique(np.linspace(0, max(0, windows - 3 - ahead), starts).astype(int)):
        later = range(first + 3, min(first + 3 + ahead, windows))
        found = assess(estimator, rows(first, 2), rows(first + 2), *map(rows, later))
        for at, record in zip(later, found, strict=True):
            records.append({"start": first * window, "row": at * window} | record)
    return pd.DataFrame(records)


def on_stream(stream: str, model: str, starts: int = 10) -> pd.DataFrame:
    found = over_time(*rows_of(stream), make_model(model), starts=starts)
    return found.assign(data=stream, model=model)


def on_students(regime: str, repeats: int = REPEATS) -> pd.DataFrame:
    def term(regime: str, rng: np.random.Generator) -> Labelled:
        students = cohort(STUDENTS, regime, rng=rng)
        return students.drop(columns=OUTCOME), students[OUTCOME].to_numpy()

    records = []
    for rng in map(np.random.default_rng, range(repeats)):
        records += assess(make_model("linear"), *(term(r, rng) for r in ("none", "none", regime)))
    return pd.DataFrame(records).assign(data=regime, model="linear")


def errors(results: pd.DataFrame) -> pd.DataFrame:
    """For each data set: mean absolute errors in points, and how often each interval held."""
    columns = {"unchanged": 100 * (results.reference - results.actual).abs()}
    for name in METHODS:
        columns[name] = 100 * (results[name] - results.actual).abs()
        low, high = results[f"{name}_low"], results[f"{name}_high"]
        columns[f"{name}_held"] = results.actual.between(low, high)
    return pd.DataFrame(columns).groupby(results.data, sort=False).mean()


def by_level(results: pd.DataFrame, score: str = "score") -> pd.DataFrame:
    """The fall in accuracy, in points, at each of the paper's levels of severity."""
    fall = (100 * (results.reference - results.actual)).round(6)
    levels = pd.Categorical(results[score].map(level_of), LEVELS)
    return fall.groupby(levels, observed=False).agg(
        cases="size", median="median", worst="max", over_3=lambda points: (points >= 3).mean()
    )


def run(jobs: int = 1, scheduler: str | None = None) -> None:
    how: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler}
    cases = [(stream, model) for stream in STREAMS for model in ("linear", "forest")]
    store.save("harm_streams.csv", run_tasks(on_stream, cases, name="harm", **how), window=1000)
    regimes = [(regime,) for regime in REGIMES + TEXTBOOK_REGIMES]
    students = run_tasks(on_students, regimes, name="harm-students", **how)
    store.save("harm_students.csv", students, students=STUDENTS)
