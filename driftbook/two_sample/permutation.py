"""The p-value of a permutation test."""

import numpy as np
from numpy.typing import ArrayLike


def permutation_p_value(observed: ArrayLike, shuffled: np.ndarray) -> np.ndarray:
    """The share of splits, the real one included, whose statistic is at least `observed`.

    Equal splits can differ in their last digits, so values within rounding count as ties.
    Several tests may each have a row of `shuffled`.
    """
    least = observed - 1000 * np.finfo(shuffled.dtype).eps * (10 + np.abs(observed))
    if shuffled.ndim == 1:
        smaller = np.sort(shuffled).searchsorted(least)
    else:
        smaller = (shuffled < least[..., None]).sum(axis=-1)
    return (1 + shuffled.shape[-1] - smaller) / (1 + shuffled.shape[-1])
