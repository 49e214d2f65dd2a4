import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from analysis.adaptation.refit import anchored_refit, refit
from analysis.adaptation.six_weeks import refit_wins, six_week_rule
from driftbook.errors import InputError
from driftbook.harm.recalibration import recalibrate


def sample(rows, weights, seed=0):
    """The old model believes the weights are (1, 0, 0) and the intercept -2; it is now -1."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(rows, 3))
    labels = rng.random(rows) < expit(features @ weights - 1)
    return features, labels, expit(features[:, 0] - 2)


def test_intercept_matches_the_rate_and_platt_matches_scikit_learn():
    _, labels, scores = sample(500, [0.5, 0, 0])
    assert recalibrate(scores, labels)(scores).mean() == pytest.approx(labels.mean())
    theirs = LogisticRegression(C=1e12, tol=1e-10).fit(logit(scores)[:, None], labels)
    ours = recalibrate(scores, labels, method="platt")
    assert ours.slope == pytest.approx(theirs.coef_[0, 0], abs=1e-4) and not ours.penalised
    assert ours.intercepts[1] == pytest.approx(theirs.intercept_[0], abs=1e-4)


def test_platt_undoes_a_known_distortion_of_three_classes():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(20_000, 3))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    fit = recalibrate(softmax(2 * logits - [0, 1, -2], axis=1), labels, method="platt")
    assert [fit.slope, *fit.intercepts] == pytest.approx([0.5, 0, 0.5, -1], abs=0.06)


def test_separation_and_a_missing_class_get_finite_answers():
    fit = recalibrate([0.1, 0.2, 0.6, 0.7], [0, 0, 1, 1], method="platt")
    assert fit.penalised and 1 < fit.slope < 3
    fit = recalibrate(np.full((20, 3), 1 / 3), [0, 1] * 10)
    assert fit.penalised and 0.01 < fit([[1 / 3] * 3])[0, 2] < 0.2


@pytest.mark.slow
@given(st.lists(st.floats(0, 1) | st.sampled_from([0.0, 1.0]), min_size=2, max_size=30))
def test_any_scores_give_probabilities_and_an_intercept_keeps_their_order(scores):
    scores, labels = np.sort(scores), np.arange(len(scores)) % 2
    assert np.diff(recalibrate(scores, labels)(scores)).min() > -1e-12
    features = np.column_stack([labels, np.ones(len(labels))])
    for new in (
        recalibrate(scores, labels, method="platt")(scores),
        refit(features, labels, scores=scores)(features, scores),
        anchored_refit(features, labels, scores=scores)(features, scores),
    ):
        assert 0 <= new.min() <= new.max() <= 1


def test_one_class_and_gaps_are_clear_errors():
    features, labels, scores = sample(20, [1, 0, 0])
    for fit in (refit, anchored_refit):
        with pytest.raises(InputError, match="one class"):
            fit(features, np.zeros(20), scores=scores)
        with pytest.raises(InputError, match="no gaps"):
            fit(features * np.nan, labels, scores=scores)
    with pytest.raises(InputError, match="one class"):
        recalibrate(scores, np.ones(20))


def test_refit_is_a_standardised_logistic_regression_for_any_classes():
    features = np.random.default_rng(0).normal(5, [1, 10, 100], (300, 3))
    labels = np.array(["a", "b", "c"])[np.digitize(features[:, 0], [4.5, 5.5])]
    theirs = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8)).fit(features, labels)
    assert np.allclose(refit(features, labels)(features), theirs.predict_proba(features), atol=0.01)


def test_a_refit_matches_a_tables_columns_by_name():
    features, labels, _ = sample(100, [2, 0, 0])
    table = pd.DataFrame(features, columns=["a", "b", "c"])
    model = refit(table, labels)
    assert np.allclose(model(table[["c", "a", "b"]]), model(features))
    with pytest.raises(InputError, match="no feature named 'c'"):
        model(table[["a", "b"]])


def test_anchored_refit_moves_only_when_the_weights_have():
    def weight_errors(weights, rows):
        for seed in range(20):
            features, labels, scores = sample(rows, weights, seed)
            anchored = anchored_refit(features, labels, scores=scores).weights[:, 0]
            total = anchored[:3] + np.array([anchored[3], 0, 0])
            yield np.square([total - weights, refit(features, labels).weights[:, 0] - weights])

    anchored, plain = np.mean(list(weight_errors([1, 0, 0], 200)), axis=(0, 2))
    assert anchored < plain / 2
    assert np.mean(list(weight_errors([0, 1, 0], 2000)), axis=(0, 2))[0] < 0.01


def test_a_refit_wins_its_trial_when_the_weights_have_moved():
    features, labels, scores = sample(1000, [0, 2, 0])
    assert refit_wins(features, labels, scores=scores)
    features, labels, scores = sample(1000, [2, 0, 0])
    assert not refit_wins(features[:, 1:], labels, scores=scores)


@pytest.mark.parametrize(
    ("evidence", "action"),
    [
        ({"students": 249}, "wait"),
        ({"labels": 399}, "collect labels"),
        ({"label_shift_expected": True}, "collect labels"),
        ({"label_shift_expected": True, "detector_fired": False}, "correct prior"),
        ({"labels": 400, "label_shift_expected": True, "detector_fired": False}, "recalibrate"),
        ({"labels": 2000, "random_sample": False}, "collect labels"),
        ({"labels": 999}, "recalibrate"),
        ({"labels": 3000, "detector_fired": False, "refit_won": True}, "recalibrate"),
        ({"labels": 1000}, "trial refit"),
        ({"labels": 1000, "refit_won": True}, "refit"),
        ({"labels": 1000, "refit_won": False}, "recalibrate"),
    ],
)
def test_the_six_week_rule_follows_the_paper(evidence, action):
    assert six_week_rule(**{"students": 5000, "detector_fired": True} | evidence).action == action
