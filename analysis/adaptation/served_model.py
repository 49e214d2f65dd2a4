"""A model in service: the labelled rows it may learn from, two ways to learn, and the bill.

A fit costs its rows times the size of what is fitted. A model's size is its columns times its
ensemble members; a correction's is the number of classes or columns that it adjusts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier

from analysis.adaptation.quantile_map import QuantileMap
from driftbook.errors import InputError

MAX_UPDATES = 4  # kept at once, which bounds the time to predict

Fit = Callable[[Any, pd.DataFrame, np.ndarray], Any]


@dataclass(frozen=True)
class Member:
    model: Any
    features: pd.DataFrame  # that it was fitted on
    seen: int  # labelled rows that had arrived by then


def fit_copy(estimator: Any, features: pd.DataFrame, labels: np.ndarray) -> Any:
    one_class = is_classifier(estimator) and (labels == labels[0]).all()
    return (DummyClassifier() if one_class else clone(estimator)).fit(features, labels)


def predicts_amounts(estimator: Any) -> bool:
    """Whether a scikit-learn estimator is a regressor. Only that or a classifier will do."""
    if hasattr(estimator, "__sklearn_tags__") and (
        is_classifier(estimator) or is_regressor(estimator)
    ):
        return is_regressor(estimator)
    raise InputError("the policies look after a scikit-learn classifier or regressor")


def accuracy(predicted: np.ndarray, labels: np.ndarray, among: np.ndarray | None) -> float:
    """Accuracy or, for regression, the D² score of the absolute error.

    D² is 1 less the mean absolute error over that of always predicting the median of `among`, which
    is None for classes.
    """
    if among is None:
        return float(np.mean(predicted == labels))
    return float(
        1 - np.abs(predicted - labels).mean() / (np.abs(among - np.median(among)).mean() or 1)
    )


def ensemble_size(estimator: Any) -> int:
    """The trees of a forest, the rounds of a booster, the voters of a committee, or 1."""
    if hasattr(estimator, "steps"):
        return ensemble_size(estimator.steps[-1][1])
    if isinstance(getattr(estimator, "estimators", None), list):
        return sum(ensemble_size(member) for _, member in estimator.estimators)
    if hasattr(estimator, "max_leaf_nodes") and hasattr(estimator, "max_iter"):
        return estimator.max_iter
    return (getattr(estimator, "n_estimators", None) or 1) * (
        ensemble_size(estimator.estimator) if hasattr(estimator, "estimator") else 1
    )


def blend(forecasts: list[np.ndarray], rate: float) -> np.ndarray:
    """Move from the first forecast towards each later one by `rate`, as a learning rate would."""
    blended = forecasts[0]
    for forecast in forecasts[1:]:
        blended = (1 - rate) * blended + rate * forecast
    return blended


class ServedModel:
    """A base model, and the incremental updates made since.

    An update is a copy of the estimator fitted on one window and blended in, so it works for any
    model, whether or not that has `partial_fit`. Policies see labels only through this object,
    which holds only those handed to `learn`. A forecast has a column for each class, or one for
    an amount.
    """

    def __init__(
        self,
        estimator: Any,
        features: pd.DataFrame,
        labels: np.ndarray,
        *,
        window: int,
        history: int,
        fit: Fit = fit_copy,
    ) -> None:
        self.amounts = predicts_amounts(estimator)
        self.estimator, self.window, self.history, self._fit = estimator, window, history, fit
        self.row_cost = features.shape[1] * ensemble_size(estimator)
        self.features, self.labels = features.iloc[-history:], labels[-history:]
        # In order of arrival; it only ever grows.
        self.classes = pd.Index([] if self.amounts else pd.unique(labels))
        self.seen, self.cost = len(labels), 0
        self.retrain()

    @property
    def unused(self) -> int:
        """Labelled rows that have arrived since the last fit."""
        return self.seen - max(member.seen for member in (self.base, *self.updates))

    def learn(self, features: pd.DataFrame, labels: np.ndarray) -> None:
        """Add newly labelled rows to the history."""
        self.features = pd.concat([self.features, features]).iloc[-self.history :]
        self.labels = np.concatenate([self.labels, labels])[-self.history :]
        if not self.amounts:
            self.classes = self.classes.append(pd.Index(pd.unique(labels))).unique()
        self.seen += len(labels)

    def retrain(self, rows: int | None = None) -> None:
        """Replace the base model with one fitted on the newest `rows`, or on all the history."""
        self.base = self._member(self.rows_for(rows or self.history))
        self.updates: list[Member] = []

    def update(self) -> None:
        """Fit on the newest window."""
        self.updates = [*self.updates, self._member(self.rows_for(self.window))][-MAX_UPDATES:]

    def one_hot(self, labels: np.ndarray) -> np.ndarray:
        """The labels in the shape of a forecast: a 0/1 column for each class, or the amounts."""
        if self.amounts:
            return labels[:, None].astype(float)
        return np.eye(len(self.classes))[self.classes.get_indexer(labels)]

    def predicted(self, forecast: np.ndarray) -> np.ndarray:
        return forecast[:, 0] if self.amounts else self.classes.to_numpy()[forecast.argmax(axis=1)]

    def newest_accuracy(self) -> float:
        """Of the base model, on the last labelled window."""
        forecast = self._forecast(self.base.model, self.features.iloc[-self.window :])
        among = self.labels if self.amounts else None
        return accuracy(self.predicted(forecast), self.labels[-self.window :], among)

    def rows_for(self, newest: int) -> np.ndarray:
        """The newest rows, and a few older ones of each class scarce among them.

        Without those, a model fitted during a lull in one class could never predict it again.
        """
        codes = self.classes.get_indexer(self.labels)
        chosen = np.arange(len(codes)) >= len(codes) - newest
        for code in range(len(self.classes)):
            reminder = max(1, self.window // (4 * len(self.classes)))
            chosen[np.flatnonzero(codes == code)[-reminder:]] = True
        return np.flatnonzero(chosen)

    def forecasts(self, features: pd.DataFrame) -> list[np.ndarray]:
        """From the base model, then from each update, oldest first."""
        return [self._forecast(member.model, features) for member in (self.base, *self.updates)]

    def mapped_forecast(self, features: pd.DataFrame) -> np.ndarray:
        """The newest member's forecast, with the features moved onto its training quantiles."""
        member = max([*self.updates, self.base], key=lambda member: member.seen)
        columns = features.select_dtypes("float").columns  # text, flags and integers are left alone
        quantile_map = QuantileMap()
        if len(columns) and len(features) >= quantile_map.min_rows:
            self.cost += len(features) * len(columns)
            values = quantile_map.fit(member.features[columns]).transform(features[columns])
            moved = pd.DataFrame(values, features.index, columns)
            features = pd.concat([moved, features.drop(columns=columns)], axis=1)[features.columns]
        return self._forecast(member.model, features)

    def _forecast(self, model: Any, features: pd.DataFrame) -> np.ndarray:
        """One model's probabilities, with a column for every class seen so far; or its amounts."""
        if self.amounts:
            return np.reshape(model.predict(features), (-1, 1)).astype(float)
        forecast = np.zeros((len(features), len(self.classes)))
        if hasattr(model, "predict_proba"):
            forecast[:, self.classes.get_indexer(model.classes_)] = model.predict_proba(features)
        else:
            forecast[range(len(features)), self.classes.get_indexer(model.predict(features))] = 1
        return forecast.clip(0, 1)

    def _member(self, rows: np.ndarray) -> Member:
        self.cost += len(rows) * self.row_cost
        features, labels = self.features.iloc[rows], self.labels[rows]
        return Member(self._fit(self.estimator, features, labels), features, self.seen)
