"""Permutation tests: the random splits, and the p-value."""

import numpy as np
from numpy.typing import ArrayLike


def permutation_p_value(observed: ArrayLike, shuffled: np.ndarray) -> np.ndarray:
    """The permutation p-value, (1 + exceedances) / (1 + draws).

    Equal splits can differ in their last digits, so values within rounding count as ties.
    Several tests may each have a row of `shuffled`.
    """
    least = observed - 1000 * np.finfo(shuffled.dtype).eps * (10 + np.abs(observed))
    if shuffled.ndim == 1:
        smaller = np.sort(shuffled).searchsorted(least)
    else:
        smaller = (shuffled < least[..., None]).sum(axis=-1)
    return (1 + shuffled.shape[-1] - smaller) / (1 + shuffled.shape[-1])


def random_splits(
    counts: tuple[int, int, int], draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The observed split of some units between two sides, and then `draws` permuted ones.

    `counts` gives the units only in the reference, only in the current data, and in both. Returns
    two 0/1 matrices with a row for each split: whether each unpaired unit is current, shape
    (1 + draws, counts[0] + counts[1]); and whether each paired unit swaps its two halves.
    """
    before, after, both = counts
    # Picking out the lowest of random numbers is quicker than shuffling.
    keys = rng.random((draws + 1, before + after))
    keys[0] = np.arange(before + after)
    cut = np.partition(keys, before, axis=1)[:, before, None] if after else np.inf
    swapped = rng.integers(2, size=(draws + 1, both)).astype(np.float32)
    swapped[0] = 0
    return (keys >= cut).astype(np.float32), swapped
