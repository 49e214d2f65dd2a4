"""Columns reduced to small tables of counts, on which chance is cheap to simulate.

The tables of many columns lie end to end along the last axis, so that one array operation
serves them all.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftbook.two_sample.divergences import js_terms
from driftbook.two_sample.score import combine


@dataclass(frozen=True)
class Cells:
    """Several 2 x k contingency tables side by side: `counts` is (2, cells of all tables).

    No cell is empty on both sides, and no table on either. A "gap" is a cell's share of the
    reference less its share of the current rows.
    """

    counts: np.ndarray
    widths: np.ndarray  # the number of cells in each table
    columns: np.ndarray  # the position of the column that each table is of
    # Given a column's position, the cell of each raw value, or -1 for one that is not counted.
    locate: Callable[[int, np.ndarray], np.ndarray]
    # Whether each table's cells are single values. KS then compares any set of them, not only runs.
    discrete: np.ndarray
    # The distance from each cell to the next as a share of the range; None for categories.
    steps: np.ndarray | None = None
    # Whether each cell is the last of a Jensen-Shannon bin, if bins are wider than cells.
    ends_bin: np.ndarray | None = None

    def sum(self, by_cell: np.ndarray) -> np.ndarray:
        """From a value for each cell, the total of each table."""
        return np.add.reduceat(by_cell, self.starts, axis=-1)

    def each(self, by_table: np.ndarray) -> np.ndarray:
        """From a value for each table, that value in each of its cells."""
        return by_table.repeat(self.widths, axis=-1)

    def only(self, tables: np.ndarray) -> Cells:
        """The tables that a mask keeps."""
        if tables.all():
            return self
        kept = self.each(tables)
        return Cells(
            self.counts[:, kept],
            self.widths[tables],
            self.columns[tables],
            self.locate,
            self.discrete[tables],
            *(None if part is None else part[kept] for part in (self.steps, self.ends_bin)),
        )

    def parts(self, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """KS, scaled Wasserstein and JS, each (..., tables), for `gaps` of shape (..., cells)."""
        if self.steps is None or self.ends_bin is None:
            ks = self.sum(np.abs(gaps)) / 2
            return ks, ks, self.sum(js_terms(*self.sides(gaps))).clip(0)
        running = gaps.cumsum(axis=-1)  # each table's gaps add up to 0, so it starts afresh
        js = self._js(gaps, running)
        np.abs(running, out=running)
        ks = np.maximum.reduceat(running, self.starts, axis=-1)
        if self.discrete.any():
            ks = np.where(self.discrete, self.sum(np.abs(gaps)) / 2, ks)
        running *= self.steps.astype(gaps.dtype)
        return ks, self.sum(running), js

    def _js(self, gaps: np.ndarray, running: np.ndarray) -> np.ndarray:
        """Jensen-Shannon divergence of each table. `running` is the cumulative sum of `gaps`."""
        if self.ends_bin is not None and self.bins is not self:
            gaps = np.diff(running.compress(self.ends_bin, axis=-1), prepend=gaps.dtype.type(0))
        return self.bins.sum(js_terms(*self.bins.sides(gaps))).clip(0)

    def score(self, gaps: np.ndarray, weights: Sequence[float]) -> np.ndarray:
        """The paper's score of each table: shape (..., cells) to (..., tables)."""
        return combine(*self.parts(gaps), weights=weights)

    def sides(self, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two sides' shares that differ by `gaps` and pool to the observed shares."""
        pull = self.each(self.rows[0] / self.rows.sum(axis=0)).astype(gaps.dtype)
        current = self.pooled.astype(gaps.dtype) - gaps * pull
        return current + gaps, current

    @cached_property
    def bins(self) -> Cells:
        """The same tables, with a cell for each Jensen-Shannon bin."""
        if self.ends_bin is None or self.ends_bin.all():
            return self
        counts = np.diff(self.counts.cumsum(axis=1)[:, self.ends_bin], prepend=0)
        return Cells(counts, self.sum(self.ends_bin), self.columns, self.locate, self.discrete)

    @cached_property
    def starts(self) -> np.ndarray:
        return self.widths.cumsum() - self.widths

    @cached_property
    def rows(self) -> np.ndarray:
        return self.sum(self.counts)

    @cached_property
    def pooled(self) -> np.ndarray:
        return (self.counts[0] + self.counts[1]) / self.each(self.rows[0] + self.rows[1])

    @cached_property
    def gap(self) -> np.ndarray:
        p, q = self.counts / self.each(self.rows)
        return p - q


def category_cells(counts: dict[int, np.ndarray], *, merge_singles: bool = False) -> Cells:
    """From each side's count of each code, by column. Categories seen once can share a cell."""
    own = {at: both[0] + both[1] > merge_singles for at, both in counts.items()}
    tables = []
    for at, both in counts.items():
        singles = both[:, ~own[at]].sum(axis=1, keepdims=True)
        tables.append(np.hstack([both[:, own[at]], singles]) if singles.any() else both[:, own[at]])

    def locate(at: int, codes: np.ndarray) -> np.ndarray:
        cell = np.append(np.where(own[at], own[at].cumsum() - 1, own[at].sum()), -1)
        return cell[np.fmin(codes, len(cell) - 1).astype(np.intp)]

    widths, columns = np.array([table.shape[1] for table in tables]), np.array(list(counts))
    return Cells(np.hstack(tables).astype(float), widths, columns, locate, widths > 0)


def missing_cells(columns: np.ndarray, present: np.ndarray, rows: np.ndarray) -> Cells:
    """Two cells a column: rows with a value and rows without. Counts are by side and column."""
    counts = np.stack([present, rows - present], axis=2)[:, columns].reshape(2, -1)
    widths = np.full(len(columns), 2)
    return Cells(counts.astype(float), widths, columns, lambda _, x: 1 * np.isnan(x), widths > 0)
