"""Standard two-sample tests that `detect` is measured against. Each gives a p-value."""

import warnings

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats

from analysis.detection.detect.bundles import Bundling
from analysis.scoring.permutation import permutation_p_value

BANDWIDTHS = [0.125, 0.25, 0.5, 1, 2]  # times the median distance


def scipy_loop(reference: pd.DataFrame, current: pd.DataFrame) -> float:
    """Kolmogorov-Smirnov or chi-squared on each column, with Bonferroni's correction."""
    found = []
    for name in reference:
        sides = reference[name].dropna(), current[name].dropna()
        if sides[0].dtype.kind in "iuf":
            with warnings.catch_warnings(action="ignore"):  # about giving up the exact p-value
                found.append(stats.ks_2samp(*sides).pvalue)
        else:
            counts = pd.concat([side.value_counts() for side in sides], axis=1).fillna(0)
            found.append(stats.chi2_contingency(counts).pvalue)
    return min(1.0, min(found) * len(found))


def multi_mmd(reference: np.ndarray, current: np.ndarray, rng: Generator) -> float:
    """MMD on standardised columns at five bandwidths; the largest z-score is permuted."""
    x = np.vstack([reference, current])
    spread = x.std(axis=0)
    x = ((x - x.mean(axis=0)) / np.where(spread > 0, spread, 1)).astype(np.float32)
    lengths = (x**2).sum(axis=1)
    squared = (lengths[:, None] + lengths - 2 * x @ x.T).clip(0)
    rows = Bundling(np.arange(len(x)), np.ones(len(x), int), (len(reference), len(current), 0))
    sides = rows.splits(199, rng) - np.float32(len(current) / len(x))
    median = np.median(squared[:200]) + 1e-9
    kernels = (np.exp(squared / np.float32(-2 * median * width**2)) for width in BANDWIDTHS)
    mmd = np.array([((sides @ kernel) * sides).sum(axis=1) for kernel in kernels], float)
    z = (mmd - mmd.mean(axis=1, keepdims=True)) / (mmd.std(axis=1, keepdims=True) + 1e-9)
    largest = z.max(axis=0).astype(np.float32)
    return float(permutation_p_value(largest[0], largest[1:]))
