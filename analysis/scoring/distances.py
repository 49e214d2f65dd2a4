"""Distances between two samples of one numeric column. Missing values are left out."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.stats import anderson_ksamp, energy_distance

from driftbook.errors import InputError
from driftbook.two_sample import presorted
from driftbook.two_sample.divergences import js_of_shares, shares, smoothed_shares

REACH = 500  # exp(REACH) fits in a float


def sorted_samples(reference: ArrayLike, current: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Both samples as sorted floats without missing values."""
    sides = []
    for name, sample in (("reference", reference), ("current", current)):
        try:
            values = np.asarray(sample, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(f"The {name} sample is not numeric: {error}") from None
        if values.ndim != 1:
            raise InputError(f"The {name} sample must be one column, not shape {values.shape}.")
        sides.append(presorted.sorted_without_nan(values))
        if not len(sides[-1]):
            raise InputError(f"The {name} sample has no values.")
    return sides[0], sides[1]


def ks(reference: ArrayLike, current: ArrayLike) -> float:
    """Kolmogorov-Smirnov statistic: the largest gap between `reference` and `current`."""
    return presorted.ks_statistic(*sorted_samples(reference, current))


def wasserstein(reference: ArrayLike, current: ArrayLike, *, scaled: bool = False) -> float:
    """The mean move that turns `reference` into `current`, in their unit or `scaled` by range.

    An infinity counts as the most extreme finite value.
    """
    raw, share = presorted.raw_and_scaled_wasserstein(*sorted_samples(reference, current))
    return share if scaled else raw


def jensen_shannon(reference: ArrayLike, current: ArrayLike) -> float:
    """Jensen-Shannon divergence of `reference` and `current`: bits, on Freedman-Diaconis bins."""
    return float(js_of_shares(*bin_shares(reference, current)))


def kl(reference: ArrayLike, current: ArrayLike) -> float:
    """Kullback-Leibler divergence KL(`reference` || `current`) in nats, on the same bins."""
    p, q = bin_shares(reference, current)
    return float(np.sum(p * np.log(p / q)))


def psi(reference: ArrayLike, current: ArrayLike, *, bins: int = 10) -> float:
    """Population stability index of `current`, on `bins` quantiles of `reference`.

    An empty bin counts half a row.
    """
    a, b = sorted_samples(reference, current)
    cuts = a[np.arange(1, bins) * len(a) // bins]
    tied = cuts[a.searchsorted(cuts, "right") - a.searchsorted(cuts) > max(1, len(a) / bins)]
    counts = presorted.count_cells(a, b, np.union1d(cuts, np.nextafter(tied, np.inf)))
    p, q = shares(np.maximum(counts[:, counts.any(axis=0)], 0.5))
    return float(np.sum((p - q) * np.log(p / q)))


def anderson_darling(reference: ArrayLike, current: ArrayLike) -> float:
    """The Anderson-Darling statistic of `reference` and `current`; it grows with their size."""
    a, b = sorted_samples(reference, current)
    if len(a) + len(b) < 4 or min(a[0], b[0]) == max(a[-1], b[-1]):
        return 0.0
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # about its p-value, which is not used
        return float(anderson_ksamp([a, b]).statistic)


def energy(reference: ArrayLike, current: ArrayLike) -> float:
    """Energy distance between `reference` and `current`, in the root of their unit."""
    a, b = sorted_samples(reference, current)
    low, high = presorted.finite_range(a, b)
    return float(energy_distance(a.clip(low, high), b.clip(low, high)))


def mmd(reference: ArrayLike, current: ArrayLike, *, bandwidth: float | None = None) -> float:
    """Maximum mean discrepancy between `reference` and `current`.

    The kernel is `exp(-|x - y| / bandwidth)`. The default `bandwidth` is the pooled
    interquartile range.
    """
    a, b = sorted_samples(reference, current)
    low, high = presorted.finite_range(a, b)
    a, b = a.clip(low, high), b.clip(low, high)
    if bandwidth is None:
        spread = float(np.ptp(presorted.pooled_quartiles(a, b)))
        bandwidth = spread or (high - low) or 1.0
    if not bandwidth > 0:
        raise InputError(f"The bandwidth must be positive, not {bandwidth}.")
    values = np.union1d(a, b)
    p, q = shares(presorted.count_cells(a, b, values[1:]))
    return float(np.sqrt(squared_mmd(values / bandwidth, p - q)))


def bin_shares(reference: ArrayLike, current: ArrayLike) -> np.ndarray:
    a, b = sorted_samples(reference, current)
    return smoothed_shares(presorted.count_cells(a, b, presorted.bin_edges(a, b)))


def squared_mmd(places: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The sum of w_i w_j exp(-|x_i - x_j|) over all pairs, for each row of `weights`.

    `places` are sorted and in bandwidths. The kernel factorises along them, so the sum over
    earlier values is a running one and no matrix is needed.
    """
    # The kernel is 0 to double precision beyond 50 bandwidths; closing wider gaps keeps digits.
    places = np.append(0, np.minimum(np.diff(places), 50).cumsum())
    running = np.empty(weights.shape)
    start, carried = 0, np.zeros((*weights.shape[:-1], 1))
    while start < len(places):
        end = int(places.searchsorted(places[start] + REACH))
        growth = np.exp(places[start:end] - places[max(start - 1, 0)])
        running[..., start:end] = (carried + (weights[..., start:end] * growth).cumsum(-1)) / growth
        start, carried = end, running[..., end - 1 : end]
    return np.einsum("...i,...i->...", weights, 2 * running - weights).clip(0)
