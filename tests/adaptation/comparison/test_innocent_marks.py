"""Ordinary changes that resemble a fault or a column of groups."""

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis import compare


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
