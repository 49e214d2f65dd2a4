from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from analysis.forests.oracle import Oracle
from analysis.simulation import shifts
from analysis.simulation.scenarios import RELEASED, SCENARIOS, SHIFT_TYPES

EVERY = {**SCENARIOS, **{f"released {name}": scenario for name, scenario in RELEASED.items()}}


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(scope="module")
def rows():
    """Three real columns, one of whole numbers and one one-hot; classes of 600, 300 and 100."""
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat([0, 1, 2], [600, 300, 100]))
    x = np.c_[
        rng.normal(y[:, None], 1, (1000, 3)) * [1, 1, 100], rng.integers(500, size=1000), y % 2
    ]
    return shifts.Rows(x, y, 4, Oracle(LogisticRegression(solver="newton-cholesky").fit(x, y)))


def test_there_are_ten_types_in_nineteen_settings_and_no_shift():
    assert (len(SHIFT_TYPES), len(SCENARIOS)) == (10, 20)


@pytest.mark.slow
@pytest.mark.parametrize("name", EVERY)
def test_a_scenario_is_seeded_fills_its_size_and_leaves_its_input_alone(rows, name):
    before = rows.x.copy()
    first, second = (EVERY[name].apply(rows, 30, np.random.default_rng(3)) for _ in range(2))
    np.testing.assert_array_equal(first.x, second.x)
    np.testing.assert_array_equal(rows.x, before)
    assert len(first.x) == len(first.y)
    assert len(first) == 30 or "only_one" in name


@pytest.mark.parametrize("name", SCENARIOS)
def test_without_numeric_columns_only_the_shifts_that_need_none_are_made(rows, rng, name):
    made = SCENARIOS[name].apply(replace(rows, numeric=0), 50, rng)
    assert (len(made) == 0) == SCENARIOS[name].needs_numbers


def test_prior_shifts_change_the_class_counts_as_stated(rows, rng):
    assert np.bincount(shifts.knock_out(rows, rng, share=0.4).y).tolist() == [360, 300, 100]
    assert np.bincount(shifts.only_one(rows, rng).y).tolist() == [0, 0, 100]
    assert set(shifts.only_one(rows, rng, smallest=False).y) == {rows.y[0]}


def test_noise_touches_the_stated_shares_of_rows_and_numeric_columns(rows, rng):
    changed = shifts.add_noise(rows, rng, scale=1, share=0.5, features=0.5).x != rows.x
    assert changed.any(axis=1).sum() == 500
    assert changed.any(axis=0).sum() == 2
    assert not changed[:, 4].any()


def test_noise_is_in_raw_units_and_keeps_ranges_and_whole_numbers(rows, rng):
    x = shifts.add_noise(rows, rng, scale=10, share=1, features=1).x
    assert (x - rows.x)[:, 2].std() == pytest.approx(10, rel=0.1)
    assert (x[:, 3] == x[:, 3].round()).all()
    assert (x.min(axis=0) >= rows.x.min(axis=0)).all()
    assert (x.max(axis=0) <= rows.x.max(axis=0)).all()


def test_an_attack_made_ahead_follows_its_rows_through_a_selection(rows, rng):
    armed = shifts.attack_ahead(rows[:80], rng, methods=["boundary"])
    shifted = shifts.attack(armed[40:], rng, method="boundary", share=0.25)
    expected = np.r_[armed.attacked["boundary"][40:50], rows.x[50:80]]
    np.testing.assert_array_equal(np.sort(shifted.x, axis=0), np.sort(expected, axis=0))


def test_clipping_removes_the_negative_values_of_attacked_rows(rows, rng):
    assert rows.x[:20].min() < 0
    armed = shifts.attack_ahead(rows[:80], rng, methods=["zoo_released"], share=0.25)
    assert armed.attacked["zoo_released"].min() == 0


def test_subsampling_favours_central_rows_or_high_values(rows, rng):
    assert shifts.subsample_jointly(rows, rng).x[:, 3].std() < rows.x[:, 3].std()
    high = shifts.subsample(rows, rng)
    assert len(high) == 500
    assert high.x[:, :4].sum(axis=1).mean() > rows.x[:, :4].sum(axis=1).mean()


@pytest.mark.parametrize("version", [2, 3])
def test_resampling_keeps_the_class_shares(rows, rng, version):
    under = shifts.under_sample(rows, rng, share=0.5, version=version)
    over = shifts.over_sample(rows, rng, share=0.5, version=version)
    assert np.bincount(under.y).tolist() == [300, 150, 50]
    assert np.bincount(over.y).tolist() == [600, 300, 100]
    assert np.isin(under.x[:, 0], rows.x[:, 0]).all()
    assert np.isin(over.x[:, 0], rows.x[:, 0]).mean() == 0.5


def test_resampling_copes_with_a_class_of_one_row(rows, rng):
    lonely = replace(rows[:200], y=np.r_[1, np.zeros(199, int)])
    assert np.bincount(shifts.over_sample(lonely, rng, share=0.5).y).tolist() == [199, 1]
