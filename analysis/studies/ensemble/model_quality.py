"""Make a model worse on purpose, and see what that costs a test of its predictions."""

import numpy as np
import pandas as pd
from scipy.linalg import null_space
from sklearn.metrics import confusion_matrix

PRINTED = (0.5, 0.6, 0.7, 0.8, 0.9, 1.0)  # the column labels of the paper's Table 10
CONFIGURED = (0.0, 0.1, 0.25, 0.5, 0.75, 1.0)  # the qualities that its released code runs
QUALITIES = sorted({*PRINTED, *CONFIGURED})


def degrade(probabilities: np.ndarray, quality: float, rng: np.random.Generator) -> np.ndarray:
    """Keep each prediction with probability `quality`; else be certain of a random class."""
    rows, classes = probabilities.shape
    guesses = np.eye(classes)[rng.integers(classes, size=rows)]
    return np.where(rng.random((rows, 1)) < quality, probabilities, guesses)


def degraded_accuracy(datasets: pd.DataFrame, quality: float) -> pd.Series:
    """The expected accuracy after `degrade`, from each data set's `accuracy` and `classes`."""
    return quality * datasets.accuracy + (1 - quality) / datasets.classes


def confusion(truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The matrix whose column j holds the shares of predictions among rows of true class j."""
    return confusion_matrix(truth, predicted, normalize="true").T


def degraded_confusion(matrix: np.ndarray, quality: float) -> np.ndarray:
    """The expected confusion matrix after `degrade`."""
    return quality * matrix + (1 - quality) / len(matrix)


def smallest_eigenvalue(matrix: np.ndarray) -> float:
    """The smallest modulus. Beyond two classes an eigenvalue may be complex."""
    return float(np.abs(np.linalg.eigvals(matrix)).min())


def least_visible_shift(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The unit change of class shares that moves the predicted shares least, and how far it does.

    A change of shares sums to zero. Among such changes the answer is a singular vector, which is
    the eigenvector of the smallest eigenvalue only for two classes or a symmetric matrix.
    """
    basis = null_space(np.ones((1, len(matrix))))
    _, lengths, directions = np.linalg.svd(matrix @ basis)
    return basis @ directions[-1], float(lengths[-1])
