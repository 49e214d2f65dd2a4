"""Tables with known changes, for trying the commands without any files."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.simulation.cohort import FEATURES, OUTCOME, cohort
from driftbook import Comparison, InputError, compare
from driftbook.api.file_comparison import SPELLING

ROLES = {"target": OUTCOME, "score": "risk", "by": "campus"}
FLIGHT_ROLES = {"target": "late", "score": "risk", "training": "2013Q1"}


def demo_tables(students: int = 3000, *, rng: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Last year's and this year's students, in order of their review date, with a model's `risk`.

    Two changes are planted in this year. A third of the way through, teaching moves online. And
    the North campus stops recording the entry grade of half its students.
    """
    random = np.random.default_rng(rng)
    training, last_year = cohort(20_000, rng=random), cohort(students, rng=random)
    terms = (
        cohort(students // 3, rng=random),
        cohort(students - students // 3, "covariate", rng=random),
    )
    this_year = pd.concat(terms, ignore_index=True)
    # Linear discriminant analysis: a model that fits in three lines.
    features, left = training[list(FEATURES)], training[OUTCOME] == 1
    means = features[~left].mean(), features[left].mean()
    weights = np.linalg.solve(features[~left].cov(), means[1] - means[0])
    for year, table in enumerate((last_year, this_year), start=2023):
        odds = (table[list(FEATURES)] - sum(means) / 2) @ weights + np.log(
            left.sum() / (~left).sum()
        )
        days = pd.to_timedelta(np.arange(students) * 252 // students, unit="D")
        table.insert(0, "student_id", [f"S{year}-{number:05}" for number in range(students)])
        table.insert(1, "reviewed", pd.Timestamp(year, 9, 4) + days)
        table.insert(
            2, "campus", random.choice(["City", "North", "Harbour"], students, p=[0.5, 0.25, 0.25])
        )
        table["risk"] = expit(odds).round(4)
    unrecorded = (this_year["campus"] == "North") & (random.random(students) < 0.5)
    this_year.loc[unrecorded, "entry_grade"] = np.nan
    return last_year, this_year


def flights_with_risk(flights: pd.DataFrame) -> pd.DataFrame:
    """A real year of flights, with a model's `risk` that each is `late`.

    The model is the first quarter's share of late flights by airport and hour.
    """
    day = pd.to_datetime(flights[["year", "month", "day"]])
    kept = ["carrier", "origin", "dest", "hour", "distance", "air_time", "dep_delay"]
    table = flights[kept].assign(
        late=(flights.arr_delay > 15).where(flights.arr_delay.notna()) * 1.0
    )
    table = table.astype({"late": float, "distance": float})
    table.insert(0, "date", day)
    trained = table.late.where(day < "2013-04-01")
    table["risk"] = trained.groupby([table.origin, table.hour]).transform("mean").round(3)
    return table.sort_values("date", kind="stable", ignore_index=True)


def demo_flights(flights: pd.DataFrame) -> pd.DataFrame:
    """The same with one planted fault: for three weeks from 9 October, distances in kilometres."""
    table = flights_with_risk(flights)
    table.loc[table.date.between("2013-10-09", "2013-10-29"), "distance"] *= 1.609
    return table


def example_files() -> dict[str, str]:
    """The text of each file that the documented commands use."""
    last, this = demo_tables()
    tables = {"last.csv": last, "this.csv": this, "both.csv": pd.concat([last, this])}
    return {name: table.to_csv(index=False, lineterminator="\n") for name, table in tables.items()}


def compare_demo(*, split: str | None = None, at: Any = None, **options: Any) -> Comparison:
    """Compare the college's two years. `options` are those of `compare_files`."""
    if split is not None or at is not None:
        raise InputError("--split and --at divide one file; give exactly one.")
    given = {
        key: value for key, value in options.items() if value is not None and key not in SPELLING
    }
    roles: dict[str, Any] = {
        r: name for r, name in ROLES.items() if name not in given.get("ignore", ())
    }
    names = "last year", "this year at a simulated college"
    return compare(*demo_tables(), names=names, **roles | given)
