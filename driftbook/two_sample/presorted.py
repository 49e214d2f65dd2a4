"""The work behind the distances, on samples that are already sorted and have no NaN.

After one sort a side, nothing here merges the samples or makes a full-length copy.
"""

from bisect import bisect_left
from math import ceil, floor

import numpy as np

CHUNK = 32_768  # rows whose temporaries stay in the processor's cache
FEW = 1000  # rows, under which the plain way is quicker than a search
MOST_LISTED_BINS = 8192
HUGE = 1e290  # sums of larger values could overflow


def sorted_without_nan(values: np.ndarray) -> np.ndarray:
    """A sorted copy in double precision, without the missing values."""
    values = np.sort(values).astype(float, copy=False)
    return values[: values.searchsorted(np.nan)]


def ks_statistic(
    a: np.ndarray, b: np.ndarray, rows: tuple[np.ndarray, np.ndarray] | None = None
) -> float:
    """The two-sample Kolmogorov-Smirnov statistic of sorted samples `a` and `b`.

    For weighted samples, `rows` has each one's cumulative weights, starting from 0.
    """
    n, m = (len(a), len(b)) if rows is None else (rows[0][-1], rows[1][-1])
    flipped = None if rows is None else (rows[1], rows[0])
    return max(_one_sided_ks(a, b, rows), _one_sided_ks(b, a, flipped), 0) / float(n * m)


def _one_sided_ks(a: np.ndarray, b: np.ndarray, rows: tuple[np.ndarray, np.ndarray] | None) -> int:
    """The largest excess of `a`'s empirical CDF over `b`'s, times the product of their sizes."""

    def lead(at: np.ndarray) -> np.ndarray:  # in whole units of 1 / nm, so that it is exact
        below = b.searchsorted(a[at], "right")
        if rows is None:
            return (at + 1) * len(b) - below * len(a)
        return rows[0][at + 1] * rows[1][-1] - rows[1][below] * rows[0][-1]

    if rows is not None or len(a) < FEW:
        return int(lead(np.arange(len(a))).max())
    # The lead grows by at most one step a row, which rules out most blocks unseen.
    block = int(len(a) ** 0.5) // 4
    starts = np.arange(0, len(a), block)
    leads = lead(starts)
    best = leads.max()
    starts = starts[leads + (block - 1) * len(b) > best]
    for first in range(0, len(starts), 256):
        within = (starts[first : first + 256, None] + np.arange(1, block)).ravel()
        best = max(best, lead(np.minimum(within, len(a) - 1)).max())
    return int(best)


def wasserstein_distance(a: np.ndarray, b: np.ndarray) -> float:
    """The Wasserstein distance of finite samples: the area between their quantile functions."""
    if len(a) < len(b):
        a, b = b, a
    n, m, total = len(a), len(b), 0.0
    for first in range(0, n, CHUNK):
        part = a[first : first + CHUNK]
        if n == m:
            total += np.abs(part - b[first : first + CHUNK]).sum()
            continue
        # Each row of the longer sample faces at most two rows of the shorter one.
        start = np.arange(first * m, (first + len(part)) * m, m)
        facing = start // n
        spill = np.maximum(start - facing * n + (m - n), 0) / m
        total += np.einsum("i,i", np.abs(part - b.take(facing)), 1 - spill)
        total += np.einsum("i,i", np.abs(part - b.take(facing + 1, mode="clip")), spill)
    return float(total / n)


