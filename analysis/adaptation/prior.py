"""Estimate new class shares without labels, and move scores to them.

Everything here assumes label shift, and fails silently without it. `label_shift.correct_prior`
checks the assumption first. A prior is one share per class or, with two classes, class 1's share.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.adaptation.scores import as_labelled, as_probabilities, shaped_like
from analysis.errors import InputError
from analysis.printing import Printed

SINGULAR = 1e8  # a condition number past which a confusion matrix tells no classes apart


@dataclass(frozen=True, repr=False)
class BlackBoxEstimate(Printed):
    prior: np.ndarray  # `solution` with negative shares set to 0
    solution: np.ndarray
    condition: float  # of the confusion matrix: how far it can magnify a relative error

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"prior": self.prior, "solution": self.solution})


def adjust_prior(scores: ArrayLike, old_prior: ArrayLike, new_prior: ArrayLike) -> np.ndarray:
    """Bayes' rule: weight each class by its new share over its old one, and renormalise.

    `old_prior` is the mix of classes that the `scores` assume, and `new_prior` the mix to move
    them to. The new scores have the same shape.
    """
    probabilities = as_probabilities(scores)
    classes = probabilities.shape[1]
    new = _as_prior(new_prior, classes, positive=False)
    weighted = probabilities * new / _as_prior(old_prior, classes, positive=True)
    # A row that was certain of a class now ruled out has only the new prior to go on.
    weighted[~weighted.any(axis=1)] = new
    return shaped_like(scores, weighted / weighted.sum(axis=1, keepdims=True))


def em_prior(scores: ArrayLike, old_prior: ArrayLike, *, steps: int = 10_000) -> np.ndarray:
    """The shares at which the adjusted scores average to the shares themselves (Saerens et al.).

    `scores` are those of the new rows, and must be calibrated for `old_prior`. Returns a share for
    each class, after convergence or `steps` rounds.
    """
    probabilities = as_probabilities(scores)
    prior = _as_prior(old_prior, probabilities.shape[1], positive=True)
    ratios = np.ascontiguousarray((probabilities / prior).T)
    for _ in range(steps):
        previous, prior = prior, prior * (ratios @ (1 / (prior @ ratios))) / len(probabilities)
        if np.abs(prior - previous).max() < 1e-8:
            break
    return prior


def bbse_prior(
    old_scores: ArrayLike, old_labels: ArrayLike, new_scores: ArrayLike, *, soft: bool = False
) -> BlackBoxEstimate:
    """Black-box shift estimation (Lipton et al.): which mix of classes gives these predictions?

    The old rows must be held out from training. Hard BBSE counts each row's most probable class;
    soft BBSE averages the probabilities. Neither needs calibrated scores.

    The result has the new `prior`, the raw `solution`, whose shares may be negative, and the
    `condition` number of the confusion matrix: the larger it is, the noisier the estimate.

    Args:
        old_scores, old_labels: Scores and labels of rows that the model was not trained on.
        new_scores: Its scores for the rows without labels.
        soft: Average the probabilities, and do not count the likeliest class.
    """
    old, truth = as_labelled(old_scores, old_labels)
    new = as_probabilities(new_scores, classes=old.shape[1])
    if not soft:
        old, new = (np.eye(old.shape[1])[each.argmax(axis=1)] for each in (old, new))
    confusion = class_means(old, truth, old.shape[1]).T
    condition = float(np.linalg.cond(confusion))
    if condition > SINGULAR:
        cause = "the scores do not tell the classes apart"
        if not confusion.any(axis=1).all():
            cause = "some class is never predicted" + ("" if soft else "; try soft=True")
        raise InputError(f"The confusion matrix cannot be inverted: {cause}.")
    solution = np.linalg.solve(confusion, new.mean(axis=0))
    return BlackBoxEstimate(solution.clip(0) / solution.clip(0).sum(), solution, condition)


def class_means(values: np.ndarray, truth: np.ndarray, classes: int) -> np.ndarray:
    """The mean of each column within each class, a class to a row."""
    counts = np.bincount(truth, minlength=classes)
    if counts.min() == 0:
        raise InputError(f"The old labels have no row of class {counts.argmin()}.")
    return np.eye(classes)[truth].T @ values / counts[:, None]


def _as_prior(prior: ArrayLike, classes: int, *, positive: bool) -> np.ndarray:
    shares = np.asarray(prior, dtype=float)
    if shares.ndim == 0:
        shares = np.array([1 - shares, shares])
    if shares.shape != (classes,) or not (shares.min() >= 0 and abs(shares.sum() - 1) < 0.01):
        raise InputError(f"A prior must be {classes} shares that add up to 1.")
    if positive and shares.min() == 0:
        raise InputError("The old prior must give every class a share above 0.")
    return shares / shares.sum()
