import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.studies.ensemble import metrics, model_quality
from analysis.studies.ensemble.ranks import compare_ranks, rank


def detection(p_values):
    """From {(shift, size): the p-values of the runs}."""
    runs = [(*case, p) for case, found in p_values.items() for p in found]
    frame = pd.DataFrame(runs, columns=["shift", "size", "p_value"])
    return frame.assign(dataset="d", detector="DC", level=0.05)


def test_rates_weight_settings_and_types_equally():
    runs = detection(
        {
            ("no_shift", 10): [0.01, 0.5, 0.5, 0.05],
            ("knock_out_25%", 10): [0.01, 0.5, 0.5, 0.5],
            ("knock_out_40%", 10): [0.01],
        }
    )
    rates = metrics.alarm_rates(runs)
    assert rates.droplevel([0, 2, 3]).to_dict() == {"Knock-Out": 0.625, "No shift": 0.25}
    assert metrics.accuracy(rates).item() == (0.625 + 0.75) / 2
    assert metrics.alarm_rates(runs, average_first=True).tolist() == [0.5, 0]


def test_efficiency_scores_the_smallest_size_whose_mean_p_value_is_below_the_level():
    means = {10: [0.0, 0.2], 100: [0.0, 0.09], 500: [0.9], 1000: [0.0], 2000: [0.0]}
    runs = detection({("only_one", n): p for n, p in means.items()} | {("subsampling", 10): [1]})
    assert metrics.efficiency(runs).tolist() == [4, 0]


def test_the_interval_over_data_sets_is_students():
    index = pd.MultiIndex.from_product([list("abcd"), ["DC"]], names=["dataset", "detector"])
    values = pd.Series([0.1, 0.4, 0.5, 0.9], index)
    summary = metrics.across_datasets(values).loc["DC"]
    high = stats.ttest_1samp(values, 0).confidence_interval().high
    assert summary["mean"] + summary.margin == pytest.approx(high)


def test_ranks_share_ties_and_skip_incomplete_data_sets():
    scores = pd.DataFrame({"x": [5, 1], "y": [5, np.nan], "z": [0, 2]}).rename_axis(
        columns="detector"
    )
    assert rank(scores.stack(), ["x", "y", "z"]).tolist() == [1.5, 1.5, 3]


def test_the_critical_difference_is_demsars_and_agrees_with_nemenyis_p_values():
    scores = pd.DataFrame(np.random.default_rng(0).normal([0, 0.5, 1, 2], 1, (14, 4)))
    test = compare_ranks(scores)
    assert test.critical_difference == pytest.approx(1.25, abs=0.005)  # his 4 methods on 14 sets
    assert test.friedman_p < 0.05
    assert test.beats(3, 0)
    for a in scores:
        for b in scores:
            assert (test.beats(a, b) or test.beats(b, a)) == (test.nemenyi_p.loc[a, b] < 0.05)


def test_methods_that_always_tie_do_not_differ():
    assert compare_ranks(pd.DataFrame(np.ones((5, 3)))).friedman_p == 1


def test_degrading_moves_the_confusion_matrix_and_its_eigenvalue_as_predicted():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=60_000)
    scores = rng.normal(np.eye(3)[truth] * [1, 2, 3])
    matrix = model_quality.confusion(truth, scores.argmax(axis=1))
    expected = model_quality.degraded_confusion(matrix, 0.4)
    worse = model_quality.degrade(scores, 0.4, rng).argmax(axis=1)
    np.testing.assert_allclose(model_quality.confusion(truth, worse), expected, atol=0.012)
    smallest = model_quality.smallest_eigenvalue
    assert smallest(expected) == pytest.approx(0.4 * smallest(matrix))


def test_with_two_classes_the_least_visible_shift_is_damped_by_youdens_index():
    direction, visible = model_quality.least_visible_shift(np.array([[0.9, 0.3], [0.1, 0.7]]))
    assert visible == pytest.approx(0.9 + 0.7 - 1)
    assert direction.sum() == pytest.approx(0)
