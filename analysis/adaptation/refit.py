"""Learn from the new term's labels how much each feature now matters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, softmax
lazy from scipy.optimize import minimize
lazy from sklearn.linear_model import LogisticRegression

from driftbook.errors import InputError, require_names
from driftbook.harm.probabilities import as_labelled, as_probabilities
from driftbook.harm.recalibration import padding_for, recalibrate, require_two_classes
from driftbook.printing import Printed


@dataclass(frozen=True, repr=False)
class Refit(Printed):
    """A logistic model; call it on features and, if it was fitted with them, the old scores.

    It returns class 1's probability with two classes, and otherwise a column for each class.
    """

    weights: np.ndarray  # a row for each feature, then for each of the old model's log-odds
    intercepts: np.ndarray
    padding: float | None  # see `Recalibration`; None if the old scores are not used
    names: tuple[Any, ...]  # of the features, if they came in a table

    def to_frame(self) -> pd.DataFrame:
        """The weights: a row for each input, and a column for each class that has its own."""
        return pd.DataFrame(self.weights).rename(dict(enumerate(self.names)))

    def __call__(self, features: Any, scores: ArrayLike | None = None) -> np.ndarray:
        if self.names and _names(features):
            require_names(self.names, _names(features), "feature")
            features = features[list(self.names)]
        design = _design(features, scores, self.padding)
        if design.shape[1] != len(self.weights):
            raise InputError("The features and scores must have the columns used in the fit.")
        logits = design @ self.weights + self.intercepts
        return expit(logits[:, 0]) if logits.shape[1] == 1 else softmax(logits, axis=1)


def refit(features: ArrayLike, labels: ArrayLike, *, scores: ArrayLike | None = None) -> Refit:
    """A logistic model of the new `labels` alone or, given the old `scores`, a stacked one.

    Standardised weights get a ridge penalty (C = 1), so perfect separation has a finite answer.

    `features` must be numbers with no gaps. Call the result on new features, and on their old
    scores if it was fitted with scores, to get probabilities.
    """
    padding = None if scores is None else padding_for(as_probabilities(scores))
    design = _design(features, scores, padding)
    if scores is None:
        classes = max(2, len(set(np.ravel(labels).tolist())))
        if classes > max(10, len(design) / 2):
            raise InputError(f"Labels must be classes, but these have {classes} different values.")
        scores = np.full((len(design), classes), 1 / classes)
    probabilities, truth = as_labelled(scores, labels)
    require_two_classes(truth)
    if len(np.unique(truth)) < probabilities.shape[1]:
        raise InputError("A refit needs labels of every class; recalibrate, or label more rows.")
    centre, spread = design.mean(axis=0), _spread(design)
    solver = "newton-cholesky" if design.shape[1] * probabilities.shape[1] < 200 else "lbfgs"
    model = LogisticRegression(solver=solver, max_iter=2000).fit((design - centre) / spread, truth)
    weights = model.coef_.T / spread[:, None]
    return Refit(weights, model.intercept_ - centre @ weights, padding, _names(features))


def anchored_refit(features: ArrayLike, labels: ArrayLike, *, scores: ArrayLike) -> Refit:
    """Add to the recalibrated old model only as much correction as the labels support.

    A plain refit shrinks towards a model that knows nothing. This one shrinks towards the old
    model, and chooses how hard by the marginal likelihood (empirical Bayes). Two classes only.

    Call the result on new features and their old scores to get the probability of class 1.

    Args:
        features, labels: Some new rows, as numbers with no gaps, and their outcomes.
        scores: The old model's scores for those rows.
    """
    probabilities, truth = as_labelled(scores, labels)
    if probabilities.shape[1] != 2:
        raise InputError("An anchored refit needs two classes; use refit(..., scores=...).")
    start = recalibrate(probabilities, truth)
    design = _design(features, probabilities, start.padding)
    centre, spread = design.mean(axis=0), _spread(design)
    standard = (design - centre) / spread
    offset = design[:, -1] + start.intercepts[1]
    intercept, correction = 0.0, np.zeros(design.shape[1])
    if variance := _supported_variance(standard, truth, expit(offset)):
        intercept, correction = _ridge_logistic(standard, truth, offset, 1 / variance)
    weights = correction / spread
    intercept += start.intercepts[1] - centre @ weights
    weights[-1] += 1
    return Refit(weights[:, None], np.array([intercept]), start.padding, _names(features))


def _supported_variance(design: np.ndarray, truth: np.ndarray, risk: np.ndarray) -> float:
    """The prior variance of the corrections that best explains the residuals (Laplace's method)."""
    weight = risk * (1 - risk) + 1e-12
    design = design - np.average(design, axis=0, weights=weight)  # the intercept is free
    curvature, directions = np.linalg.eigh(design.T * weight @ design)
    pull = (truth - risk) @ design @ directions
    variances = np.r_[0, np.geomspace(1e-4, 10, 51)][:, None]
    inflation = 1 + curvature.clip(0) * variances
    evidence = (pull**2 * variances / inflation - np.log(inflation)).sum(axis=1)
    return float(variances[evidence.argmax(), 0])


def _ridge_logistic(
    design: np.ndarray, truth: np.ndarray, offset: np.ndarray, penalty: float
) -> tuple[float, np.ndarray]:
    """Coefficients of an L2-penalised logistic regression with a fixed `offset`.

    scikit-learn's takes no offset.
    """

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights = values[1:]
        logits = offset + values[0] + design @ weights
        residuals = expit(logits) - truth
        misfit = np.logaddexp(0, logits).sum() - logits @ truth
        gradient = np.append(residuals.sum(), residuals @ design + penalty * weights)
        return misfit + penalty * weights @ weights / 2, gradient

    values = minimize(loss, np.zeros(design.shape[1] + 1), jac=True, method="L-BFGS-B").x
    return values[0], values[1:]


def _design(features: ArrayLike, scores: ArrayLike | None, padding: float | None) -> np.ndarray:
    """The design matrix: the features and, if given, the old model's log-odds."""
    try:
        design = np.asarray(features, dtype=float)
    except TypeError, ValueError:
        raise InputError("Features must be numbers; encode tables with as_matrices.") from None
    if design.ndim != 2 or design.size == 0 or not np.isfinite(design).all():
        raise InputError("Features must be a matrix with no gaps; fill them with as_matrices.")
    if padding is None:
        return design
    if scores is None:
        raise InputError("This model was fitted with the old model's scores, and needs them.")
    logs = np.log(as_probabilities(scores) + padding)
    if len(logs) != len(design):
        raise InputError("The features and the scores must have the same rows.")
    return np.hstack([design, logs[:, 1:] - logs[:, :1]])


def _names(features: Any) -> tuple[Any, ...]:
    return tuple(getattr(features, "columns", ()))


def _spread(design: np.ndarray) -> np.ndarray:
    return np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), 1)
