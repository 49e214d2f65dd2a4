"""`compare` on real dated tables, period by period: as they are, and with a fault planted.

Each period is set against the sixteen before it. The method was developed on one half of the
tables; the other half is there to be run once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import load
from analysis.studies import store
from analysis.studies.runner import run_tasks, seeded_rng
from driftbook.api.comparing import compare
from driftbook.audit.methods.incidents import INCIDENTS, planted

FILE, RIVALS_FILE = "backtest.csv", "backtest-rivals.csv"
PAST, UNTOUCHED, MOST_ROWS = 16, 30, 200_000
NOTHING = "untouched"


@dataclass(frozen=True)
class Table:
    half: str
    time: str
    period: int | None  # in days, or steps of a numbered time; None for each distinct time
    dropped: tuple[str, ...] = ()  # parts of the date and row numbers, which trouble the rivals
    start: str | None = None


TABLES = {
    "flights": Table("development", "time_hour", 7, ("year", "month", "day", "tailnum")),
    "airport_weather": Table("development", "time_hour", 7, ("year", "month", "day")),
    "seattle_weather": Table("development", "date", 28),
    "london": Table("development", "date", None),
    "covid_tests": Table("development", "pan_day", 3, ("subject_id",)),
    "gss_wages": Table("development", "year", None),
    "noaa": Table("development", "row", 28),
    "bike_hours": Table("held out", "dteday", 7, ("instant", "season", "yr", "mnth")),
    "chicago_ridership": Table("held out", "date", 28),
    "texas_housing": Table("held out", "date", None, ("year", "month")),
    "pet_licences": Table("held out", "license_issue_date", 7, start="2016-12-01"),
    "employment": Table("held out", "year", None, ("id",)),
    "salaries": Table("held out", "work_year", None),
    "electricity": Table("held out", "row", 7, ("date", "day")),
}


@dataclass(frozen=True)
class Case:
    period: int
    incident: str
    part: bool
    past: pd.DataFrame
    current: pd.DataFrame
    at_fault: list[str]

    def labels(self, table: str) -> dict[str, Any]:
        gross = self.incident != NOTHING and INCIDENTS[self.incident].gross
        about = {"period": self.period, "incident": self.incident, "part": self.part}
        return {"table": table, "half": TABLES[table].half, **about, "gross": gross}


@cache
def periods_of(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """A table in order of time, and each row's period. The last, often cut short, is left out."""
    about, table = TABLES[name], load(name)
    if about.time == "row":  # these have no usable dates, but one row a day or one a half-hour
        table = table.assign(row=np.arange(len(table)) // (48 if name == "electricity" else 1))
    table = table.drop(columns=list(about.dropped))
    if table[about.time].dtype == "str":
        table[about.time] = pd.to_datetime(table[about.time], utc=True).dt.tz_localize(None)
        table = table[table[about.time] >= (about.start or table[about.time].min())]
    table = table.sort_values(about.time, kind="stable", ignore_index=True)
    times = table[about.time]
    if about.period is None:
        return table, pd.factorize(times)[0]
    days = (times - times.min().normalize()).dt.days if times.dtype.kind == "M" else times
    periods = ((days - days.min()) // about.period).to_numpy()
    return table[periods < periods.max()], periods[periods < periods.max()]


def cases(name: str) -> Iterator[Case]:
    """Evenly spaced periods untouched; then each incident in one of them, whole and in part."""
    (table, periods), time = periods_of(name), TABLES[name].time
    first = min(PAST, max(2, periods.max() // 2))
    chosen = np.unique(np.linspace(first, periods.max(), UNTOUCHED).round().astype(int))

    def sides(period: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        past = table[(periods >= period - PAST) & (periods < period)]
        return past.iloc[-MOST_ROWS:], table[periods == period]

    for period in chosen:
        yield Case(period, NOTHING, False, *sides(period), [])
    for incident in INCIDENTS:
        for part in (False, True):
            rng = seeded_rng("backtest", name, incident, part)
            past, current = sides(period := rng.choice(chosen))
            if spoilt := planted(incident, past, current, time, rng, part=part):
                yield Case(period, incident, part, past, *spoilt)


def outcome(name: str, case: Case) -> dict[str, Any]:
    """An alarm is what makes `--fail-on unusual` fail."""
    result = compare(case.past, case.current, time=TABLES[name].time)
    first = next(iter([*result.broken, *result.unusual]), "")
    kinds = {
        found.kind for found in result.anomalies if found.fault and found.column in case.at_fault
    }
    incident = INCIDENTS.get(case.incident)
    return case.labels(name) | {
        "alarm": bool(first),
        "broken": bool(result.broken),
        "column_first": first in case.at_fault,
        "named": bool(incident and kinds & set(incident.named)),
    }


def trials(name: str) -> list[dict[str, Any]]:
    return [outcome(name, case) for case in cases(name)]


def rates(results: pd.DataFrame) -> pd.Series:
    """The shares of untouched periods that alarm, and of faults that are caught."""
    clean, faulty = (
        results[(results.incident == NOTHING) == is_clean] for is_clean in (True, False)
    )
    gross = faulty[faulty.gross]
    return pd.Series(
        {
            "untouched": clean.alarm.mean(),
            "gross": gross.alarm.mean(),
            "column_first": gross.column_first.mean(),
            "named": gross.named.mean(),
            "subtle": faulty[~faulty.gross].alarm.mean(),
            "all": faulty.alarm.mean(),
        }
    )


def in_hindsight(rival: pd.DataFrame, score: str) -> pd.DataFrame:
    """A library's `rates` at every threshold of one of its scores, strictest first."""
    found = {}
    for threshold in [np.inf, *np.unique(rival[score])[::-1]]:
        alarm = rival[score] >= threshold
        judged = rival.assign(alarm=alarm, column_first=rival.column_first & alarm, named=False)
        found[threshold] = rates(judged)
    return pd.DataFrame(found).T


def at_rate(rival: pd.DataFrame, untouched: float) -> pd.Series:
    """Its `rates` by its best score, with thresholds mixed to give exactly this alarm rate.

    A score may also be counted from its usual level in each table's untouched periods.
    """
    scores = rival[["most_alerts", "share_alerted"]]
    usual = scores.where(rival.incident == NOTHING).groupby(rival.table).transform("median")
    rival = rival.join((scores - usual).add_suffix("_above"))
    curves = (in_hindsight(rival, name + end) for name in scores for end in ("", "_above"))
    tops = (curve.groupby("untouched", as_index=False).last() for curve in curves)
    points = [top.apply(lambda y, x=top.untouched: np.interp(untouched, x, y)) for top in tops]
    return max(points, key=lambda point: point["all"])


def run(jobs: int, scheduler: str | None) -> None:
    """A held-out table is run once, and its stored rows are then kept."""
    stored = store.load(FILE) if (store.RESULTS / FILE).exists() else pd.DataFrame({"half": []})
    kept = stored[stored.half == "held out"]
    tasks = [(name,) for name in TABLES if name not in set(kept.get("table", ()))]
    results = run_tasks(trials, tasks, name="backtest", jobs=jobs, scheduler=scheduler)
    store.save(FILE, pd.concat([results, kept]) if len(kept) else results, past_periods=PAST)
