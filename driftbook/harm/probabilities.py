"""A classifier's scores and labels, checked and brought to one shape.

Scores are one probability per row (of class 1) or one column per class. Labels are the column
numbers 0, 1, ...; any other labels must all be present, and are matched to the columns in sorted
order, as scikit-learn does.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftbook.errors import InputError


def as_probabilities(scores: ArrayLike, *, classes: int | None = None) -> np.ndarray:
    """Scores as a matrix with a column for every class."""
    try:
        values = np.asarray(scores, dtype=float)
    except TypeError, ValueError:
        raise InputError("Scores must be numbers, with none missing.") from None
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim not in (1, 2) or values.size == 0:
        raise InputError("Scores must hold one probability, or one row of them, for each case.")
    if np.isnan(values).any():
        raise InputError(f"{np.isnan(values).sum()} of the scores are missing.")
    if values.min() < 0 or values.max() > 1:
        raise InputError("Scores must be probabilities between 0 and 1.")
    if values.ndim == 1:
        values = np.column_stack([1 - values, values])
    else:
        totals = values.sum(axis=1, keepdims=True)
        # Scores saved to two decimals miss 1 by up to half a unit in each column.
        if np.abs(totals - 1).max() > min(0.0051 * values.shape[1], 0.2):
            raise InputError("Each row of class probabilities must add up to 1.")
        values = values / totals
    if classes is not None and values.shape[1] != classes:
        raise InputError(f"Expected scores for {classes} classes, not {values.shape[1]}.")
    return values


def as_labelled(scores: ArrayLike, labels: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The matrix of probabilities, and each row's true column in it."""
    probabilities, values = as_probabilities(scores), np.asarray(labels)
    rows, classes = probabilities.shape
    if values.shape != (rows,):
        raise InputError(f"{rows} scores need {rows} labels in one column, not {values.shape}.")
    if pd.isna(values).any():
        raise InputError(f"{pd.isna(values).sum()} of the labels are missing.")
    codes, names = pd.factorize(values, sort=True)
    if set(names.tolist()) <= set(range(classes)):
        return probabilities, values.astype(int)
    if len(names) != classes:
        raise InputError(
            f"The scores have {classes} classes but the labels have {len(names)};"
            f" number the labels 0 to {classes - 1} to say which column is whose."
        )
    return probabilities, codes


def shaped_like(scores: ArrayLike, probabilities: np.ndarray) -> np.ndarray:
    """Hand back one probability per row to a caller who gave one per row."""
    shape = np.shape(scores)
    return probabilities if shape == probabilities.shape else probabilities[:, 1].reshape(shape)
