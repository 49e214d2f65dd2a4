"""Columns cut into a few bands, which serve both as segments and as the terms of a regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from driftbook.tables.pairing import Column, Sides
from driftbook.tables.pairing.privacy import FEWEST_ROWS, without_identities

FINE = np.array([0.05, 0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9, 0.95])
COARSE, ROWS_FOR_FINE = np.array([0.2, 0.4, 0.6, 0.8]), 1000
MOST_CATEGORIES = 100
RIDGE = 2  # rows' worth of doubt that a band matters


@dataclass(frozen=True)
class Banded:
    """`codes` count the bands of some rows. After them come rare values, and then missing ones."""

    name: str
    codes: np.ndarray
    labels: list[str]  # a category, or the highest number of a band
    ordered: bool
    exact: bool = False  # each band of numbers holds one value

    @classmethod
    def of(cls, column: Column, rows: np.ndarray, groups: Sides | None = None) -> Self:
        """The bands are the same for both sides, and know nothing of the outcomes."""
        column = without_identities(column, groups)
        values = np.concatenate(column.sides)[rows]
        if column.categories is None:
            return cls.of_numbers(str(column.name), values)
        size = len(column.categories)
        places = np.fmin(values, size).astype(np.intp)
        counts = np.bincount(places, minlength=size + 1)[:-1]
        common = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
        common = common[counts[common] >= 2 * FEWEST_ROWS]
        lookup = np.append(np.full(size, len(common)), len(common) + 1)
        lookup[common] = np.arange(len(common))
        return cls(str(column.name), lookup[places], [column.categories[c] for c in common], False)

    @classmethod
    def of_numbers(cls, name: str, values: np.ndarray) -> Self:
        """Quantile bins with round edges, or a bin for each value if they are few."""
        known = np.sort(values[np.isfinite(values)])
        cuts = FINE if len(known) >= ROWS_FOR_FINE else COARSE
        tops = np.unique(known)
        if not (exact := len(tops) <= len(FINE)):
            rounded = _rounded(known[(cuts * len(known)).astype(int)], known)
            tops = np.append(rounded[rounded < tops[-1]], np.inf)
        codes = np.where(np.isfinite(values), tops.searchsorted(values), len(tops) + 1)
        return cls(name, codes, [f"{top:z,.10g}" for top in tops], True, exact)

    @property
    def size(self) -> int:
        return len(self.labels) + 2

    def conditions(self, *, ranges: bool) -> tuple[np.ndarray, list[str]]:
        """The candidate segments, as masks of shape (segments, bands), and each in words.

        With `ranges`, an ordered column also gives intervals bounded at both ends.
        """
        labels, last = self.labels, len(self.labels) - 1
        spans = {(last + 2, last + 2): "missing"}
        for low in range(last + 1):
            for high in range(low, last + 1 if self.ordered else low + 1):
                if low == high and (self.exact or not self.ordered):
                    spans[low, high] = labels[low]
                elif low == 0:
                    spans[low, high] = f"at most {labels[high]}" if high < last else "present"
                elif high == last:
                    spans[low, high] = f"above {labels[low - 1]}"
                elif ranges:
                    spans[low, high] = f"above {labels[low - 1]} and at most {labels[high]}"
        lows, highs = np.array(list(spans)).T[..., None]
        return (np.arange(self.size) >= lows) & (np.arange(self.size) <= highs), list(
            spans.values()
        )


def _rounded(cuts: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Cuts rounded as far as their spacing allows, so they read well and are nobody's value."""
    cuts = np.unique(cuts).astype(float)
    gaps = np.diff(cuts, prepend=-np.inf, append=np.inf)
    room = np.minimum(np.minimum(gaps[:-1], gaps[1:]), known[-1] / 2 - known[0] / 2)
    digits = np.ceil(-np.log10(room / 3)).astype(int)
    return np.unique(
        [round(cut, places) for cut, places in zip(cuts.tolist(), digits.tolist(), strict=True)]
    )


def one_hot(columns: Sequence[Banded], *numbers: np.ndarray) -> sparse.csr_array:
    """A matrix with a 0/1 column for every band of every column, and then the `numbers`."""
    starts = np.cumsum([0, *(column.size for column in columns), *[1] * len(numbers)])
    places = [*(column.codes for column in columns), *(np.zeros(len(n), int) for n in numbers)]
    values = np.column_stack([*(np.ones(len(places[0])) for _ in columns), *numbers])
    indices = np.column_stack(places) + starts[:-1]
    pointers = np.arange(len(values) + 1) * values.shape[1]
    return sparse.csr_array((values.ravel(), indices.ravel(), pointers), (len(values), starts[-1]))


def ridge_penalty(size: int, free: int) -> np.ndarray:
    """What a ridge regression adds to its normal equations. The last `free` terms get none."""
    return np.diag(np.where(np.arange(size) < size - free, RIDGE, 1e-6))


def anova_z(column: Banded, values: np.ndarray) -> float:
    """A one-way analysis of variance of centred `values` across the bands, as a z-score."""
    counts, sums = (np.bincount(column.codes, each, column.size) for each in (None, values))
    squares, used = np.bincount(column.codes, values**2, column.size), counts >= FEWEST_ROWS
    if used.sum() < 2 or not squares.any():
        return 0.0
    noise = np.maximum(squares, counts * np.mean(values**2))[used]
    freedom = used.sum() - 1
    ratio = (sums[used] ** 2 / noise).sum() / freedom
    return float((np.cbrt(ratio) - 1 + 2 / 9 / freedom) * np.sqrt(4.5 * freedom))  # Wilson-Hilferty
