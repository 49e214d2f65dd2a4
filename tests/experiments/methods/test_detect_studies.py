import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import detect
from analysis.experiments import store
from analysis.experiments.ensemble.testbed import load_testbed
from analysis.experiments.methods import false_alarms, power
from analysis.experiments.methods.rivals import multi_mmd


def test_a_batch_of_the_false_alarm_study_recomputes():
    [fresh] = false_alarms.batch("10 rows a side", seed=3)
    stored = store.load(false_alarms.FILE).query("situation == '10 rows a side' and seed == 3")
    assert stored.iloc[0][list(fresh)].to_dict() == fresh


@pytest.mark.needs("phoneme")
def test_a_slice_of_the_power_study_recomputes():
    shifts = ["no_shift", "bad_join", "small_noise_50%_50%", "boundary_25%"]
    fresh = power.trials(load_testbed("phoneme"), 1, shifts=shifts)
    stored = fresh[["dataset", "shift", "seed", "size"]].merge(store.load(power.FILE))
    pd.testing.assert_frame_equal(stored[fresh.columns], fresh, check_dtype=False)


@pytest.mark.needs("phoneme")
def test_the_power_study_measures_detect_itself():
    bed = load_testbed("phoneme")
    for start in range(0, 400, 80):
        before, after = bed.view[start : start + 40], bed.view[start + 40 : start + 80]
        evidence = power.evidence_of(bed, before, after, np.random.default_rng(start))
        found = detect(before.x, after.x, bed.panel.oracle.model, rng=start)
        assert found.p_value == evidence.p_value()


def test_rows_needed_interpolates_on_a_log_scale():
    curve = pd.Series([0.2, 0.4, 0.6], [1, 10, 1000])
    assert power.rows_needed(curve) == pytest.approx(100)
    assert np.isnan(power.rows_needed(curve, 0.9))


def test_the_mmd_rival_is_a_fair_test():
    rng = np.random.default_rng(0)
    null = [multi_mmd(*rng.normal(size=(2, 30, 3)), rng) for _ in range(200)]
    assert stats.kstest(null, "uniform").pvalue > 0.002
    assert multi_mmd(rng.normal(size=(60, 3)), rng.normal(1, size=(60, 3)), rng) == 0.005
