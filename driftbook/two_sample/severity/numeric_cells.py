"""Where numeric columns are cut into cells.

Cells are drawn from the pooled values without looking at which side a row is on. Shuffling
rows between the sides therefore leaves the cells as they are and changes only the counts.
Matrices here have a row for each column of the table, filled out with NaN.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from driftbook.tables.pairing import Sides
from driftbook.two_sample import presorted
from driftbook.two_sample.severity.count_tables import Cells

COARSE = 32  # cells for the effect and the test
FINE = 256  # cells, besides the paper's bins, for imitating the paper's score
QUANTILE_SAMPLE = 2048  # pooled values from which cells are placed
TRIMMED = 0.001  # share of each tail left out of the range that scales the effect
MODAL = 0.75  # the share from which one value would hide a change in the others


class PooledQuantiles:
    """Evenly spaced order statistics of each column's two sorted samples, pooled.

    `values` is (columns, points), padded with NaN. `ties` gives how many points share each value.
    """

    def __init__(self, samples: dict[int, Sides]) -> None:
        self.samples = samples
        self.values = _padded([_evenly_spaced(*sides) for sides in samples.values()])
        self.values.sort()
        self.sizes = np.count_nonzero(~np.isnan(self.values), axis=1, keepdims=True)
        self.opens = np.ones(self.values.shape, bool)  # whether a value differs from the last
        self.opens[:, 1:] = self.values[:, 1:] != self.values[:, :-1]
        runs = np.diff(np.flatnonzero(self.opens), append=self.opens.size)
        self.ties = runs.repeat(runs).reshape(self.values.shape)
        self._lines = np.arange(len(samples))[:, None]

    def coarse(self) -> Cells:
        """Cells of about equal weight, whose range ignores the most extreme values."""
        edges, fillers = self._even_edges(COARSE), self.values.shape[1] - self.sizes
        distinct = self.opens.sum(axis=1, keepdims=True) - fillers - 1
        discrete = (distinct < np.minimum(COARSE, self.sizes / 4))[:, 0]
        if discrete.any():
            firsts = np.where(self.opens[discrete], self.values[discrete], np.nan)
            firsts = np.sort(firsts)[:, 1 : edges.shape[1]]
            edges[discrete] = np.nan
            edges[discrete, : firsts.shape[1]] = firsts
        edges.sort()
        counts = self._count(edges)
        total = counts[0] + counts[1]
        centres = (total.cumsum(axis=1) - total / 2) / total.sum(axis=1, keepdims=True)
        ranks = np.minimum((centres * self.sizes).astype(int), self.sizes - 1)
        trim = np.minimum(np.maximum(1, (TRIMMED * self.sizes).astype(int)), (self.sizes - 1) // 2)
        ends = self.values[self._lines, np.hstack([trim, self.sizes - 1 - trim])]
        # Jensen-Shannon saturates on thin bins, so give each about ten rows of the smaller side.
        wanted = np.maximum(2, counts.sum(axis=2).min(axis=0) // 10)
        thin = ~discrete & (wanted < np.count_nonzero(total, axis=1))
        bins = np.where(thin[:, None], np.floor(centres * wanted[:, None]), centres)
        places, ends = self.values[self._lines, ranks], ends.clip(-presorted.HUGE, presorted.HUGE)
        return self._cells(edges, counts, places, ends, bins, discrete)

    def fine(self, bin_edges: Sequence[np.ndarray]) -> Cells:
        """Cells that keep the paper's bins and range. Up to `FINE` rows, its score is exact."""
        ends = np.array([presorted.finite_range(*sides) for sides in self.samples.values()])
        of_bins = _padded(bin_edges)
        edges = np.hstack([of_bins, self._even_edges(min(FINE, self.values.shape[1])), ends[:, 1:]])
        order = edges.argsort(kind="stable")
        edges = edges[self._lines, order]
        bins = np.insert((order < of_bins.shape[1]).cumsum(axis=1), 0, 0, axis=1)
        places = np.insert(edges, 0, -np.inf, axis=1)
        return self._cells(edges, self._count(edges), places, ends, bins, np.zeros(len(ends), bool))

    def without_mode(self) -> Cells | None:
        """For the columns that one value nearly fills, coarse cells of their other values."""
        middle = self._lines, self.sizes // 2
        modal = (self.ties[middle] >= MODAL * self.sizes)[:, 0]
        columns = np.array(list(self.samples))[modal]
        modes = dict(zip(columns, self.values[middle][modal, 0], strict=True))
        others = {}
        for at, mode in modes.items():
            a, b = (presorted.without(side, mode) for side in self.samples[at])
            if len(a) and len(b):
                others[at] = a, b
        if not others:
            return None
        cells = PooledQuantiles(others).coarse()
        return replace(
            cells, locate=lambda at, x: np.where(x == modes[at], -1, cells.locate(at, x))
        )

    def _even_edges(self, cells: int) -> np.ndarray:
        """Bin edges at `cells` even quantiles: (columns, 2 * cells), unsorted and padded with NaN.

        A heavily tied value gets an edge just above it too, and so a bin of its own.
        """
        at = self._lines, np.arange(cells) * self.sizes // cells
        knots = self.values[at]
        heavy = (self.ties[at] > np.maximum(1, self.sizes / cells / 2)) & (knots < np.inf)
        above = np.nextafter(knots, np.inf, out=np.full(knots.shape, np.nan), where=heavy)
        return np.hstack([knots, above])

    def _count(self, edges: np.ndarray) -> np.ndarray:
        """Histograms of shape (2, columns, edges + 1), with open bins at both ends."""
        below = np.zeros((2, len(edges), edges.shape[1] + 2))
        for line, (a, b) in enumerate(self.samples.values()):
            below[0, line, 1:], below[1, line, 1:] = len(a), len(b)
            own = edges[line, : edges[line].searchsorted(np.nan)]
            below[0, line, 1 : len(own) + 1] = a.searchsorted(own)
            below[1, line, 1 : len(own) + 1] = b.searchsorted(own)
        return np.diff(below)

    def _cells(
        self,
        edges: np.ndarray,
        counts: np.ndarray,
        places: np.ndarray,
        ends: np.ndarray,
        bins: np.ndarray,
        discrete: np.ndarray,
    ) -> Cells:
        """Drop the empty bins, and pack the rest as `Cells`.

        `counts` is (2, columns, bins). `places` gives each bin's value and `bins` its Jensen-
        Shannon bin. `ends` is (columns, 2): the range that scales the Wasserstein distance.
        """
        used, lines = counts[0] + counts[1] > 0, list(self.samples)
        widths = np.count_nonzero(used, axis=1)
        low, high = ends.T.repeat(widths, axis=1)
        steps = np.diff(places[used].clip(low, high), append=0) / np.where(
            high > low, high - low, 1
        )
        ends_bin = np.diff(bins[used], append=0) != 0
        lasts = widths.cumsum() - 1
        steps[lasts], ends_bin[lasts] = 0, True

        def locate(at: int, values: np.ndarray) -> np.ndarray:
            line = lines.index(at)
            inner = edges[line, np.flatnonzero(used[line])[1:] - 1]
            return np.where(np.isnan(values), -1, inner.searchsorted(values, "right"))

        return Cells(counts[:, used], widths, np.array(lines), locate, discrete, steps, ends_bin)


def _evenly_spaced(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """About `QUANTILE_SAMPLE` evenly spaced values from two sorted samples, unmerged."""
    stride = max(1, (len(a) + len(b)) // QUANTILE_SAMPLE)
    return np.concatenate([a[stride // 2 :: stride], b[stride // 2 :: stride]])


def _padded(lines: Sequence[np.ndarray]) -> np.ndarray:
    """Arrays of different lengths as the rows of a matrix, padded with NaN."""
    sizes = np.array([len(line) for line in lines])
    matrix = np.full((len(lines), sizes.max()), np.nan)
    matrix[np.arange(matrix.shape[1]) < sizes[:, None]] = np.concatenate(lines)
    return matrix
