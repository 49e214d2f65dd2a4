import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from analysis.detection.early_warning import domain_test, psi_by_column, score_mmd_test
from analysis.scoring.distances import mmd, squared_mmd
from driftbook.errors import InputError


def test_the_running_sum_equals_the_kernel_matrix_across_long_gaps():
    rng = np.random.default_rng(0)
    places, weights = rng.exponential(1, 900).cumsum() ** 1.3 / 9, rng.normal(size=(4, 900))
    kernel = np.exp(-np.abs(places[:, None] - places))
    assert np.allclose(squared_mmd(places, weights), np.diag(weights @ kernel @ weights.T))


def test_the_tested_statistic_is_the_mmd_distance():
    rng = np.random.default_rng(0)
    old, new = rng.random(90).round(1), rng.random(70).round(1)
    assert score_mmd_test(old, new).statistic == pytest.approx(mmd(old, new))
    both = score_mmd_test(np.c_[old, 1 - old], np.c_[new, 1 - new])
    assert both.statistic == pytest.approx(np.sqrt(2) * mmd(old, new))


def test_the_auc_is_that_of_the_best_classifier_of_two_normals():
    rng = np.random.default_rng(0)
    old, new = rng.normal(size=(3000, 3)), rng.normal([1, 0, 0], size=(1500, 3))
    assert domain_test(old, new, shuffles=1).statistic == pytest.approx(ndtr(0.5**0.5), abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize("test", [domain_test, score_mmd_test])
def test_false_alarms_and_power_on_tied_unequal_samples(test):
    rng = np.random.default_rng(0)

    def alarms(mean, repetitions):
        samples = (
            (rng.poisson(1, (80, 2)), rng.poisson(mean, (30, 2))) for _ in range(repetitions)
        )
        return np.mean([test(*pair, shuffles=39, rng=rng).p_value <= 0.05 for pair in samples])

    assert 0.02 <= alarms(1, 400) <= 0.08
    assert alarms(2.2, 30) >= 0.9


def test_identical_constant_scores_are_no_evidence():
    assert score_mmd_test(np.zeros(50), np.zeros(40)).p_value == 1


def test_tables_may_have_categories_and_gaps():
    values = np.random.default_rng(0).normal(size=200)
    old = pd.DataFrame({"mark": values, "course": ["arts", "law"] * 100})
    assert domain_test(old, old.assign(course=["arts", "music"] * 100)).p_value == 0.005
    assert domain_test(old, old.assign(mark=old.mark.where(old.index < 100))).p_value == 0.005
    assert psi_by_column(old, old).to_dict() == {"mark": 0}


def test_unusable_samples_are_named():
    with pytest.raises(InputError, match="none missing"):
        score_mmd_test([0.1, np.nan], [0.2])
    with pytest.raises(InputError, match="10 rows"):
        domain_test(np.eye(4), np.eye(4))
