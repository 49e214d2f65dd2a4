"""Repair a model's probabilities with a few new labels, leaving the model itself alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from scipy.optimize import minimize

from driftbook.errors import InputError, require_names
from driftbook.harm.probabilities import as_labelled, as_probabilities, shaped_like
from driftbook.printing import Printed


@dataclass(frozen=True, repr=False)
class Recalibration(Printed):
    """A map from old scores to new ones; call it on scores.

    Each class's log-probability is multiplied by `slope` and raised by its entry in `intercepts`.
    The first entry is 0, so with two classes the second is what the log-odds gain.
    """

    intercepts: np.ndarray
    slope: float
    padding: float  # added to every probability, so that a score of exactly 0 has a logarithm
    penalised: bool  # the labels left a parameter free, so the fit was drawn towards no change

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"intercept": self.intercepts, "slope": self.slope})

    def __call__(self, scores: ArrayLike) -> np.ndarray:
        logs = np.log(as_probabilities(scores, classes=len(self.intercepts)) + self.padding)
        return shaped_like(scores, np.exp(_log_softmax(self.slope * logs + self.intercepts)))


def recalibrate(
    scores: ArrayLike, labels: ArrayLike, *, method: str = "intercept"
) -> Recalibration:
    """Fit new intercepts (`"intercept"`), or intercepts and one slope (`"platt"`).

    The fit is by maximum likelihood. Where that has no finite answer (perfect separation, a class
    missing from the sample) each change gets a standard normal prior instead. The labelled rows
    should be a random sample of the rows to be scored.

    Call the result on scores to get the repaired ones: `recalibrate(scores, labels)(new_scores)`.

    Args:
        scores, labels: The model's scores for some new rows, and their outcomes.
        method: `"intercept"` or `"platt"`.
    """
    require_names([method], ["intercept", "platt"], "method")
    probabilities, truth = as_labelled(scores, labels)
    require_two_classes(truth)
    padding = padding_for(probabilities)
    logs = np.log(probabilities + padding)
    free_slope = method == "platt"
    change, information = _maximise(logs, truth, free_slope, penalty=1e-8)
    penalised = information < 1e-4
    if penalised:
        change, _ = _maximise(logs, truth, free_slope, penalty=1.0)
    return Recalibration(np.r_[0, change[1:]], float(1 + change[0]), padding, penalised)


def require_two_classes(labels: np.ndarray) -> None:
    if (labels == labels[0]).all():
        raise InputError(
            f"All {len(labels)} labels are of one class; label more rows, chosen at random."
        )


def padding_for(probabilities: np.ndarray) -> float:
    """A model that says "never" (a forest's vote, a rounded score) is taken to mean "rarely"."""
    return 1e-3 if probabilities.min() == 0 else 1e-15


def _log_softmax(logits: np.ndarray) -> np.ndarray:
    by_class = np.ascontiguousarray(logits.T)  # reducing along short rows is several times slower
    by_class = by_class - by_class.max(axis=0)
    return (by_class - np.log(np.exp(by_class).sum(axis=0))).T


def _maximise(
    logs: np.ndarray, truth: np.ndarray, free_slope: bool, penalty: float
) -> tuple[np.ndarray, float]:
    """Fit a penalised multinomial logistic regression on log-probabilities, by Newton steps.

    Returns the parameters and the Hessian's least eigenvalue. The first class's intercept stays 0,
    so its place holds the change in slope.
    """
    classes, chosen = logs.shape[1], (np.arange(len(logs)), truth)
    free = np.eye(classes)[:, 0 if free_slope else 1 :]

    def misfit(values: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The penalised negative log-likelihood, its gradient and its Hessian."""
        change = free @ values
        fitted = _log_softmax((1 + change[0]) * logs + np.r_[0, change[1:]])
        shares = np.exp(fitted)
        centred = logs - np.einsum("ij,ij->i", shares, logs)[:, None]
        expected, tilted = shares.sum(axis=0), shares * centred
        gradient = expected - np.bincount(truth, minlength=classes)
        hessian = np.diag(expected) - shares.T @ shares
        gradient[0] = -centred[chosen].sum()
        hessian[0] = hessian[:, 0] = tilted.sum(axis=0)
        hessian[0, 0] = (tilted * centred).sum()
        return (
            penalty * values @ values / 2 - fitted[chosen].sum(),
            gradient @ free + penalty * values,
            free.T @ hessian @ free + penalty * np.eye(len(values)),
        )

    start = np.zeros(free.shape[1])
    found = minimize(
        lambda values: misfit(values)[:2],
        start,
        jac=True,
        hess=lambda values: misfit(values)[2],
        method="trust-exact",
        tol=1e-7,
    )
    return free @ found.x, float(np.linalg.eigvalsh(found.hess)[0])
