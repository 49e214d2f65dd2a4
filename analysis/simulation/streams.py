"""Streams that do not change, though some look as if they did."""

import numpy as np
lazy from scipy.signal import lfilter

from driftbook.errors import require_names

NOISES = (
    "normal",
    "heavy tails",
    "ties",
    "missing",
    "autocorrelated",
    "slow wander",
    "volatile",
    "seasonal",
    "repeated rows",
)


def unchanged(kind: str, rows: int, columns: int = 1, *, rng: int = 0) -> np.ndarray:
    """A stream whose distribution never changes, though its rows need not be independent."""
    require_names([kind], NOISES, "kind of noise")
    generator = np.random.default_rng(rng)
    noise = generator.standard_normal((rows, columns))
    if kind == "heavy tails":
        return generator.standard_cauchy(noise.shape)
    if kind == "ties":
        return generator.poisson(np.geomspace(1, 0.05, columns), noise.shape).astype(float)
    if kind == "missing":  # in outages of 10 rows
        outage = generator.random((rows // 10 + 1, columns)) < 0.2
        return np.where(outage.repeat(10, axis=0)[:rows], np.nan, noise)
    if kind == "autocorrelated":
        return autoregression(noise, 0.9)
    if kind == "slow wander":
        return generator.standard_normal(noise.shape) + 0.5 * autoregression(noise, 0.99)
    if kind == "seasonal":
        return noise + np.sin(2 * np.pi * np.arange(rows) / 48)[:, None]
    if kind == "repeated rows":  # each row is followed by 4 copies on average
        return noise[(generator.random(rows) < 0.2).cumsum() - 1]
    if kind == "volatile":
        return generator.standard_normal(noise.shape) * np.exp(autoregression(noise, 0.95) / 2)
    return noise


def autoregression(noise: np.ndarray, memory: float) -> np.ndarray:
    """Each row keeps `memory` of the one before. The variance is 1 from the first row."""
    shocks = np.concatenate([noise[:1], noise[1:] * np.sqrt(1 - memory**2)])
    return lfilter([1], [1, -memory], shocks, axis=0)
