import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from analysis import InputError, track


def weeks(result, column):
    found = result.findings.query("column == @column")
    return dict(
        zip((found.period - result.periods.period[0]).dt.days // 7, found.state, strict=True)
    )


def test_time_and_period_are_found_and_a_calm_table_is_calm(shop):
    result = track(shop)
    assert result.periods.period.tolist() == list(
        pd.date_range("2024-01-01", periods=20, freq="7D")
    )
    assert set(result.periods.rows) == {280} and result.periods.unusual.sum() <= 1
    assert json.loads(result.to_json())["verdict"] == "The week of 2024-05-13 is as usual."


def test_a_change_is_new_then_continuing_then_ended(shop):
    shop.loc[[12, 13], "age"] += 8
    result = track(shop)
    assert weeks(result, "age") == {12: "new", 13: "continuing"}
    assert result.changes.set_index("column").state["age"] == "ended"


@pytest.mark.slow
def test_a_lasting_change_becomes_normal_and_a_fault_never_does(shop):
    shop.loc[9:, "age"] += 8
    shop.loc[9:, "price"] *= 100
    result = track(shop)
    assert list(weeks(result, "age")) == [9, 10, 11, 12]
    assert list(weeks(result, "price")) == list(range(9, 20))
    assert not result.news and result.verdict.endswith("None of this is new.")
    assert list(weeks(track(shop, accept="price"), "price")) == [9, 10, 11, 12]


@pytest.mark.slow
def test_a_period_is_judged_by_earlier_ones_only(shop):
    shop.loc[10, "age"] += 8
    early, whole = track(shop.loc[:12]).findings, track(shop).findings
    pd.testing.assert_frame_equal(early, whole[whole.period < "2024-04-01"])


def test_an_unfinished_period_is_no_finding_and_a_missing_one_is(shop):
    result = track(shop.drop(index=11)[:-200])
    assert result.periods.unfinished.tolist() == [False] * 19 + [True]
    assert weeks(result, "(rows)") == {11: "new"}


@pytest.mark.slow
def test_weekends_off_and_a_part_day_are_no_finding(shop):
    shop = shop[shop.day.dt.day_of_week < 5].reset_index(drop=True)
    assert not track(shop).periods.unfinished.any()
    shop["day"] += pd.to_timedelta(shop.index % 40 / 2, "h")
    shop["hour"] = shop.day.dt.hour
    result = track(shop[:-30], every="day")
    assert not result.periods.broken.any() and not result.periods.judged.iloc[-1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "time",
    [
        lambda n: {"month": pd.date_range("2020-01-01", periods=20, freq="MS")[n]},
        lambda n: {"year": 2020 + n // 12, "month": 1 + n % 12},
        lambda n: {"year": 2000 + n},
    ],
)
def test_one_date_a_period(shop, time):
    shop.loc[15, "price"] *= 100
    result = track(shop.drop(columns="day").assign(**time(shop.index)))
    assert np.flatnonzero(result.periods.broken).tolist() == [15]
    assert len(result.periods) == 20 and not result.periods.unfinished.any()


def test_a_stray_date_is_left_out_and_said(shop):
    shop.iloc[5, 0] = pd.Timestamp("1900-01-01")
    result = track(shop)
    assert len(result.periods) == 20 and "far from all the others (1)" in result.notes[-1]


def test_slow_drift_shows_only_against_the_training_period(shop):
    shop["age"] += shop.index * 0.4
    result = track(shop, training="2024-01")
    assert not weeks(result, "age")
    assert result.drift.query("level != 'none'").column.tolist() == ["age"]


def test_quality_matches_scikit_learn_and_outcomes_may_be_late(shop):
    shop.loc[18:, "left"] = np.nan
    result = track(shop, target="left", score="risk")
    auc = [roc_auc_score(shop.left[week], shop.risk[week]) for week in range(18)]
    assert result.periods.auc[:18].tolist() == pytest.approx(auc, abs=0.002)
    gap = (shop.left - shop.risk).groupby(level=0).mean()
    assert result.periods.calibration[:18].tolist() == pytest.approx(gap[:18].tolist(), abs=0.002)
    assert result.periods.outcomes.tolist()[17:] == [280, 0, 0] and not weeks(result, "left")


@pytest.mark.slow
def test_amounts_and_classes(shop):
    amounts = track(shop.eval("guess = age + 3"), target="age", score="guess").periods
    assert amounts.error.tolist() == pytest.approx([3] * 20, rel=0.002)
    classes = track(shop.assign(guess="York"), target="town", score="guess").periods
    assert classes.accuracy[0] == pytest.approx((shop.town[0] == "York").mean())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": "fortnight"}, "must be one of"),
        ({"time": "town"}, "must hold numbers, or dates"),
        ({"target": "left"}, "Give both"),
        ({"target": "lefft", "score": "risk"}, "Did you mean 'left'"),
        ({"training": "2019"}, "no rows in the training"),
        ({"training": "soon"}, "such as 2013"),
    ],
)
def test_bad_options(shop, options, message):
    with pytest.raises(InputError, match=message):
        track(shop, **options)


def test_users_text_stays_text_on_the_page(shop, tmp_path):
    shop.loc[15, "price"] = 0
    track(shop.rename(columns={"price": "<img src=x>"})).to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<img" not in page and "&lt;img src=x&gt; is stuck" in page


@pytest.mark.parametrize("every", ["week", "month"])
def test_the_first_spring_is_no_change_of_unit(every):
    days, rng = np.arange(365), np.random.default_rng(0)
    heat = 15 - 9 * np.cos(days * 2 * np.pi / 365) + rng.normal(0, 2.5, 365)
    year = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=365), "heat": heat.round(1)})
    assert not track(year, every=every).periods.broken.any()


def test_a_first_day_of_three_rows_sets_no_rules(shop):
    shop = pd.concat([shop.head(3).assign(town="Bath"), shop.iloc[40:400]])
    assert "vanished" not in set(track(shop, every="day").findings.kind)


def test_a_spreadsheets_day_counts_are_dates():
    days = np.repeat(np.arange(45292, 45292 + 70), 20)
    table = pd.DataFrame({"Order Date": days, "x": np.random.default_rng(0).normal(size=len(days))})
    found = track(table, time="Order Date")
    assert found.every == "week"
    assert found.periods.period[0] == pd.Timestamp("2024-01-01")


@pytest.mark.slow
def test_chance_likenesses_in_a_wide_table_of_few_rows_are_no_faults():
    values = np.random.default_rng(0).normal(size=(150, 150))
    table = pd.DataFrame(values).add_prefix("x").assign(day=np.arange(150) // 30)
    assert not track(table).periods.broken.any()
