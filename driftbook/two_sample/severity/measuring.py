"""What can be read off a batch of columns before any shuffle: the paper's score, and counts."""

from collections.abc import Sequence

import numpy as np

from driftbook.tables.pairing import Column, Sides
from driftbook.two_sample import presorted
from driftbook.two_sample.score import combine, score_sorted
from driftbook.two_sample.severity.count_tables import Cells, category_cells, missing_cells
from driftbook.two_sample.severity.numeric_cells import FINE, PooledQuantiles

ASPECTS = ("values", "non-modal values", "missingness")
SIDES = ("reference", "current")


class Measured:
    """What a batch of columns shows before any permutation.

    `facts` maps each field of the result to an array of shape (columns,). `aspects` has the count
    tables that are tested. `scored_on` has finer ones, which imitate the paper's score to find its
    bias.
    """

    def __init__(self, columns: Sequence[Column], weights: Sequence[float]) -> None:
        size, rows = len(columns), np.array([[*map(len, c.sides)] for c in columns]).T
        self.aspects: list[tuple[str, Cells]] = []
        self.scored_on: list[Cells] = []
        self._parts, self._present = np.zeros((3, size)), np.zeros((2, size), int)
        self.facts = {
            "kind": np.where([c.categories is None for c in columns], "numeric", "categorical"),
            "unseen": np.fromiter([()] * size, object),
            "unseen_share": np.zeros(size),
            **{f"infinite_{side}": np.zeros(size, int) for side in SIDES},
        }
        self._numbers(
            {at: c.sort() for at, c in enumerate(columns) if c.categories is None}, weights
        )
        self._categories({at: c for at, c in enumerate(columns) if c.categories is not None})
        self._gaps(rows)
        self.facts |= dict(zip(("ks", "wasserstein", "js"), self._parts, strict=True))
        self.facts["score"] = combine(*self._parts, weights=weights)
        for side, present, total in zip(SIDES, self._present, rows, strict=True):
            self.facts[f"missing_{side}"] = 1 - present / total

    def _score_on(self, cells: Cells) -> None:
        """Take these tables as the basis of their columns' paper scores."""
        self.scored_on.append(cells)
        # Running totals leave a trace of one table in the next.
        self._parts[:, cells.columns] = np.round(cells.parts(cells.gap), 13)

    def _numbers(self, samples: dict[int, Sides], weights: Sequence[float]) -> None:
        """Add the facts and tables of numeric columns, given as sorted samples by position."""
        for at, sides in samples.items():
            self._present[:, at] = len(sides[0]), len(sides[1])
            for name, side in zip(SIDES, sides, strict=True):
                if len(side) and (side[0] == -np.inf or side[-1] == np.inf):
                    self.facts[f"infinite_{name}"][at] = np.isinf(side).sum()
        if not (samples := {at: (a, b) for at, (a, b) in samples.items() if len(a) and len(b)}):
            return
        quantiles, edges = (
            PooledQuantiles(samples),
            [presorted.bin_edges(*s) for s in samples.values()],
        )
        self.aspects.append(("values", quantiles.coarse()))
        if without_mode := quantiles.without_mode():
            self.aspects.append(("non-modal values", without_mode))
        self._score_on(quantiles.fine(edges))
        for (at, (a, b)), own in zip(samples.items(), edges, strict=True):
            if len(a) + len(b) > FINE:
                exact = score_sorted(a, b, own, weights)
                self._parts[:, at] = exact.ks, exact.wasserstein, exact.js

    def _categories(self, columns: dict[int, Column]) -> None:
        """Add the facts and tables of categorical columns, given by position."""
        counts = {at: column.counts() for at, column in columns.items()}
        for at, (old, new) in counts.items():
            self._present[:, at] = old.sum(), new.sum()
            if len(codes := np.flatnonzero((old == 0) & (new > 0))):
                names, codes = (
                    columns[at].categories or (),
                    codes[np.argsort(-new[codes], stable=True)],
                )
                self.facts["unseen"][at] = tuple(names[code] for code in codes)
                self.facts["unseen_share"][at] = new[codes].sum() / len(columns[at].current)
        if counts := {at: both for at, both in counts.items() if self._present[:, at].all()}:
            self.aspects.append(("values", category_cells(counts, merge_singles=True)))
            self._score_on(category_cells(counts))

    def _gaps(self, rows: np.ndarray) -> None:
        """Add tables of present against missing. `rows` is (2, columns)."""
        total = self._present.sum(axis=0)
        if len(columns := np.flatnonzero((total > 0) & (total < rows.sum(axis=0)))):
            cells = missing_cells(columns, self._present, rows)
            self.aspects.append(("missingness", cells))
            # With no values to compare, the score is that of being missing.
            if (one_sided := self._present[:, columns].min(axis=0) == 0).any():
                self._score_on(cells.only(one_sided))
