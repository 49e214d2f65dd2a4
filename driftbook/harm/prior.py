"""Estimate new class shares by EM, and move scores to them.

Both assume label shift, which `label_shift.correct_prior` checks first. A prior is one share per
class or, with two classes, class 1's share.
"""

import numpy as np
from numpy.typing import ArrayLike

from driftbook.errors import InputError
from driftbook.harm.probabilities import as_probabilities, shaped_like

SINGULAR = 1e8  # a condition number past which a confusion matrix tells no classes apart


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
