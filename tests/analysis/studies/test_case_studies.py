import numpy as np
import pandas as pd
import pytest

from analysis.studies import case_studies, store
from driftbook.audit.methods import severity_levels


@pytest.mark.needs("gas")
def test_a_stored_gas_baseline_is_current():
    stored = store.load(case_studies.BASELINES).query("first == 2 and last == 4 and target == 8")
    assert stored.to_dict("records") == case_studies.gas_levels(2, 4, 8)


def test_the_search_finds_a_reading_that_exists():
    baselines = store.load(case_studies.BASELINES)
    rolling = baselines.query("first == last and target == last + 1")["significant"][2:7]
    best = case_studies.closest_readings(baselines, rolling).iloc[0]
    assert (best.baseline, best["first"], best.largest_miss) == ("rolling", 3, 0)


def test_a_quantile_map_flatters_itself_and_adds_noise_when_nothing_changed():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 4000))
    trial = case_studies.map_trial(a, b, 50, rng)
    assert trial["same rows"] <= 1 / 50 and trial["held-out rows"] > trial["no map"]


@pytest.mark.slow
def test_a_stored_level_measurement_is_current():
    stored = store.load(severity_levels.FILE).query("case == 'ties' and reference_rows == 25")
    pd.testing.assert_frame_equal(
        stored.reset_index(drop=True), severity_levels.measure("ties", 25, 25), check_dtype=False
    )


def test_no_stored_false_alarm_rate_is_credibly_above_five_percent():
    unchanged = store.load(severity_levels.FILE).query("not changed")
    assert (unchanged["flags"] < 0.05 + 2 * np.sqrt(0.05 * 0.95 / unchanged["columns"])).all()
    assert unchanged.groupby("case")["flags"].mean().max() < 0.05
