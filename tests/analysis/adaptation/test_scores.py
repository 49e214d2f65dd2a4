import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from analysis.adaptation.scores import calibration_error, log_loss, precision_at, reliability
from driftbook.errors import InputError
from driftbook.harm.probabilities import as_labelled


def test_reliability_and_log_loss_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    scores = rng.beta(1, 5, 1000)
    labels = rng.random(1000) < 1.3 * scores
    observed, predicted = calibration_curve(labels, scores, n_bins=10, strategy="quantile")
    assert np.allclose(reliability(scores, labels).iloc[:, :2].T, [predicted, observed])
    assert calibration_error(scores, labels) == pytest.approx(np.abs(predicted - observed).mean())
    assert log_loss(scores, labels) == pytest.approx(metrics.log_loss(labels, scores))


def test_many_classes_are_judged_on_the_most_probable():
    assert calibration_error([[0.1, 0.2, 0.7]] * 4, [2, 2, 0, 1]) == pytest.approx(0.2)


@pytest.mark.parametrize("labels", [[1, 1, 0, 0, 0], [1, 0, 0, 1, 0]])
def test_precision_shares_tied_places_whatever_the_row_order(labels):
    assert precision_at([0.9, 0.5, 0.5, 0.5, 0.1], labels, flag_rate=0.4) == pytest.approx(2 / 3)


@pytest.mark.parametrize("labels", [["no", "yes"], [-1, 1], [False, True], pd.array([0, 1])])
def test_labels_are_matched_to_columns_in_sorted_order(labels):
    assert as_labelled([0.2, 0.7], labels)[1].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("scores", "labels", "message"),
    [
        ([0.2, np.nan], [0, 1], "1 of the scores are missing"),
        ([0.2, 0.3], [0, None], "1 of the labels are missing"),
        ([20, 30], [0, 1], "between 0 and 1"),
        ([[0.2, 0.2], [0.5, 0.5]], [0, 1], "add up to 1"),
        ([0.2, 0.3], [0, 1, 1], "2 scores need 2 labels"),
        ([0.2, 0.3, 0.4], [0, 1, 2], "2 classes but the labels have 3"),
        (["low", "high"], [0, 1], "must be numbers"),
        ([], [], "one probability"),
    ],
)
def test_bad_input_is_named(scores, labels, message):
    with pytest.raises(InputError, match=message):
        calibration_error(scores, labels)
