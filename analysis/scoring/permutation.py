"""The p-value of a permutation test."""

import numpy as np
from numpy.typing import ArrayLike


def permutation_p_value(observed: ArrayLike, shuffled: np.ndarray) -> np.ndarray:
    """The share of splits, the real one included, whose statistic is at least `observed`.

    Equal splits can differ in their last digits, so values within rounding count as ties.
    """
    rounding = 1000 * np.finfo(shuffled.dtype).eps * (10 + np.abs(observed))
    smaller = np.sort(shuffled).searchsorted(observed - rounding)
    return (1 + len(shuffled) - smaller) / (1 + len(shuffled))
