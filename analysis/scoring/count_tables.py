"""A column reduced to a small table of counts, on which chance is cheap to simulate.

Cells are drawn from the pooled values without looking at which side a row is on. Shuffling
rows between the sides therefore leaves the cells as they are and changes only the counts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.scoring import presorted
from analysis.scoring.distances import js_of_shares, shares
from analysis.scoring.score import combine

COARSE = 32  # cells for the effect and the test
FINE = 256  # cells, besides the paper's bins, for imitating the paper's score
OUTLINE = 2048  # pooled values from which cells are placed
TRIMMED = 0.001  # share of each tail left out of the range that scales the effect


@dataclass(frozen=True)
class Cells:
    """Rows of each side in each cell. No cell is empty on both sides."""

    counts: np.ndarray
    # The cell of each raw value, or -1 for a value that is not counted.
    locate: Callable[[np.ndarray], np.ndarray]
    # The distance from each cell to the next as a share of the range; None for categories.
    steps: np.ndarray | None = None
    # Whether each cell is one value. The KS part then compares any set of cells, not only runs.
    discrete: bool = True
    # The first cell of each Jensen-Shannon bin, if bins are wider than cells.
    bins: np.ndarray | None = None

    def parts(self, p: np.ndarray, q: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """KS, scaled Wasserstein and JS for shares of these cells, along the last axis."""
        gap = p - q
        if self.discrete:
            ks = move = np.abs(gap).sum(axis=-1) / 2
        if self.steps is not None:
            running = np.abs(gap[..., :-1].cumsum(axis=-1))
            move = np.einsum("...k,k", running, self.steps)
            if not self.discrete:
                ks = running.max(axis=-1, initial=0)
        if self.bins is not None:
            p, q = (np.add.reduceat(side, self.bins, axis=-1) for side in (p, q))
        return ks, move, js_of_shares(p, q)

    def score(self, gaps: np.ndarray, weights: Sequence[float]) -> np.ndarray:
        """The score if the reference's shares exceeded the current ones by `gaps`."""
        return combine(*self.parts(*self.sides(gaps)), weights=weights)

    def sides(self, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two sides' shares that differ by `gaps` and pool to the observed shares."""
        current = self.pooled - gaps * (self.counts[0].sum() / self.counts.sum())
        return current + gaps, current

    @property
    def pooled(self) -> np.ndarray:
        return shares(self.counts[0] + self.counts[1])

    @property
    def gap(self) -> np.ndarray:
        p, q = shares(self.counts)
        return p - q


def outline(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Evenly spaced values of the merged sorted samples; all of them if there are few."""
    stride = max(1, (len(a) + len(b)) // OUTLINE)
    return np.sort(np.concatenate([a[stride // 2 :: stride], b[stride // 2 :: stride]]))


def coarse_cells(a: np.ndarray, b: np.ndarray) -> Cells:
    """Cells of about equal weight, whose range ignores the most extreme values."""
    values = outline(a, b)
    distinct = values[1:][values[1:] != values[:-1]]
    discrete = len(distinct) < min(COARSE, len(values) / 4)
    edges, counts = _occupied(a, b, distinct if discrete else _even_edges(values, COARSE))
    pooled = shares(counts.sum(axis=0))
    trim = min(max(1, int(TRIMMED * len(values))), (len(values) - 1) // 2)
    low, high = values[[trim, -1 - trim]].clip(-presorted.HUGE, presorted.HUGE)
    centres = pooled.cumsum() - pooled / 2
    middles = values[(centres * len(values)).astype(int)]
    steps = np.diff(middles.clip(low, high)) / (high - low or 1)
    # Jensen-Shannon saturates on thin bins, so give each about ten rows of the smaller side.
    wanted, bins = max(2, min(len(a), len(b)) // 10), None
    if not discrete and wanted < len(pooled):
        bins = np.flatnonzero(np.diff(np.floor(centres * wanted), prepend=-1))
    return Cells(counts, _locator(edges), steps, discrete, bins)


def fine_cells(a: np.ndarray, b: np.ndarray, bin_edges: np.ndarray) -> Cells:
    """Cells that keep the paper's bins and range, and on which its score is nearly exact."""
    low, high = presorted.finite_range(a, b)
    even = _even_edges(outline(a, b), FINE)
    edges, counts = _occupied(a, b, np.unique(np.concatenate([bin_edges, even, [high]])))
    firsts = np.minimum(_first_from(a, edges), _first_from(b, edges))
    steps = np.diff(firsts.clip(low, high), prepend=low) / (high - low or 1)
    bin_of_cell = bin_edges.searchsorted(np.append(min(a[0], b[0]), firsts), "right")
    bins = np.flatnonzero(np.diff(bin_of_cell, prepend=-1))
    return Cells(counts, _locator(edges), steps, False, bins)


def category_cells(counts: np.ndarray, *, merge_singles: bool = False) -> Cells:
    """Cells from each side's count of each code. Categories seen just once can share a cell."""
    total = counts.sum(axis=0)
    own = total > (1 if merge_singles else 0)
    cell = np.append(np.where(own, own.cumsum() - 1, own.sum()), -1)
    merged = np.column_stack([counts[:, own], counts[:, ~own].sum(axis=1)]).astype(float)
    return Cells(
        merged if merged[:, -1].any() else merged[:, :-1],
        lambda codes: cell[np.fmin(codes, len(total)).astype(np.intp)],
    )


def missing_cells(present: Sequence[int], rows: Sequence[int]) -> Cells:
    """Two cells: rows with a value and rows without."""
    counts = np.column_stack([present, np.subtract(rows, present)]).astype(float)
    return Cells(counts, lambda values: np.isnan(values).astype(np.intp))


def cells_off_mode(a: np.ndarray, b: np.ndarray) -> Cells | None:
    """If one value fills three quarters of the column, coarse cells of the other values."""
    mode = presorted.pooled_value(a, b, (len(a) + len(b)) // 2)
    filled = sum(side.searchsorted(mode, "right") - side.searchsorted(mode) for side in (a, b))
    if filled < 0.75 * (len(a) + len(b)):
        return None
    a, b = presorted.without(a, mode), presorted.without(b, mode)
    if not (len(a) and len(b)):
        return None
    cells = coarse_cells(a, b)
    return replace(cells, locate=lambda values: np.where(values == mode, -1, cells.locate(values)))


def _even_edges(values: np.ndarray, cells: int) -> np.ndarray:
    """Edges at even ranks. A value that fills half a cell is also closed off above."""
    at = np.arange(cells) * len(values) // cells
    knots = np.unique(values[at])
    ends = values.searchsorted(knots, "right")
    heavy = (ends - values.searchsorted(knots) > max(1, len(values) / cells / 2)) & (knots < np.inf)
    return np.union1d(knots, np.nextafter(knots[heavy], np.inf))


def _occupied(a: np.ndarray, b: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts = presorted.count_cells(a, b, edges)
    used = np.flatnonzero(counts[0] + counts[1])
    return edges[used[1:] - 1], counts[:, used]


def _first_from(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    at = values.searchsorted(edges)
    return np.where(at < len(values), values.take(at, mode="clip"), np.inf)


def _locator(edges: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    return lambda values: np.where(np.isnan(values), -1, edges.searchsorted(values, "right"))
