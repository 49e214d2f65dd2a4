import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from analysis.adaptation.served_model import ensemble_size
from analysis.errors import InputError
from analysis.experiments.replay import POLICIES, replay, replay_each
from analysis.simulation.streams import DRIFTS, drifting


def stream(kind="still", rows=4000, columns=8):
    rng = np.random.default_rng(7)
    labels = rng.integers(0, 2, rows)
    features = rng.standard_normal((rows, columns)) + 0.6 * labels[:, None]
    return drifting(features, labels, kind, rows=rows, rng=7)


@pytest.mark.parametrize("delay", [0, 3])
@pytest.mark.parametrize("policy", [*POLICIES, "every-2"])
def test_no_label_is_used_before_it_arrives(policy, delay):
    features, labels = stream("bursts", rows=1300, columns=4)
    poisoned = np.where(np.arange(1300) < 800, labels, np.arange(1300) % 5 - 2)
    clean, dirty = (
        replay(features, each, GaussianNB(), policy, window=100, delay=delay)
        for each in (labels, poisoned)
    )
    # The first poisoned window is the seventh served; it and `delay` more go out before its labels.
    safe = 7 + delay
    assert (clean.predictions[: 100 * safe] == dirty.predictions[: 100 * safe]).all()
    decided = ["action", "correction", "cost", "reason"]
    assert clean.log[decided][:safe].equals(dirty.log[decided][:safe])
    if policy == "always":
        assert (clean.predictions != dirty.predictions)[100 * safe :][:100].any()


def test_always_is_a_plain_refit_loop():
    features, labels = stream("abrupt", rows=2050)
    expected, rows = [], 0
    for start in range(200, 2050, 100):
        past = slice(max(0, start - 800), start)
        model = GaussianNB().fit(features[past], labels[past])
        expected.append(model.predict(features[start : start + 100]))
        rows += past.stop - past.start
    result = replay(features, labels, GaussianNB(), "always", window=100)
    assert (result.predictions == np.concatenate(expected)).all()
    assert result.cost == result.log.cost.sum() == rows * 8


@pytest.mark.parametrize("policy", POLICIES)
def test_every_row_an_estimator_is_fitted_on_is_billed(policy):
    fitted = []

    class Counting(GaussianNB):
        def fit(self, X, y):
            fitted.append(X.size)
            return super().fit(X, y)

    result = replay(*stream("sensor", rows=2000), Counting(), policy, window=200)
    assert result.cost >= sum(fitted) > 0
    if policy == "default":
        assert result.cost > sum(fitted)


@pytest.mark.parametrize("kind", DRIFTS)
def test_default_keeps_up_with_always_within_its_budget(kind):
    runs = replay_each(*stream(kind, 6000), GaussianNB(), ["always", "default"], window=200)
    assert runs["default"].cost < runs["always"].cost / 3
    assert runs["default"].accuracy > runs["always"].accuracy - 0.01
    assert (runs["default"].log.reason != "").all()


def test_default_answers_bursts_of_one_class_with_prior_correction():
    log = replay(*stream("bursts"), GaussianNB(), window=100).log
    assert log.correction[log.correction != ""].mode()[0] == "prior correction"


def test_default_maps_back_features_whose_offset_keeps_jumping():
    features, labels = stream()
    features += np.random.default_rng(0).normal(0, 2, 20).repeat(200)[:, None]
    runs = replay_each(features, labels, GaussianNB(), ["always", "default"], window=200)
    assert runs["default"].log.correction.mode()[0] == "quantile map"
    assert runs["default"].accuracy > runs["always"].accuracy + 0.05


def test_default_sees_a_change_in_the_labels_alone_and_the_paper_does_not():
    features, labels = stream(rows=12_000)
    labels[8000:] = 1 - labels[8000:]
    runs = replay_each(features, labels, GaussianNB(), ["paper", "default"], window=1000)
    assert set(runs["paper"].log.action) == {"nothing"}
    assert runs["paper"].log.accuracy.iloc[-1] < 0.3 < 0.7 < runs["default"].log.accuracy.iloc[-1]


@pytest.mark.parametrize(("shift", "action"), [(0, "nothing"), (0.3, "update"), (2, "retrain")])
def test_the_papers_tiers(shift, action):
    features, labels = stream()
    features[3000:] += shift
    runs = replay_each(features, labels, GaussianNB(), ["paper", "paper-quantile"], window=1000)
    assert runs["paper"].log.action.iloc[-1] == action
    assert bool(runs["paper-quantile"].log.correction.iloc[-1]) == (action == "update")


@pytest.mark.parametrize(
    ("estimator", "size"),
    [
        (RidgeClassifier(), 1),
        (RandomForestClassifier(3), 3),
        (HistGradientBoostingClassifier(max_iter=5, learning_rate=0.5), 5),
        (VotingClassifier([("a", GaussianNB()), ("b", RandomForestClassifier(2))]), 3),
    ],
)
def test_any_classifier_will_do(estimator, size):
    assert ensemble_size(make_pipeline(estimator)) == size
    assert replay(*stream(rows=701), estimator, window=100).accuracy > 0.6


def test_text_features_and_a_class_that_turns_up_late():
    colours = np.r_[["red"] * 300, np.random.default_rng(0).choice(["red", "blue"], 900)]
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["colour"]))
    model = make_pipeline(encoder, LogisticRegression())
    result = replay(pd.DataFrame({"colour": colours}), np.char.upper(colours), model, window=100)
    assert result.log.accuracy.iloc[-1] == 1
    assert set(result.predictions) == {"RED", "BLUE"}


@pytest.mark.parametrize(
    "change",
    [
        {"policy": "defualt"},
        {"delay": -1},
        {"window": 5000},
        {"labels": [0, 1]},
        {"labels": np.full(4000, np.nan)},
        {"labels": np.linspace(0, 1, 4000)},
        {"estimator": LinearRegression()},
    ],
)
def test_bad_input_is_refused(change):
    features, labels = stream()
    with pytest.raises(InputError):
        replay(features, **{"labels": labels, "estimator": GaussianNB()} | change)
