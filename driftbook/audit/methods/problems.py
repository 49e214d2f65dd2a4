"""Real prediction problems in order of time: some to develop methods on, some to judge them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis.datasets import SOURCES, load
from driftbook.errors import require_names
from driftbook.tables.pairing.encoding import Encoding

DEVELOPMENT, HELD_OUT = "development", "held out"
STREAMS = ("gas", "electricity", "noaa", "insects")  # the usual ones of the literature
MODELS = ("linear", "forest", "boosting")


@dataclass(frozen=True)
class Problem:
    half: str
    source: str
    outcome: str = ""  # an expression in the table's columns; the source's own target if empty
    amount: bool = False
    time: str = ""  # the file's order if empty
    features: str = ""  # all the others if empty


_FLIGHTS = "carrier origin dest hour distance"
_BIKES = "hr holiday weekday workingday weathersit temp atemp hum windspeed"
_WAGES = "age occrecode prestg10 childs wrkstat gender educcat maritalcat"
_COVID = "gender clinic_name demo_group age drive_thru_ind orderset payor_group patient_class"
_CENSUS = "AGEP SCHL MAR RELP DIS ESP CIT MIG MIL ANC NATIVITY DEAR DEYE DREM SEX RAC1P"
_JOBS = "experience_level employment_type job_title company_location company_size remote_ratio"
_WEATHER = "origin hour humid wind_dir wind_speed precip pressure visib"
PROBLEMS = {
    "gas": Problem(DEVELOPMENT, "gas"),
    "electricity": Problem(DEVELOPMENT, "electricity"),
    "noaa": Problem(DEVELOPMENT, "noaa"),
    "insects": Problem(DEVELOPMENT, "insects"),
    "late flights": Problem(DEVELOPMENT, "flights", "dep_delay > 15", False, "time_hour", _FLIGHTS),
    "flight delays": Problem(
        DEVELOPMENT, "flights", "arr_delay", True, "time_hour", f"{_FLIGHTS} dep_delay"
    ),
    "temperatures": Problem(DEVELOPMENT, "airport_weather", "temp", True, "time_hour", _WEATHER),
    "busy hours": Problem(HELD_OUT, "bike_hours", "cnt > 200", False, "", _BIKES),
    "high incomes": Problem(HELD_OUT, "gss_wages", "realrinc > 20000", False, "year", _WAGES),
    "covid results": Problem(
        HELD_OUT, "covid_tests", "result == 'positive'", False, "pan_day", _COVID
    ),
    "employment": Problem(HELD_OUT, "employment", "employed", False, "year", _CENSUS),
    "bike rentals": Problem(HELD_OUT, "bike_hours", "cnt", True, "", _BIKES),
    "train riders": Problem(HELD_OUT, "chicago_ridership", "ridership", True, "date"),
    "house sales": Problem(
        HELD_OUT, "texas_housing", "sales", True, "date", "city month median listings inventory"
    ),
    "salaries": Problem(HELD_OUT, "salaries", "salary_in_usd", True, "work_year", _JOBS),
}


@cache
def rows_of(name: str, most: int | None = None) -> tuple[pd.DataFrame, np.ndarray]:
    """The features and outcomes, thinned evenly to at `most` so many rows."""
    problem = PROBLEMS[name]
    table, outcome = load(problem.source), problem.outcome or str(SOURCES[problem.source].target)
    target = outcome.split()[0]
    table = table.dropna(subset=target)
    if problem.time:  # within one moment a file's own order is not that of arrival
        table = table.sample(frac=1, random_state=0).sort_values(problem.time, kind="stable")
    if most and len(table) > most:
        table = table.iloc[np.arange(most) * len(table) // most]
    names = problem.features.split() or table.columns.drop(
        [target, "date", "batch"], errors="ignore"
    )
    outcomes = table[target] if outcome == target else table.eval(outcome).astype(int)
    return table[names].reset_index(drop=True), outcomes.to_numpy(float if problem.amount else None)


def as_matrix(features: pd.DataFrame, known: int) -> pd.DataFrame:
    """Numbers without gaps, by what the first `known` rows show."""
    return pd.DataFrame(Encoding.learn(features[:known], fill=np.median).encode(features))


def make_model(name: str, seed: int = 0, *, amount: bool = False) -> Any:
    """At scikit-learn's own sizes, of 100 trees."""
    require_names([name], MODELS, "model")
    if name == "linear":
        return make_pipeline(
            StandardScaler(), Ridge() if amount else LogisticRegression(max_iter=1000)
        )
    kind = {"forest": "RandomForest", "boosting": "HistGradientBoosting"}[name]
    return getattr(ensemble, kind + ("Regressor" if amount else "Classifier"))(random_state=seed)
