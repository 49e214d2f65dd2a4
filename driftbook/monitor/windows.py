"""Summaries of a block of one column, and the paper's score computed from them.

A summary cuts the sorted values into cells and keeps one value and a count for each. It cuts at
`QUANTILES` even ranks, which makes it a quantile summary, and on a grid finer than the score's
bins, which makes it a histogram. Summaries merge without further loss, and old ones are dropped
whole, so errors never accumulate.

KS and scaled Wasserstein are each within 0.003 of their exact values. Jensen-Shannon has
no such bound, since its bins move with the data; its error is measured in the tests.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from driftbook.tables.pairing.columns import in_half_precision, through
from driftbook.two_sample import divergences, presorted
from driftbook.two_sample.score import WEIGHTS, combine, score_sorted
from driftbook.two_sample.severity.count_tables import category_cells

QUANTILES = 512
CELLS_PER_BIN = 8


@dataclass(frozen=True)
class QuantileSketch:
    """A sorted sample, perhaps compressed to weighted points."""

    values: np.ndarray  # sorted, with none missing
    counts: np.ndarray | None = None  # the rows each value stands for; None if only for itself
    categories: bool = False  # the values are hashes, and their counts exact

    @property
    def rows(self) -> int:
        return len(self.values) if self.counts is None else int(self.counts.sum())

    @property
    def weights(self) -> np.ndarray:
        return np.ones(len(self.values)) if self.counts is None else self.counts

    @property
    def running(self) -> np.ndarray:
        return np.append(0, self.weights.cumsum())

    def at(self, shares: np.ndarray) -> np.ndarray:
        """The values that these shares of the rows lie below."""
        ranks = (shares * self.rows).astype(int)
        if self.counts is None:
            return self.values[ranks]
        return self.values[self.counts.cumsum().searchsorted(ranks, "right")]

    def below(self, cuts: np.ndarray) -> np.ndarray:
        """How many rows lie below each cut, and then how many at or below each."""
        cells = np.concatenate([self.values.searchsorted(cuts, s) for s in ("left", "right")])
        return cells if self.counts is None else self.running[cells]


def interquartile_range(values: np.ndarray) -> float:
    """The interquartile range of sorted values or, if one value fills it, of the others."""
    values = presorted.finite_part(values)
    while len(values):
        lower, upper = values[len(values) // 4], values[3 * len(values) // 4]
        if upper > lower:
            return float(upper - lower)
        values = presorted.without(values, lower)
    return np.inf


def compress(values: np.ndarray, *, bin_width: float) -> QuantileSketch:
    """Compress sorted values that will be scored on bins of about `bin_width`."""
    rows = len(values)
    if rows <= 2 * QUANTILES:
        return QuantileSketch(values)
    with np.errstate(over="ignore", invalid="ignore"):
        grid = np.floor(values * (CELLS_PER_BIN / bin_width)) if bin_width < np.inf else values
    cut = np.ones(rows + 1, dtype=bool)
    np.not_equal(grid[1:], grid[:-1], out=cut[1:-1])
    cut[np.arange(QUANTILES) * rows // QUANTILES] = True
    # The range scales the Wasserstein distance, so the finite extremes get cells of their own.
    first, last = values.searchsorted([-presorted.HUGE, presorted.HUGE])
    cut[np.clip([first, first + 1, last - 1, last], 0, rows)] = True
    edges = np.flatnonzero(cut)
    return QuantileSketch(values[(edges[:-1] + edges[1:]) // 2], np.diff(edges).astype(float))


def category_sketch(hashes: np.ndarray) -> QuantileSketch:
    """Exact counts of each category's hash."""
    values, counts = np.unique(hashes, return_counts=True)
    return QuantileSketch(values, counts.astype(float), categories=True)


def category_counts(long: QuantileSketch, short: QuantileSketch) -> np.ndarray:
    """Each window's rows in each category."""
    values = np.union1d(long.values, short.values)
    places = [(values.searchsorted(side.values), side.weights) for side in (long, short)]
    return np.array([np.bincount(*each, len(values)) for each in places])


