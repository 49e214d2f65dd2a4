"""The dataset-adaptive significance level: a low quantile of the p-values under no shift."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.detection.detectors import ALPHA, DETECTORS, p_values
from analysis.detection.panel import View
from driftbook.errors import InputError


def calibrate(
    source: View,
    size: int,
    *,
    detectors: Sequence[str] = DETECTORS,
    runs: int = 100,
    alpha: float = ALPHA,
    guaranteed: bool = False,
    rng: int | np.random.Generator = 0,
) -> pd.Series:
    """Each detector's level for samples of `size` rows, to keep and pass to any later `check`.

    `source` is split at random `runs` times, and a level is the `alpha` quantile of the p-values.
    `guaranteed` takes a slightly lower one, whose false-alarm rate is at most `alpha`.

    Args:
        detectors: The names of those to calibrate; all by default.
        rng: A seed or generator.
    """
    if not 0 < alpha < 1 or runs * alpha < 1:
        raise InputError(f"A level of {alpha} must lie between 0 and 1, with 1/level runs or more.")
    null = null_p_values(source, size, detectors=detectors, runs=runs, rng=rng)
    return null.apply(level_from, alpha=alpha, guaranteed=guaranteed).rename("level")


def level_from(null: ArrayLike, *, alpha: float = ALPHA, guaranteed: bool = False) -> float:
    """The paper's level, the `alpha` quantile of the null p-values, or a `guaranteed` one.

    A new null p-value is below the k-th smallest of r others with chance at most k / (r + 1).
    The interpolated 5% quantile of 100 is nearly the sixth smallest, so it allows 5.9%.
    """
    ordered = np.sort(np.asarray(null))
    k = int(alpha * (len(ordered) + 1))
    return float(ordered[k - 1] if guaranteed else np.quantile(ordered, alpha))


def null_p_values(
    source: View,
    size: int,
    *,
    detectors: Sequence[str] = DETECTORS,
    runs: int = 100,
    rng: int | np.random.Generator = 0,
) -> pd.DataFrame:
    """P-values from random splits of the source: a row for each run, a column for each detector.

    A source too short for two samples of `size` rows is split in half.
    """
    rng, size = np.random.default_rng(rng), min(size, len(source) // 2)
    splits = (rng.permutation(len(source)) for _ in range(runs))
    return pd.DataFrame(
        p_values(source[rows[:size]], source[rows[size : 2 * size]], detectors=detectors, rng=rng)
        for rows in splits
    )