def raw_and_scaled_wasserstein(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """The Wasserstein distance, raw and as a share of the range. Infinities sit at its ends."""
    low, high = finite_range(a, b)
    move = wasserstein_distance(clipped(a, low, high), clipped(b, low, high))
    return move, move and move / (high - low)


def finite_part(values: np.ndarray) -> np.ndarray:
    """The slice of sorted values whose sizes are at most `HUGE`."""
    if len(values) and values[0] >= -HUGE and values[-1] <= HUGE:
        return values
    return values[values.searchsorted(-HUGE) : values.searchsorted(HUGE, "right")]


def finite_range(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """The least and greatest finite value in two sorted samples; (0, 0) if none is."""
    ends = [float(side[end]) for side in map(finite_part, (a, b)) if len(side) for end in (0, -1)]
    return (min(ends), max(ends)) if ends else (0.0, 0.0)


def clipped(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """`np.clip` for sorted values, with no copy if none is outside."""
    return values if low <= values[0] and values[-1] <= high else values.clip(low, high)


def pooled_order_statistics(a: np.ndarray, b: np.ndarray, ranks: list[int]) -> list[float]:
    """The values at these ranks, from 0, if the two sorted samples were merged."""
    if len(a) + len(b) < FEW:
        return np.sort(np.concatenate([a, b]))[ranks].tolist()

    def value(rank: int) -> float:
        low, high = max(0, rank - len(b)), min(rank, len(a))
        taken = bisect_left(range(high), True, low, key=lambda i: a[i] >= b[rank - i - 1])
        return float(min(s[at] for s, at in ((a, taken), (b, rank - taken)) if at < len(s)))

    return list(map(value, ranks))


def pooled_quartiles(a: np.ndarray, b: np.ndarray) -> list[float]:
    """The lower and upper quartile of two sorted samples together."""
    places = [share * (len(a) + len(b) - 1) for share in (0.25, 0.75)]
    ends = pooled_order_statistics(a, b, [end(place) for place in places for end in (floor, ceil)])
    quartiles = []
    for place, below, above in zip(places, ends[::2], ends[1::2], strict=True):
        # Rounded as NumPy rounds, since the last digit can decide the number of bins.
        gap, fraction = above - below, place % 1
        quartiles.append(below + gap * fraction if fraction < 0.5 else above - gap * (1 - fraction))
    return quartiles


def without(values: np.ndarray, value: float) -> np.ndarray:
    """Sorted values with every copy of `value` removed."""
    return np.concatenate(
        [values[: values.searchsorted(value)], values[values.searchsorted(value, "right") :]]
    )


def count_cells(a: np.ndarray, b: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Both samples' histograms, shape (2, len(edges) + 1), with open bins at both ends."""
    below = np.empty((2, len(edges) + 2))
    below[:, 0] = 0
    below[0, 1:-1], below[1, 1:-1] = a.searchsorted(edges), b.searchsorted(edges)
    below[:, -1] = len(a), len(b)
    return below[:, 1:] - below[:, :-1]


def bin_width(rows: float, interquartile_range: float) -> float:
    """The Freedman-Diaconis rule."""
    return 2.0 * interquartile_range * rows ** (-1.0 / 3.0)


def bin_edges(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Inner edges of the Freedman-Diaconis bins of the pooled sample.

    The rule gives no width when one value fills the middle half. That value then gets a bin
    of its own and the rule is applied to the others. Infinities also get their own bins.
    """
    edges = _finite_edges(finite_part(a), finite_part(b))
    below = [-HUGE] if min(a[0], b[0]) < -HUGE else []
    above = [np.nextafter(HUGE, np.inf)] if max(a[-1], b[-1]) > HUGE else []
    return np.concatenate([below, edges, above])


def _finite_edges(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`bin_edges`, for sorted samples with no infinite values."""
    low, high = finite_range(a, b)
    if low == high:
        return np.empty(0)
    lower, upper = pooled_quartiles(a, b)
    if lower == upper:
        others = _finite_edges(without(a, lower), without(b, lower))
        return np.union1d(others, [lower, np.nextafter(lower, np.inf)])
    width = bin_width(len(a) + len(b), upper - lower)
    bins = np.ceil((high - low) / width)
    if bins <= MOST_LISTED_BINS:
        return np.arange(1, bins) * ((high - low) / bins) + low  # as np.linspace rounds

    # An outlier can ask for 1e12 bins, so list only those that hold something.
    step = (high - low) / bins or width
    origin = lower - (lower - low) % step
    last_bin = high - step / 2

    def first_in_each_bin(values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):
            number = np.floor((np.minimum(values, last_bin) - origin) / step)
        return values[np.concatenate([[True], number[1:] != number[:-1]])]

    parts = [side[at : at + CHUNK] for side in (a, b) for at in range(0, len(side), CHUNK)]
    return first_in_each_bin(np.sort(np.concatenate([first_in_each_bin(p) for p in parts])))[1:]
