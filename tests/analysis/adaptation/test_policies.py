from itertools import combinations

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

from analysis import Default, next_step
from analysis.adaptation import policies
from analysis.adaptation.replay import POLICIES, replay, replay_each
from analysis.adaptation.served_model import ensemble_size, fit_copy
from driftbook.audit.methods.hindsight import best_moments, cheapest
from driftbook.errors import InputError


def stream(kind="still", rows=4000, columns=8):
    rng = np.random.default_rng(7)
    labels = rng.integers(0, 2, rows)
    features = rng.standard_normal((rows, columns)) + 0.6 * labels[:, None]
    if kind == "sensor":
        features += rng.normal(0, 2 / np.sqrt(rows), features.shape).cumsum(axis=0)
    if kind == "abrupt":
        labels[rows // 2 :] ^= features[rows // 2 :, 0] > 0.5
    return features, labels


def amounts(rows=3000):
    rng = np.random.default_rng(3)
    features = rng.standard_normal((rows, 3))
    return features, features @ [1, 2, 0] + 3 * np.sin(np.arange(rows) / 500) + rng.normal(
        size=rows
    )


@pytest.mark.slow
@pytest.mark.parametrize("delay", [0, 3])
@pytest.mark.parametrize("policy", [*POLICIES, "every-2"])
def test_no_label_is_used_before_it_arrives(policy, delay):
    features, labels = stream("abrupt", rows=1300, columns=4)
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


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["still", "sensor", "abrupt"])
def test_default_keeps_up_with_always_within_its_budget(kind):
    runs = replay_each(*stream(kind, 6000), GaussianNB(), ["always", "default"], window=200)
    assert runs["default"].cost < runs["always"].cost / 3
    assert runs["default"].accuracy > runs["always"].accuracy - 0.01
    assert (runs["default"].log.reason != "").all()


@pytest.mark.slow
@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_looks_after_a_regressor(policy):
    features, labels = amounts()
    result = replay(features, labels, LinearRegression(), policy, window=100)
    errors = labels[200:] - result.predictions
    plain = np.abs(labels[200:] - np.median(labels[200:])).mean()
    assert result.accuracy == pytest.approx(1 - np.abs(errors).mean() / plain)
    assert result.quality["Bias"] == pytest.approx(errors.mean())
    assert result.probabilities is None


def test_the_correction_follows_a_level_that_retraining_lags_behind():
    runs = replay_each(*amounts(), LinearRegression(), ["always", "default"], window=100)
    assert runs["default"].accuracy > runs["always"].accuracy + 0.1


def test_a_replay_gives_a_probability_for_each_class():
    features, labels = stream(rows=900)
    names = np.array(["ant", "bee", "fly"])[labels + (features[:, 0] > 1)]
    result = replay(features, names, GaussianNB(), Default(0.5, rehearsal=0), window=100)
    assert np.allclose(result.probabilities.sum(axis=1), 1)
    assert (result.probabilities.idxmax(axis=1) == result.predictions).all()
    assert (result.log.action == "retrain").tolist() == [
        False,
        False,
        True,
        False,
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_hindsight_optimum_is_the_best_of_all_schedules(seed):
    losses = np.random.default_rng(seed).random((7, 7))

    def total(moments):
        return sum(losses[max(m for m in (0, *moments) if m <= j), j] for j in range(7))

    every = [moments for count in range(4) for moments in combinations(range(1, 7), count)]
    assert total(cheapest(losses, 3)) == pytest.approx(min(map(total, every)))


def test_hindsight_is_no_worse_than_a_schedule_with_as_many_fits():
    features, labels = amounts()
    data = pd.DataFrame(features), labels, LinearRegression()
    moments = best_moments(*data, 6, window=100, fit=fit_copy)
    best, fixed = (replay(*data, p, window=100) for p in (policies.at(moments), "every-4"))
    assert (fixed.log.action == "retrain").sum() == 6 >= (best.log.action == "retrain").sum()
    assert best.accuracy > fixed.accuracy


def served_log(weeks):
    features, labels = amounts(200 + 100 * weeks)
    log = pd.DataFrame(features, columns=["a", "b", "c"]).assign(sales=labels)
    log["guess"] = LinearRegression().fit(features[:200], labels[:200]).predict(features)
    log["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(log.index * 7 // 100, "D")
    return log[200:].assign(sales=log.sales.where(log.index < len(log) - 100))


def test_the_next_step_is_what_a_replay_does():
    step = next_step(served_log(4), target="sales", score="guess")
    replayed = replay(*amounts(600), LinearRegression(), window=100)
    assert step.action == "nothing"
    assert step.scores.guess.to_numpy() == pytest.approx(replayed.predictions[-100:])
    assert step.scores.index.tolist() == list(range(500, 600))


@pytest.mark.parametrize(("trained", "action"), [(None, "retrain"), ("2024-02-12", "nothing")])
def test_retraining_is_due_four_labelled_periods_after_the_last(trained, action):
    step = next_step(served_log(8), target="sales", score="guess", trained=trained)
    assert step.action == action and "weeks of new labels" in step.reason


def test_the_next_step_corrects_probabilities_and_refuses_classes():
    log = served_log(6)
    log = log.assign(sold=(log.sales > 0).where(log.sales.notna()), p=1 / (1 + np.exp(-log.guess)))
    scores = next_step(log[["day", "sold", "p"]], target="sold", score="p").scores.p
    assert scores.between(0, 1).all() and scores.mean() > log.p[-100:].mean() + 0.05
    with pytest.raises(InputError, match="probabilities or amounts"):
        next_step(log.assign(p=log.p > 0.5), target="sold", score="p")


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
        {"estimator": LinearRegression(), "labels": ["a"] * 4000},
        {"estimator": OneHotEncoder()},
    ],
)
def test_bad_input_is_refused(change):
    features, labels = stream()
    with pytest.raises(InputError):
        replay(features, **{"labels": labels, "estimator": GaussianNB()} | change)
