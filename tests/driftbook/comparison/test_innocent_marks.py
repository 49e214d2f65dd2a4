"""Ordinary changes that resemble a fault or a column of groups."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from analysis import compare
from analysis.datasets import load
from driftbook.history import judge_pair
from driftbook.history.onsets import time_of_change
from driftbook.tables.pairing import pair


def test_a_99_that_the_tail_could_reach_is_no_default_but_a_far_or_repeated_one_is():
    rng = np.random.default_rng(0)
    old, new = (pd.DataFrame({"wait": rng.integers(5, 62, rows) * 1.0}) for rows in (100, 30))

    def broken(*values):
        return compare(old, new.assign(wait=[*values, *new.wait[len(values) :]])).broken

    assert not broken(99) and broken(999) and broken(*[99] * 5)


def test_new_categories_that_join_the_old_ones_are_drift_and_not_groups():
    rng = np.random.default_rng(0)
    names = np.array([f"lamp of {size} cm" for size in range(42)])
    old = pd.DataFrame({"thing": rng.choice(names[:35], 1500), "price": rng.normal(size=1500)})
    things = np.where(
        rng.random(700) < 0.5, rng.choice(names[35:], 700), rng.choice(names[:35], 700)
    )
    result = compare(old, pd.DataFrame({"thing": things, "price": rng.normal(1, 1, 700)}))
    assert {column.column for column in result.changed} == {"thing", "price"}


@pytest.mark.slow
def test_a_weaker_link_is_seldom_called_a_bad_join_and_a_lost_one_is():
    def joins(seed, kept):
        rng, days = (
            np.random.default_rng(seed),
            pd.date_range("2031-01-01", periods=2184, freq="3h"),
        )
        x, late = rng.normal(size=len(days)), days >= "2031-07-01"
        link = np.where(late & (rng.random(len(days)) > kept), rng.permutation(x), x)
        table = pd.DataFrame({"day": days, "x": x, "y": rng.random(len(days)) < expit(4 * link)})
        table = table.astype({"y": float})
        return any(each.kind == "join" for each in compare(table[~late], table[late]).anomalies)

    assert sum(joins(seed, 0.65) for seed in range(10)) <= 1
    assert sum(joins(seed, 0) for seed in range(10)) >= 8


@pytest.mark.slow
@pytest.mark.parametrize("first", ["2031-07-01", "2031-10-01"])
@pytest.mark.parametrize("kind", ["numbers", "categories"])
def test_a_small_change_is_not_dated_before_it_began(first, kind):
    def days_out(seed):
        days = pd.date_range("2031-01-01", "2031-12-31", freq="h")
        x = np.random.default_rng(seed).normal(0.4 * (days >= first))
        table = pd.DataFrame({"day": days, "x": x if kind == "numbers" else x > 0})
        data = pair(table[days < "2031-07-01"], table[days >= "2031-07-01"])
        since = judge_pair(data).since(time_of_change(data.columns[0], data.time[1]))
        return abs((pd.Timestamp(since) - pd.Timestamp(first)).days)

    assert sum(days_out(seed) <= 7 for seed in range(10)) >= 8


@pytest.mark.needs("london")
@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize(
    "years", [(1998, 2005), (2000, 2007), (2004, 2014), (2008, 2018), (2010, 2011)]
)
def test_years_of_growth_are_no_new_unit_and_no_bad_join(years, dated):
    table = load("london")
    year = pd.to_datetime(table.date).dt.year
    table = table if dated else table.drop(columns="date")
    assert not compare(*(table[year == each] for each in years)).broken


@pytest.mark.parametrize(("name", "broken"), [("weight_kg", True), ("riders", False)])
def test_without_dates_a_mild_factor_needs_a_header_that_suits_it(name, broken):
    old, new = np.random.default_rng(0).lognormal(4, 0.2, (2, 1000))
    result = compare(pd.DataFrame({name: old}), pd.DataFrame({name: 2.205 * new}))
    assert result.level == "significant" and bool(result.broken) == broken


def test_a_season_and_a_decimal_year_only_say_when():
    days = pd.DatetimeIndex(np.tile(pd.date_range("2031-01-01", "2031-09-30"), 3))
    table = pd.DataFrame(
        {"day": days, "season": days.quarter, "date": 2031 + days.day_of_year / 366}
    )
    table["sales"] = np.random.default_rng(0).normal(size=len(table))
    result = compare(table[days.quarter < 3], table[days.quarter == 3])
    assert {"season", "date"} <= set(result.set_aside) and not result.broken


def months(name, time, *wanted):
    table = load(name)
    dates = table[time].astype("str").str.replace("/", "-")
    return [table[dates.str.startswith(month)] for month in wanted]


@pytest.mark.needs("airport_weather", "bike_hours", "chicago_ridership", "seattle_weather")
@pytest.mark.parametrize(
    ("name", "time", "old", "new"),
    [
        ("flights", "time_hour", "2013-01", "2013-02"),  # a blizzard, and not Fahrenheit
        ("flights", "time_hour", "2013-01", "2013-07"),  # new aircraft, and not new names
        ("airport_weather", "time_hour", "2013-08", "2013-09"),  # a storm, and not a new unit
        ("airport_weather", "time_hour", "2013-07", "2013-08"),  # calm days, and not gaps
        ("bike_hours", "dteday", "2011-01", "2011-07"),  # more riders in summer
        ("bike_hours", "dteday", "2011-07", "2012-01"),  # cold, and not out of range
        ("bike_hours", "dteday", "2012-01", "2012-02"),  # a holiday is one event, not 24
        ("seattle_weather", "date", ("2013-07", "2013-08", "2013-09"), ("2013-11", "2013-12")),
        ("chicago_ridership", "date", ("2003-07", "2003-08"), ("2003-11", "2003-12")),
    ],
)
def test_weather_and_seasons_break_nothing_after_a_short_past(name, time, old, new):
    assert not compare(*months(name, time, old, new)).broken


@pytest.mark.needs("airport_weather")
@pytest.mark.parametrize(
    ("column", "spoil", "kind"),
    [
        ("precip", lambda x: x * 25.4, "unit"),
        ("wind_speed", lambda x: x * 0, "stuck"),
        ("pressure", lambda x: x * np.nan, "gaps"),
        ("temp", lambda x: -x, "sign"),
    ],
)
def test_a_fault_in_the_weather_is_still_found_after_a_short_past(column, spoil, kind):
    old, new = months("airport_weather", "time_hour", "2013-07", "2013-08")
    found = compare(old, new.assign(**{column: spoil(new[column])})).anomalies
    assert [(each.column, each.kind) for each in found if each.fault] == [(column, kind)]


def test_the_time_between_two_tables_is_not_counted_as_past():
    days = pd.date_range("2031-01-01", "2031-12-31", freq="h")
    table = pd.DataFrame({"day": days, "x": np.random.default_rng(0).normal(size=len(days))})
    data = pair(table[days < "2031-03-26"], table[days >= "2031-12-03"])
    assert judge_pair(data).past == "12 earlier weeks"


@pytest.mark.parametrize(("level", "broken"), [(12, True), (1400, False)])
def test_a_step_of_273_is_kelvin_only_from_a_likely_temperature(level, broken):
    days = pd.date_range("2031-01-01", "2031-04-30", freq="h")
    x = np.random.default_rng(0).normal(level + 273.15 * (days.month == 4), 6)
    table = pd.DataFrame({"day": days, "m1": x})
    result = compare(table[days.month < 4], table[days.month == 4])
    assert ("unit" in [each.kind for each in result.anomalies]) == broken
