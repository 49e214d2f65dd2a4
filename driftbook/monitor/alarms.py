"""Whether two windows of a stream differ by more than chance, however often one looks."""

from collections import deque

import numpy as np
from scipy.special import stdtr, xlogy

from driftbook.monitor.windows import QUANTILES, QuantileSketch, category_counts

CUTS = np.array([0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99])
BLOCKS = 8
KINDS = [0, 3, 4]  # where the counts of level, of spread and of missingness start
REMEMBERED = 64  # short windows


def share_of_alpha(look: int) -> float:
    """An alpha-spending rule: the share of alpha for look 1, 2, ... They add up to 1."""
    return float(np.log(10) * (1 / np.log(look + 9) - 1 / np.log(look + 10)))


class Dependence:
    """Estimates each column's variance inflation: the rows worth one independent row.

    It compares how much shares vary, between blocks of a window and between adjacent windows, with
    how much they would among independent rows. A real change in one window barely moves it.
    """

    def __init__(self) -> None:
        self.within: deque[np.ndarray] = deque(maxlen=REMEMBERED)
        self.between: deque[np.ndarray] = deque(maxlen=REMEMBERED)
        self.previous: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
        # Columns by (values, missingness): the factor, and the degrees of freedom behind it.
        self.inflation: np.ndarray = np.ones(2)
        self.freedom: np.ndarray = np.full(2, np.inf)

    def add(self, window: np.ndarray) -> None:
        """Update the estimates from a short window of shape (columns, rows)."""
        size = window.shape[1] // BLOCKS
        blocks = window[:, : size * BLOCKS].reshape(len(window), BLOCKS, size)
        sample = np.sort(window[:, :: max(1, size // 32)], axis=1)
        places = (~np.isnan(sample)).sum(axis=1, keepdims=True) * np.array([3, 10, 17]) // 20
        cuts = np.take_along_axis(sample, places, axis=1)
        hits, rows = _block_counts(blocks, cuts)
        total, count = hits.sum(axis=2), rows.sum(axis=2)
        with np.errstate(divide="ignore", invalid="ignore"):
            # 1. Batch means: the variance of each event's count between blocks, over the binomial.
            share = total / count
            scatter = ((hits - share[..., None] * rows) ** 2).sum(axis=2) * BLOCKS / (BLOCKS - 1)
            self.within.append(_ratios(scatter, total * (1 - share)))
            if self.previous is not None:
                # 2. The same ratio between this window and the last: a squared two-proportion z.
                old_cuts, old_total, old_count = self.previous
                now = _block_counts(blocks, old_cuts)[0].sum(axis=2)
                pooled = (now + old_total) / (count + old_count)
                chance = pooled * (1 - pooled) * (1 / count + 1 / old_count)
                self.between.append(_ratios((now / count - old_total / old_count) ** 2, chance))
        self.previous = cuts, total, count
        within, between = _robust_mean(self.within), _robust_mean(self.between)
        # 3. Take the larger, each with a margin. A block cannot show dependence longer than
        # itself, so its ratio is raised as it nears the greatest possible, the block's size.
        filled = np.minimum((within - 1) / (size - 1), 0.95)
        # Nor can a window: dependence that grew from blocks to windows may grow as much again.
        evident = 1 - 1 / np.maximum(within, between / (1 + 2 / len(self.within) ** 0.5))
        growing = between * np.maximum(between / within, 1) ** evident
        self.inflation = np.maximum(within / (1 - filled) ** 2, growing)
        # 4. Satterthwaite's degrees of freedom. With more `evident` dependence, more rests on the
        # few comparisons between windows.
        self.freedom = len(self.within) / ((1 - evident) ** 2 / (BLOCKS - 1) + evident**2 / 1.5)


def likelihood_ratios(
    long: list[QuantileSketch], short: list[QuantileSketch], rows: tuple[int, int]
) -> np.ndarray:
    """Binomial likelihood-ratio statistics of shape (columns, 2): values, then missingness.

    The first is the largest for the share below any cut, or for the share of a common category.
    """
    hits, sizes = np.zeros((2, 2, len(long), 2 * len(CUTS) + 1))
    slack = np.zeros(hits.shape[1:])
    for column, sides in enumerate(zip(long, short, strict=True)):
        cuts = sides[0].at(CUTS) if len(sides[0].values) else CUTS
        common = _commonest(*sides) if any(side.categories for side in sides) else None
        for side, summary in enumerate(sides):
            counts = summary.below(cuts) if common is None else common[side]
            hits[side, column, : len(counts)], hits[side, column, -1] = counts, summary.rows
            sizes[side, column, :-1], sizes[side, column, -1] = summary.rows, rows[side]
            # A summary's rounding must not pass for a change.
            if summary.counts is not None and common is None:
                slack[column, :-1] += 0.5 / QUANTILES
    shares = hits / np.maximum(sizes, 1)
    pooled = hits.sum(axis=0) / np.maximum(sizes.sum(axis=0), 1)
    gap = np.abs(shares[0] - shares[1])
    shares = pooled + (shares - pooled) * (gap - slack).clip(0) / np.maximum(gap, 1e-300)
    ratio = 2 * (sizes * (_entropy(pooled) - _entropy(shares))).sum(axis=0)
    return np.column_stack([ratio[:, :-1].max(axis=1), ratio[:, -1]])


def p_values(ratios: np.ndarray, dependence: Dependence) -> np.ndarray:
    """Each column's p-value, allowing for dependence, with Bonferroni over cuts and columns."""
    tails = stdtr(dependence.freedom, -np.sqrt((ratios / dependence.inflation).clip(0)))
    return np.minimum(2 * tails.min(axis=1) * (len(CUTS) + 1), 1) * len(ratios)


def _commonest(long: QuantileSketch, short: QuantileSketch) -> np.ndarray:
    """Each window's rows in the commonest categories, and in all the others together."""
    counts = category_counts(long, short)
    counts = counts[:, np.argsort(-counts.sum(axis=0), kind="stable")]
    return np.column_stack([counts[:, : len(CUTS)], counts[:, len(CUTS) :].sum(axis=1)])


def _entropy(share: np.ndarray) -> np.ndarray:
    """The entropy in nats of a Bernoulli variable."""
    share = share.clip(0, 1)
    return -xlogy(share, share) - xlogy(1 - share, 1 - share)


def _block_counts(blocks: np.ndarray, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Successes and trials, each (columns, 5, blocks), for five events.

    They are: below each of three cuts, between the outer two, and not missing.
    """
    lower, middle, upper = cuts.T[:, :, None, None]
    # One strict comparison, so that a column of two values is split whichever is the commoner.
    tests = [blocks <= lower, blocks <= middle, blocks < upper]
    tests += [tests[2] & ~tests[0], ~np.isnan(blocks)]
    hits = np.stack([test.sum(axis=2, dtype=np.int32) for test in tests], axis=1).astype(float)
    rows = np.repeat(hits[:, -1:], len(tests), axis=1)
    rows[:, -1] = blocks.shape[2]
    return hits, rows


def _ratios(seen: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Observed over expected variance, pooled into level, spread and missingness: (columns, 3)."""
    return np.add.reduceat(seen, KINDS, axis=1) / np.add.reduceat(expected, KINDS, axis=1)


def _robust_mean(history: deque[np.ndarray]) -> np.ndarray:
    """The mean variance ratio over past windows, with outliers capped: (columns, 2).

    It is at least 1. The first entry is the greater of level and spread, and the second
    missingness.
    """
    if not history:
        return np.ones(2)
    ratios = np.sort(history, axis=0)
    measured = np.isfinite(ratios).sum(axis=0, keepdims=True)
    middle = np.take_along_axis(ratios, np.concatenate([(measured - 1) // 2, measured // 2]), 0)
    capped = np.minimum(ratios, 8 * middle.mean(axis=0))
    mean = np.nansum(capped, axis=0) / np.maximum(measured[0], 1)
    return np.maximum.reduceat(np.maximum(mean, 1), [0, 2], axis=1)
