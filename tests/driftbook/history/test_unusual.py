import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from analysis import compare
from driftbook.history import judge_pair
from driftbook.history.forecasts import forecasts
from driftbook.tables.pairing import pair

DAYS = np.arange(800)
LEVELS = {
    "steady": lambda rng: 0 * DAYS,
    "trend": lambda rng: DAYS / 10,
    "weekly": lambda rng: 4.0 * (DAYS % 7 > 4),
    "yearly": lambda rng: 5 * np.sin(DAYS * 2 * np.pi / 365),
    "wander": lambda rng: lfilter([0.2], [1, -0.98], rng.normal(size=800)),
    "walk": lambda rng: rng.normal(0, 0.1, 800).cumsum(),
}


def series(kind, seed, each):
    rng = np.random.default_rng(seed)
    values = 50 + LEVELS[kind](rng).repeat(each) + rng.normal(size=800 * each)
    return pd.DataFrame({"day": pd.date_range("2021-01-04", periods=800).repeat(each), "x": values})


def findings(table, start, end):
    days = (table.day - table.day.min()).dt.days
    history = judge_pair(pair(table[days < start], table[days.between(start, end - 1)]))
    return [history.when(found.since) for found in history.judgement.findings]


@pytest.mark.slow
@pytest.mark.parametrize(("each", "days"), [(1, 7), (30, 1), (30, 14)])
@pytest.mark.parametrize("kind", LEVELS)
def test_what_a_column_always_does_is_usual_and_a_step_is_not(kind, each, days):
    false_alarms = caught = 0
    for seed in range(24):
        table, start = series(kind, seed, each), 500 + 11 * seed
        false_alarms += bool(findings(table, start, start + days))
        table.loc[start * each :, "x"] += 4
        caught += bool(findings(table, start, start + days))
    assert false_alarms <= 4 and caught >= 20  # 99% of binomial(24, 0.05)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("kind", "step"), [("wander", 5), ("steady", 1)])
def test_a_change_within_the_current_period_is_dated(kind, step, seed):
    table = series(kind, seed, 30)
    table.loc[720 * 30 :, "x"] += step
    assert findings(table, 700, 728) == [f"{table.day[720 * 30]:%Y-%m-%d}"]


def test_one_new_day_is_judged_by_fourteen_and_has_then_moved():
    table = series("walk", 0, 200)[: 15 * 200]
    result = compare(table[:2800], table[2800:].eval("x = x + 4"))
    assert (result.unusual, result.level, result.past) == (["x"], "significant", "14 earlier days")


def test_a_large_but_usual_difference_is_stated_with_its_figures():
    table = series("yearly", 0, 20)
    result = compare(table[: 620 * 20], table[620 * 20 : 650 * 20])
    assert not result.unusual and not result.broken
    assert "median" in str(result).split("\n\n")[0] or result.level == "significant"


def test_without_dates_nothing_is_called_usual():
    result = compare(*np.random.default_rng(0).normal(size=(2, 100, 2)))
    assert result.past == "" and any("usual" in spot for spot in result.blind_spots)


def test_a_line_and_a_cycle_are_forecast_exactly_from_the_past_alone():
    periods = np.arange(40)
    values = np.column_stack([3.0 * periods, periods % 7])
    altered = np.vstack([values[:-1], [999, 999]])
    assert forecasts(altered, periods, 39, (7,))[-1] == pytest.approx(values[-1])


def test_dates_before_1970_are_judged_as_later_ones_are():
    table = series("steady", 0, 30)[: 200 * 30].assign(y=lambda t: t.x + np.sin(np.arange(len(t))))
    table.loc[199 * 30 :, "y"] = table.y[199 * 30 :].to_numpy()[::-1]
    early = table.assign(day=table.day - pd.Timedelta(weeks=3000))
    assert findings(early, 198, 199) == []
    assert len(findings(early, 199, 200)) == len(findings(table, 199, 200)) > 0
