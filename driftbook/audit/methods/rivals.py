"""Standard two-sample tests that `detect` is measured against. Each gives a p-value."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from scipy.special import logsumexp
lazy from sklearn.ensemble import HistGradientBoostingClassifier

from driftbook.two_sample.permutation import permutation_p_value

BANDWIDTHS, SHUFFLES = 10, 299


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


def mmd_fuse(reference: np.ndarray, current: np.ndarray, rng: Generator) -> float:
    """A soft maximum of twenty normalised MMDs (Biggs, Schrab and Gretton, 2023)."""

    def widths(distances: np.ndarray) -> np.ndarray:
        low, high = np.quantile(
            np.where(distances > 0, distances, np.median(distances)), [0.05, 0.95]
        )
        return np.linspace(low / 2, 2 * high, BANDWIDTHS)

    signs, rows = _signs(len(reference), SHUFFLES, rng), len(reference)
    scaled = [
        _mmds(kernel, signs) * np.sqrt(rows * (rows - 1)) / (np.linalg.norm(kernel) + 1e-30)
        for kernel in _kernels(reference, current, widths)
    ]
    fused = logsumexp(scaled, axis=0)
    return float(permutation_p_value(fused[0], fused[1:]))


def mmd_agg(reference: np.ndarray, current: np.ndarray, rng: Generator) -> float:
    """The least of twenty MMDs' p-values, at a level found by shuffling (Schrab and others, 2023).

    One set of shuffles serves both steps here, where the paper draws two.
    """

    def widths(distances: np.ndarray) -> np.ndarray:
        least = distances.min() if distances.min() > 0.1 else max(np.quantile(distances, 0.05), 0.1)
        return np.geomspace(least / 2, 2 * max(distances.max(), 0.3), BANDWIDTHS)

    signs = _signs(len(reference), 2 * SHUFFLES + 1, rng)
    mmds = [_mmds(kernel, signs) for kernel in _kernels(reference, current, widths)]
    highest = stats.rankdata(mmds, "min", axis=1).max(axis=0).astype(float)
    return float(permutation_p_value(highest[0], highest[1:]))


def boosted_classifier(reference: np.ndarray, current: np.ndarray, rng: Generator) -> float:
    """Trees learn the sides on half the rows; the other half's scores are compared by rank."""
    half = len(reference) // 2
    trees = HistGradientBoostingClassifier(
        max_iter=50, max_leaf_nodes=8, min_samples_leaf=min(max(half // 8, 2), 20)
    )
    trees.fit(np.vstack([reference[:half], current[:half]]), np.repeat([0, 1], half))
    old, new = (trees.decision_function(side[half:]) for side in (reference, current))
    return float(np.nan_to_num(stats.mannwhitneyu(new, old, alternative="greater").pvalue, nan=1))


def _signs(rows: int, shuffles: int, rng: Generator) -> np.ndarray:
    """For sides of equal size: the real split, and then shuffled ones."""
    real = np.repeat([-1, 1], rows).astype(np.float32)
    return np.vstack([real, rng.permuted(np.tile(real, (shuffles, 1)), axis=1)])


def _mmds(kernel: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The unbiased squared MMD of each split of n rows a side, times n (n - 1)."""
    rows = len(kernel) // 2
    contrast, total = (
        np.einsum("ij,ij->i", signs @ kernel, signs).astype(float),
        kernel.sum(dtype=float),
    )
    return (total + contrast) / 2 - (total - contrast) / 2 * (rows - 1) / rows


def _kernels(
    reference: np.ndarray, current: np.ndarray, widths: Callable[[np.ndarray], np.ndarray]
) -> Iterator[np.ndarray]:
    """Laplace and Gaussian kernels of the pooled rows, with a zero diagonal."""
    pooled = np.vstack([reference, current])
    for metric, power in ("cityblock", 1), ("euclidean", 2):
        distances = pdist(pooled, metric).astype(np.float32)
        raised = squareform(distances**power / power)
        np.fill_diagonal(raised, np.inf)
        for width in widths(distances[:: len(distances) // 50_000 + 1]):
            # Without the floor, tiny numbers slow the products down tenfold.
            yield np.exp(np.maximum(raised / np.float32(-(width**power) - 1e-30), -40))
