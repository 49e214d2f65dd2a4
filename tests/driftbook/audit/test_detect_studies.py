import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.studies import store
from driftbook.audit.methods import false_alarms, power, rivals


@pytest.mark.slow
def test_a_batch_of_the_false_alarm_study_recomputes():
    [fresh] = false_alarms.batch("10 rows a side", seed=3)
    stored = store.load(false_alarms.FILE).query("situation == '10 rows a side' and seed == 3")
    assert stored.iloc[0][list(fresh)].to_dict() == fresh


@pytest.mark.slow
def test_a_slice_of_the_power_study_recomputes():
    trials = power.trials(power.bed_of("temperatures"), 1, [40, 80], ["Spread", "Relation"])
    fresh = pd.DataFrame(trials)
    stored = fresh[["dataset", "kind", "seed", "size"]].merge(store.load(power.FILE))
    pd.testing.assert_frame_equal(stored[fresh.columns], fresh, check_dtype=False)


@pytest.mark.slow
def test_slices_of_the_made_up_problems_recompute():
    fresh = pd.DataFrame(power.made_batch("Blobs", 0.7, 0, 4))
    stored = store.load(power.MADE_FILE).query("problem == 'Blobs' and setting == 0.7")[:4]
    pd.testing.assert_frame_equal(stored.reset_index(drop=True), fresh, check_dtype=False)
    [fresh] = power.plain(change := next(iter(power.PLAIN)), 20)
    assert store.load(power.PLAIN_FILE).iloc[0].to_dict() == fresh | {"change": change}


def test_the_kernel_rivals_match_their_released_figures():
    released = store.published("kernel_tests.csv").set_index(["problem", "setting"])
    ours = store.load(power.MADE_FILE).groupby(["problem", "setting"])[list(released)].mean()
    # We have 100 runs of each, and their authors 200.
    z = (ours.loc[released.index] - released) / np.sqrt(
        released * (1 - released) * (1 / 100 + 1 / 200)
    )
    assert z.abs().max(axis=None) < stats.norm.isf(0.005 / z.size)


def test_rows_needed_interpolates_on_a_log_scale():
    curve = pd.Series([0.2, 0.4, 0.6], [1, 10, 1000])
    assert power.rows_needed(curve, 0.5) == pytest.approx(100)
    assert np.isnan(power.rows_needed(curve, 0.9))


@pytest.mark.slow
@pytest.mark.parametrize("test", [rivals.mmd_fuse, rivals.mmd_agg])
def test_the_kernel_rivals_are_fair_tests(test):
    rng = np.random.default_rng(0)
    null = [test(*rng.normal(size=(2, 30, 3)), rng) for _ in range(200)]
    assert stats.kstest(null, "uniform").pvalue > 0.002
    assert test(rng.normal(size=(60, 3)), rng.normal(1, size=(60, 3)), rng) < 0.02
