"""Judge tables of counts against their shuffles: how large is each change, and how sure?

`gaps` holds the shuffles' differences in share, one shuffle a row.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from driftbook.two_sample.divergences import log_ratio_terms
from driftbook.two_sample.severity.count_tables import Cells

# Fractions of the observed change that are tried as the true change.
FRACTIONS = np.array([0, 0.2, 0.4, 0.6, 0.8, 1])
MOST_NOISE = 100_000  # numbers; with very many categories the noise in the score is slight
STANDARD_ERRORS = 2.1  # a 95% interval, widened a little since the error is itself estimated
MOST_ROWS_IN_SINGLE_PRECISION = 20_000  # the likelihood's rounding error grows with the rows


def debiased_score(cells: Cells, gaps: np.ndarray, weights: Sequence[float]) -> np.ndarray:
    """Each table's bias-corrected score and 95% interval, by simulation: shape (3, tables).

    Shrink the observed change by each fraction, add noise, and score it. The estimate is the
    change whose average noisy score is the one seen; the bounds put the one seen in either tail.
    """
    noise = np.insert(gaps[: max(4, MOST_NOISE // cells.widths.max())], 0, 0, axis=0)
    changes = np.outer(FRACTIONS, cells.gap).astype(noise.dtype)
    scores = np.array([cells.score(change + noise, weights) for change in changes], float)
    clean, noisy = scores[:, 0], scores[:, 1:]
    mean, margin, seen = noisy.mean(axis=1), STANDARD_ERRORS * noisy.std(axis=1), clean[-1]
    curves = np.stack([mean, mean + margin, mean - margin], axis=1)
    excess = _interpolated(seen, np.maximum.accumulate(curves), curves - clean[:, None])
    effect, low, high = (seen - excess).clip(0, 1)
    # A score that is low even for pure noise does not prove that nothing changed.
    return np.array(
        [effect, np.minimum(low, effect), np.maximum(high, effect + margin[0]).clip(0, 1)]
    )


def _interpolated(x: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """`np.interp` along the first axis, for many curves at once."""
    passed = ((x - xs[:-1]) / np.maximum(np.diff(xs, axis=0), 1e-100)).clip(0, 1)
    return ys[0] + (np.where(x >= xs[1:], 1, passed) * np.diff(ys, axis=0)).sum(axis=0)


def log_evidence(
    cells: Cells, gaps: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """Roughly -log p for each table: a row for the observed split, then one for each of `draws`.

    Each row is treated alike, so the observed row's rank is an exact p-value. The chi-squared
    approximation only brings the statistics to one scale.
    """
    gaps = np.insert(gaps, 0, cells.gap, axis=0)
    if cells.rows.max() > MOST_ROWS_IN_SINGLE_PRECISION:
        gaps = gaps.astype(float)
    if len(gaps) <= draws:
        return _minus_log_p(_normal_scores(_log_likelihood_ratio(cells, gaps), draws, rng))
    statistics, shares = _statistics(cells, gaps)
    relative = (statistics.clip(0) + 1e-12) / (statistics.mean(axis=1, keepdims=True) + 1e-12)
    # The largest value is left out of the variance, or a real change would mask itself.
    squares = (relative - 1) ** 2
    variance = (squares.sum(axis=1) - squares.max(axis=1)) / len(gaps)
    ninth = variance.clip(1e-9, 2)[:, None] / 9
    surprise = _minus_log_p((np.cbrt(relative) - 1 + ninth) / np.sqrt(ninth))
    top = surprise.max(axis=0)
    combined = top + np.log(np.einsum("s,sdt", shares, np.exp(np.maximum(surprise - top, -50))))
    return np.where(cells.widths == 2, surprise[0], combined)


def _log_likelihood_ratio(cells: Cells, gaps: np.ndarray) -> np.ndarray:
    """Half the G statistic of each table, for each row of `gaps`: (splits, tables)."""
    p, q = (log_ratio_terms(side, cells.pooled.astype(gaps.dtype)) for side in cells.sides(gaps))
    return cells.rows[0] * cells.sum(p) + cells.rows[1] * cells.sum(q)


def _statistics(cells: Cells, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Test statistics of shape (statistics, splits, tables), and a weight for each.

    They are the G-test and a sum of squares for categories; the G-test, Anderson-Darling and
    Klotz's for numbers.
    """
    likelihood, pooled = _log_likelihood_ratio(cells, gaps), cells.pooled
    if cells.steps is None:
        return np.array([likelihood, cells.sum(gaps**2)]), np.array([0.6, 0.4])
    rows = cells.rows.sum(axis=0)
    below = (cells.counts.sum(axis=0).cumsum() - cells.each(rows.cumsum() - rows)) / cells.each(
        rows
    )
    weight = (pooled + np.roll(pooled, -1)) / np.where(below < 1, below * (1 - below), np.inf)
    location = cells.sum(gaps.cumsum(axis=1) ** 2 * weight.astype(gaps.dtype))  # Anderson-Darling
    spread = cells.sum(gaps * (ndtri(below - pooled / 2) ** 2).astype(gaps.dtype)) ** 2  # Klotz
    return np.array([likelihood, location, spread]), np.array([0.2, 0.6, 0.2])


def _normal_scores(likelihood: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """The observed z-score, then `draws` simulated null ones: (1 + draws, tables).

    With hundreds of categories the cube root of G is near normal, so a few permutations give its
    mean and variance.
    """
    seen, null = np.cbrt(likelihood[0]), np.cbrt(likelihood[1:])
    error = null.std(axis=0, ddof=1) * np.sqrt(1 + 1 / len(null)) + 1e-9
    imagined = rng.standard_t(len(null) - 1, (draws, len(seen)))
    return np.vstack([(seen - null.mean(axis=0)) / error, imagined])


def _minus_log_p(normal_scores: np.ndarray) -> np.ndarray:
    """A rough -log of the upper-tail p-value of a standard normal score."""
    return normal_scores * np.abs(normal_scores) / 2 + normal_scores / 2  # about -log p