def same_precision(
    long: QuantileSketch, short: QuantileSketch
) -> tuple[QuantileSketch, QuantileSketch]:
    """If some values have been stored in fewer bits than others, put all through those bits."""
    both = np.concatenate([long.values, short.values])
    if long.categories or not len(both):
        return long, short
    # Casting to half precision is slow, so a sample of each window stands for it.
    some = np.concatenate([side.values[:: len(side.values) // 32 + 1] for side in (long, short)])
    with np.errstate(over="ignore", invalid="ignore"):
        halves, singles = some[some.astype("f2") == some], both[both.astype("f4") == both]
        kind: type
        if len(some) / 20 < len(halves) < len(some) and in_half_precision(halves):
            kind, resolution = np.float16, 1e-2
        # Whole numbers and short fractions such as 0.25 are the same at any precision.
        elif len(singles) < len(both) and (singles * 64 % 1 > 0).any():
            kind, resolution = np.float32, 1e-4
        else:
            return long, short
        if np.ptp(both) < resolution * np.abs(both).max():
            return long, short
    old, new = (replace(side, values=through(side.values, kind)) for side in (long, short))
    return old, new


def far_outside(long: QuantileSketch, short: QuantileSketch) -> bool:
    """Whether the short window reaches far beyond the long one, if only with one row."""
    if long.categories or not (len(long.values) and len(short.values)):
        return False
    low, high = float(long.values[0]), float(long.values[-1])
    return bool(max(low - float(short.values[0]), float(short.values[-1]) - high) > high - low)


def merge_sketches(summaries: Iterable[QuantileSketch]) -> QuantileSketch:
    """One sketch of all their rows, with no further loss."""
    parts = list(summaries)
    if len(parts) == 1:
        return parts[0]
    values = np.concatenate([part.values for part in parts])
    if all(part.counts is None for part in parts):
        return QuantileSketch(np.sort(values))
    order = values.argsort()
    counts = np.concatenate([part.weights for part in parts])[order]
    return QuantileSketch(values[order], counts, parts[-1].categories)


def score_sketches(reference: QuantileSketch, current: QuantileSketch) -> float:
    """The paper's score, exact if neither side is compressed, and 0 if either has no values."""
    a, b = reference.values, current.values
    if not (len(a) and len(b)):
        return 0.0
    if reference.categories or current.categories:
        cells = category_cells({0: category_counts(reference, current)}, merge_singles=True)
        return cells.score(cells.gap, WEIGHTS).item()
    if reference.counts is None and current.counts is None:
        return score_sorted(a, b, presorted.bin_edges(a, b), WEIGHTS).score
    values = np.concatenate([a, b])
    order = values.argsort(kind="stable")  # merges two sorted runs in one pass
    values, counts = values[order], np.concatenate([reference.weights, current.weights])[order]
    new = np.where(order >= len(a), counts, 0)
    old = counts - new
    gaps = np.abs((old / reference.rows - new / current.rows).cumsum()[:-1])
    low, high = presorted.finite_range(a, b)
    ks = presorted.ks_statistic(a, b, (reference.running, current.running))
    wasserstein = gaps @ np.diff(presorted.clipped(values, low, high)) / ((high - low) or 1)

    finite = np.abs(values) <= presorted.HUGE
    bins = np.sign(values) * np.finfo(float).max
    bins[finite] = _bin_numbers(values[finite], counts[finite])
    starts = np.flatnonzero(np.append(True, bins[1:] != bins[:-1]))
    shares = divergences.smoothed_shares(np.add.reduceat([old, new], starts, axis=1))
    return float(combine(ks, wasserstein, divergences.js_of_shares(*shares)))


def _bin_numbers(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The bins of `presorted.bin_edges`, for values that each stand for several rows."""
    if not len(values) or values[0] == values[-1]:
        return np.zeros(len(values))
    ranks = counts.cumsum()
    positions = (ranks[-1] - 1) * np.array([0.25, 0.75])
    before, after = values[ranks.searchsorted([np.floor(positions), np.ceil(positions)], "right")]
    lower, upper = before + (after - before) * (positions % 1)
    if lower == upper:
        others, numbers = values != lower, np.full(len(values), -1.0)
        numbers[others] = _bin_numbers(values[others], counts[others])
        return numbers
    span = values[-1] - values[0]
    bins = np.ceil(span / presorted.bin_width(ranks[-1], upper - lower))
    step = span / bins
    # Counting from near the middle keeps digits that a distant outlier would take.
    origin = lower - (lower - values[0]) % step
    return (
        np.floor((values.clip(values[0] + step / 2, values[-1] - step / 2) - origin) / step) + 0.5
    )
