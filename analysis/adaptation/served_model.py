"""A model in service: the labelled rows it may learn from, two ways to learn, and the bill.

A fit costs its rows times the size of what is fitted. A model's size is its columns times its
ensemble members; a correction's is the number of classes or columns that it adjusts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier

from analysis.adaptation.quantile_map import QuantileMap
from analysis.errors import InputError

MAX_UPDATES = 4  # kept at once, which bounds the time to predict

Fit = Callable[[Any, pd.DataFrame, np.ndarray], Any]


@dataclass(frozen=True)
class Member:
    model: Any
    features: pd.DataFrame  # that it was fitted on
    counts: np.ndarray  # its training rows in each class known at the time
    seen: int  # labelled rows that had arrived by then


def fit_copy(estimator: Any, features: pd.DataFrame, labels: np.ndarray) -> Any:
    one_class = (labels == labels[0]).all()
    return (DummyClassifier() if one_class else clone(estimator)).fit(features, labels)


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
    classifier, whether or not that has `partial_fit`. Policies see labels only through this object,
    which holds only those handed to `learn`.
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
        if not hasattr(estimator, "__sklearn_tags__") or not is_classifier(estimator):
            raise InputError("the policies look after a scikit-learn classifier")
        self.estimator, self.window, self.history, self._fit = estimator, window, history, fit
        self.row_cost = features.shape[1] * ensemble_size(estimator)
        self.features, self.labels = features.iloc[-history:], labels[-history:]
        self.classes = pd.Index(pd.unique(labels))  # in order of arrival; only ever grows
        self.seen, self.cost = len(labels), 0
        self.retrain()

    @property
    def unused(self) -> int:
        """Labelled rows that have arrived since the last fit."""
        return self.seen - max(member.seen for member in (self.base, *self.updates))

    def newest(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The last labelled window, with each label as a column of the forecasts."""
        rows = slice(-self.window, None)
        return self.features.iloc[rows], self.classes.get_indexer(self.labels[rows])

    def learn(self, features: pd.DataFrame, labels: np.ndarray) -> None:
        self.features = pd.concat([self.features, features]).iloc[-self.history :]
        self.labels = np.concatenate([self.labels, labels])[-self.history :]
        self.classes = self.classes.append(pd.Index(pd.unique(labels))).unique()
        self.seen += len(labels)

    def retrain(self, rows: int | None = None, *, keep_updates: bool = False) -> None:
        """Replace the base model with one fitted on the newest `rows`, or on all the history."""
        self.base = self._member(self.rows_for(rows or self.history))
        self.updates: list[Member] = self.updates if keep_updates else []

    def update(self, *, rehearsal: float = 0) -> None:
        """Fit on the newest window and, if its class mix is unusual, on a sample of older rows.

        The sample is `rehearsal` times the share of the window that would have to change class to
        match the history, up to a window's worth.
        """
        codes, older = self.classes.get_indexer(self.labels), max(0, len(self.labels) - self.window)
        mixes = [
            np.bincount(c, minlength=len(self.classes)) / len(c) for c in (codes, codes[older:])
        ]
        unusual = np.abs(mixes[0] - mixes[1]).sum() / 2
        count = min(older, int(self.window * min(1, rehearsal * unusual)))
        sample = np.random.default_rng(self.seen).choice(older, count, replace=False)
        rows = np.union1d(sample, self.rows_for(self.window))
        self.updates = [*self.updates, self._member(rows)][-MAX_UPDATES:]

    def rows_for(self, newest: int) -> np.ndarray:
        """The newest rows, and a few older ones of each class scarce among them.

        Without those, a model fitted during a lull in one class could never predict it again.
        """
        codes = self.classes.get_indexer(self.labels)
        chosen = np.arange(len(codes)) >= len(codes) - newest
        reminder = max(1, self.window // (4 * len(self.classes)))
        for code in range(len(self.classes)):
            chosen[np.flatnonzero(codes == code)[-reminder:]] = True
        return np.flatnonzero(chosen)

    def forecasts(self, features: pd.DataFrame) -> list[np.ndarray]:
        """Class probabilities from the base model, then from each update, oldest first."""
        return [self._forecast(member.model, features) for member in (self.base, *self.updates)]

    def priors(self) -> list[np.ndarray]:
        """The class shares each member was trained on, in the order of `forecasts`."""
        counts = [member.counts for member in (self.base, *self.updates)]
        return [np.pad(each / each.sum(), (0, len(self.classes) - len(each))) for each in counts]

    def mapped_forecast(self, features: pd.DataFrame) -> np.ndarray:
        """The newest member's forecast, with the features moved onto its training quantiles."""
        member = max([*self.updates, self.base], key=lambda member: member.seen)
        columns = features.select_dtypes("float").columns  # flags and text are left alone
        quantile_map = QuantileMap()
        if len(columns) and len(features) >= quantile_map.min_rows:
            self.cost += len(features) * len(columns)
            values = quantile_map.fit(member.features[columns]).transform(features[columns])
            moved = pd.DataFrame(values, features.index, columns)
            features = pd.concat([moved, features.drop(columns=columns)], axis=1)[features.columns]
        return self._forecast(member.model, features)

    def _forecast(self, model: Any, features: pd.DataFrame) -> np.ndarray:
        forecast = np.zeros((len(features), len(self.classes)))
        if hasattr(model, "predict_proba"):
            forecast[:, self.classes.get_indexer(model.classes_)] = model.predict_proba(features)
        else:
            forecast[range(len(features)), self.classes.get_indexer(model.predict(features))] = 1
        return forecast.clip(0, 1)

    def _member(self, rows: np.ndarray) -> Member:
        self.cost += len(rows) * self.row_cost
        features, labels = self.features.iloc[rows], self.labels[rows]
        counts = np.bincount(self.classes.get_indexer(labels))
        return Member(self._fit(self.estimator, features, labels), features, counts, self.seen)
