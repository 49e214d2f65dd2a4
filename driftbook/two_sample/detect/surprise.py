"""From feature sums to evidence, for the real split (first) and every shuffled one alike.

Each step treats all splits the same way, so the final rank of the real one is an exact p-value.
"""

import numpy as np

from driftbook.two_sample.detect.bundles import Bundling

SILENT = np.float32(-50)  # the evidence of a statistic that does not move


def z_scores(sums: np.ndarray, bundling: Bundling, splits: np.ndarray) -> np.ndarray:
    """Standardised differences between the sides: a row per feature and a column per split."""
    before, after, both = bundling.counts
    free = before + after
    totals = np.asarray(sums, float)
    noise = 1e-5 * np.abs(totals).max(axis=1)
    # Centre each bundle's sum, and scale it so that bundles of any size have one variance.
    means = totals.sum(axis=1, keepdims=True) / len(bundling.rows)
    totals = (totals - means * bundling.sizes) / np.sqrt(bundling.sizes)
    if free:
        totals[:, :free] -= totals[:, :free].mean(axis=1, keepdims=True)
    # A paired group counts only through the difference between its halves.
    totals[:, free + both :] -= totals[:, free : free + both]
    totals[:, free : free + both] = 0

    # The permutation variance: sampling without replacement, and a fair coin for each pair.
    share = after / max(free, 1)
    variances = np.repeat(
        [share * (1 - share) * free / max(free - 1, 1), 0, 0.25], [free, both, both]
    )
    spread = np.sqrt(totals**2 @ variances)
    # What differs between bundles by rounding alone does not differ.
    totals /= np.where(spread > noise, spread, np.inf)[:, None]
    scaled = totals.astype(np.float32)
    z = scaled @ splits.T
    if both:
        z -= scaled[:, free:].sum(axis=1, keepdims=True) / 2
    if before != after:
        # At unequal sizes a rare value has a long tail, which would drown out the other features.
        cubes = np.einsum("ij,ij,ij->i", *[scaled[:, :free]] * 3)
        skew = cubes[:, None] * np.float32(share * (1 - share) * (1 - 2 * share))
        z /= np.sqrt(1 + np.maximum(skew * z, 0) / 3)
    return z


def surprise(statistics: np.ndarray) -> np.ndarray:
    """Each statistic's -log p-value, from an exponential tail fitted along the last axis.

    Ranks would stop at 1 in the number of splits, too coarse to weigh many statistics together.
    """
    ordered = np.sort(statistics, axis=-1)
    count = ordered.shape[-1]
    low = ordered[..., int(0.8 * (count - 1)), None]
    high = ordered[..., int(0.98 * (count - 1)), None]
    scale = np.maximum(high - low, 0.2 * low + 1e-3) / np.float32(np.log(10))
    return np.where(statistics > 0, np.float32(np.log(5)) + (statistics - low) / scale, SILENT)


def log_weighted_sum(surprises: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Combine tests by the log of their weighted sum of 1 / p, as in the harmonic mean p.

    `surprises` is (tests, splits) and holds -log p. Returns shape (splits,).
    """
    terms = np.maximum(surprises + np.log(weights)[:, None], SILENT)
    largest = terms.max(axis=0)
    return largest + np.log(np.exp(terms - largest).sum(axis=0))
