"""Rows that are not fresh evidence must not pass for drift, and must not hide a real change."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.ensemble import HistGradientBoostingClassifier

from analysis import compare, detect, severity
from driftbook.tables.pairing import Aside, pair

DATES = pd.date_range("2022-01-01", periods=600)


def dated(values):
    table = pd.DataFrame({"date": DATES, "x": values})
    return table[:300], table[300:]


def count(run, times):
    return sum(bool(run(np.random.default_rng(seed))) for seed in range(500, 500 + times))


@pytest.mark.slow
def test_faint_slow_wander():
    def run(rng):
        wander = lfilter([0.1], [1, -0.97], rng.normal(size=900))[300:]
        return detect(*dated(wander + rng.normal(size=600)), permutations=199).drift

    assert count(run, 100) <= 12


@pytest.mark.slow
def test_a_random_walk_is_no_trend_and_a_climb_is():
    def run(slope):
        return lambda rng: detect(*dated(rng.normal(slope, 1, 600).cumsum())).drift

    assert count(run(0), 100) <= 9 and count(run(0.3), 20) >= 18
    found = detect(*dated(np.random.default_rng(0).normal(-0.5, 1, 600).cumsum())).columns
    assert found.loc["x", ["change", "detail"]].tolist() == ["trend", "falling"]


def test_a_jump_far_beyond_a_walks_steps():
    walk = np.random.default_rng(0).normal(size=600).cumsum()
    assert detect(*dated(walk + 150 * (np.arange(600) >= 300))).drift


@pytest.mark.slow
@pytest.mark.parametrize(
    "check", [lambda *t: detect(*t).drift, lambda *t: severity(*t).level != "none"]
)
def test_duplicated_rows(check):
    def run(rng):
        return check(rng.normal(size=(300, 3)).repeat(2, 0), rng.normal(size=(150, 3)).repeat(4, 0))

    assert count(run, 40) <= 5


@pytest.mark.parametrize(
    "spoil", [lambda x: x.round(), lambda x: np.where(np.arange(len(x))[:, None] % 3, x, 0)]
)
def test_repeats_that_are_the_change_are_kept(spoil):
    old, new = np.random.default_rng(0).normal(size=(2, 600, 2))
    assert pair(old, spoil(new)).distinct is None and detect(old, spoil(new)).drift


@pytest.mark.slow
def test_a_model_that_has_memorised_a_rare_class():
    def run(rng):
        x = rng.normal(size=(800, 4))
        y = x[:400, 0] + 2 * rng.normal(size=400) > 2.8
        model = HistGradientBoostingClassifier(max_iter=60).fit(x[:400], y)
        return detect(x[:400], x[400:], model, permutations=199).drift

    assert count(run, 20) <= 3


def test_parts_of_the_date_are_not_compared():
    table = pd.DataFrame({"date": DATES, "month": DATES.month, "day": DATES.day, "x": 1.0})
    assert pair(table[:590], table[590:]).set_aside["day"] is Aside.PERIOD


@pytest.mark.slow
@pytest.mark.parametrize(("times", "level"), [(1.2, "none"), (3, "low"), (12, "significant")])
@pytest.mark.parametrize("kind", ["flag", "word", "score"])
def test_a_rare_value_that_multiplies_is_not_negligible(kind, times, level):
    def side(share, rng):
        rare = rng.random(100_000) < share
        scores = np.where(rare, 0.9, 0) + rng.beta(1, 60, 100_000)
        return {
            "x": {"flag": rare * 1, "word": np.where(rare, "fraud", "fine"), "score": scores}[kind]
        }

    rng = np.random.default_rng(0)
    assert compare(side(0.001, rng), side(0.001 * times, rng)).level == level
