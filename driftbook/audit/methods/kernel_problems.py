"""The made-up problems on which kernel tests are usually compared. Each gives two samples."""

import numpy as np
from numpy.random import Generator

Samples = tuple[np.ndarray, np.ndarray]


def mixture(rows: int, spread: float, rng: Generator) -> Samples:
    """Four distant clusters, of which one changes its spread (Biggs, Schrab and Gretton, 2023)."""
    corners = rng.choice([-20, 20], (2, rows, 2))
    noise = rng.standard_normal(corners.shape)
    noise[1, (corners[1] > 0).all(axis=1)] *= spread
    before, after = corners + noise
    return before, after


def perturbed(rows: int, height: float, rng: Generator, columns: int = 1) -> Samples:
    """A flat density gains four bumps and dips along each column (Schrab and others, 2023)."""
    signs = rng.choice([-1, 1], (2,) * columns)
    drawn = rng.random((6 * rows, columns))
    quarters, within = np.divmod(4 * drawn, 1)
    bumps = np.exp(1 - 1 / (4 * within * (1 - within) + 1e-12)) * (-1) ** quarters
    density = 1 + height * signs[tuple((quarters // 2).astype(int).T)] * bumps.prod(axis=1)
    return rng.random((rows, columns)), drawn[2 * rng.random(len(drawn)) < density][:rows]


def blobs(rows: int, strength: float, rng: Generator) -> Samples:
    """Nine clusters on a grid, of which eight gain a correlation (Liu and others, 2020)."""
    cluster = rng.integers(9, size=(2, rows))
    covariances = np.array([-20, -22, -24, -26, 0, 20, 22, 24, 26]) / 1000
    noise = rng.standard_normal((2, rows, 2))
    _correlate(noise[1], strength * covariances[cluster[1]] / 0.03)
    before, after = np.stack(np.divmod(cluster, 3), axis=-1) + np.sqrt(0.03) * noise
    return before, after


def wide_mixture(rows: int, correlation: float, rng: Generator) -> Samples:
    """Two overlapping clusters in ten columns gain opposite correlations (the same paper)."""
    cluster, noise = rng.integers(2, size=(2, rows)), rng.standard_normal((2, rows, 10))
    _correlate(noise[1], correlation * (1 - 2 * cluster[1]))
    before, after = noise + 0.5 * cluster[..., None]
    return before, after


def _correlate(noise: np.ndarray, correlations: np.ndarray) -> None:
    noise[:, 1] = correlations * noise[:, 0] + np.sqrt(1 - correlations**2) * noise[:, 1]
