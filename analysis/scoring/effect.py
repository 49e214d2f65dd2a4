"""Judge one table of counts against its shuffles: how large is the change, and how sure?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from analysis.scoring.count_tables import Cells
from analysis.scoring.permutation import permutation_p_value

# Fractions of the observed change that are tried as the true change.
FRACTIONS = np.array([0, 0.2, 0.4, 0.6, 0.8, 1])
MOST_NOISE = 100_000  # numbers; with very many categories the noise in the score is slight
STANDARD_ERRORS = 2.1  # a 95% interval, widened a little since the error is itself estimated


@dataclass(frozen=True)
class Verdict:
    """One aspect of a column. `evidence` is roughly -log p; `null` is that of each shuffle."""

    effect: float
    low: float
    high: float
    evidence: float
    null: np.ndarray

    def p_value(self, null: np.ndarray) -> float:
        """Against the strongest evidence in each shuffle of a whole family of comparisons."""
        return float(permutation_p_value(self.evidence, null))


def judge(
    cells: Cells, gaps: np.ndarray, draws: int, weights: Sequence[float], rng: np.random.Generator
) -> Verdict:
    """`gaps` holds the shuffles' differences in share, one a row: `draws` of them, or a few."""
    noise = gaps[: min(30 + draws // 6, max(4, MOST_NOISE // gaps.shape[1]))]
    effect, low, high = _true_score(cells, noise, weights)
    if len(gaps) == draws:
        evidence = _evidence(cells, np.vstack([cells.gap, gaps]))
    else:
        evidence = _evidence_from_few(cells, gaps, draws, rng)
    return Verdict(effect, low, high, evidence[0], evidence[1:])


def _true_score(cells: Cells, noise: np.ndarray, weights: Sequence[float]) -> list[float]:
    """The score without noise, and its interval.

    Shrink the observed change by each fraction, add noise, and score it. The estimate is the
    change whose average noisy score is the one seen; the bounds put the one seen in either tail.
    """
    noise = np.vstack([np.zeros(noise.shape[1]), noise])
    scores = cells.score(FRACTIONS[:, None, None] * cells.gap + noise, weights)
    clean, noisy = scores[:, 0], scores[:, 1:]
    mean, margin, seen = noisy.mean(axis=1), STANDARD_ERRORS * noisy.std(axis=1), clean[-1]
    found = [
        seen - np.interp(seen, np.maximum.accumulate(curve), curve - clean)
        for curve in (mean, mean + margin, mean - margin)
    ]
    effect, low, high = np.clip(found, 0, 1).tolist()
    # A score that is low even for pure noise does not prove that nothing changed.
    return [effect, min(low, effect), min(1, max(high, effect + margin[0]))]


def _statistics(cells: Cells, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row for each statistic, the omnibus one first, and the weight given to each."""
    pooled, (n, m) = cells.pooled, cells.counts.sum(axis=1)
    p, q = (np.maximum(side, 1e-30) for side in cells.sides(gaps))
    likelihood = np.einsum("dk->d", n * p * np.log(p / pooled) + m * q * np.log(q / pooled))
    if len(pooled) == 2:
        return likelihood[None], np.ones(1)
    if cells.steps is None:
        return np.array([likelihood, np.einsum("dk,dk->d", gaps, gaps)]), np.array([0.6, 0.4])
    below = pooled.cumsum()
    weight = (pooled[:-1] + pooled[1:]) / (below[:-1] * (1 - below[:-1]))
    location = np.einsum("dk,k", gaps[:, :-1].cumsum(axis=1) ** 2, weight)  # Anderson-Darling
    spread = np.einsum("dk,k", gaps, ndtri(below - pooled / 2) ** 2) ** 2  # Klotz
    return np.array([likelihood, location, spread]), np.array([0.2, 0.6, 0.2])


def _evidence(cells: Cells, gaps: np.ndarray) -> np.ndarray:
    """Each row is treated alike, so the observed row's rank is an exact p-value.

    The chi-squared approximation only brings the statistics to one scale.
    """
    statistics, shares = _statistics(cells, gaps)
    relative = (statistics.clip(0) + 1e-12) / (statistics.mean(axis=1, keepdims=True) + 1e-12)
    # The largest value is left out of the variance, or a real change would mask itself.
    squares = (relative - 1) ** 2
    variance = (squares.sum(axis=1) - squares.max(axis=1)) / len(gaps)
    ninth = variance.clip(1e-9, 2)[:, None] / 9
    return _joined((np.cbrt(relative) - 1 + ninth) / np.sqrt(ninth), shares)


def _evidence_from_few(
    cells: Cells, gaps: np.ndarray, draws: int, rng: np.random.Generator
) -> np.ndarray:
    """With hundreds of categories the omnibus statistic is near normal: a few shuffles place it."""
    statistic = np.cbrt(_statistics(cells, np.vstack([cells.gap, gaps]))[0][0])
    seen, null = statistic[0], statistic[1:]
    error = null.std(ddof=1) * np.sqrt(1 + 1 / len(null)) + 1e-9
    scores = np.append((seen - null.mean()) / error, rng.standard_t(len(null) - 1, draws))
    return _joined(scores[None], np.ones(1))


def _joined(normal_scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    surprise = normal_scores * np.abs(normal_scores) / 2 + normal_scores / 2  # about -log p
    top = surprise.max(axis=0)
    return top + np.log(np.einsum("s,sd", shares, np.exp(np.maximum(surprise - top, -50))))
