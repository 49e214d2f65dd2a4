"""Move each column of new data back onto the reference's distribution, keeping its order."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from driftbook.errors import InputError


class QuantileMap(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Send the value at each quantile of the current data to that quantile of the reference.

    `fit(reference)` learns where values should end up. `transform(batch)` ranks each value
    within its batch, which must have at least `min_rows` rows. After `adapt(recent)` it ranks
    against those rows instead, so that rows not seen before can be mapped one at a time.
    Missing and infinite values pass through unchanged.
    """

    def __init__(self, min_rows: int = 10) -> None:
        self.min_rows = min_rows

    def fit(self, X: Any, y: Any = None) -> Self:
        self.reference_ = [_sorted_finite(column) for column in self._checked(X, reset=True).T]
        self.recent_: list[np.ndarray] | None = None
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X)._checked(X).copy()  # the reference maps to itself

    def adapt(self, X: Any) -> Self:
        """Fix the map on a sample of the current data."""
        check_is_fitted(self)
        self.recent_ = self._ranking_sample(self._checked(X))
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        mapped = self._checked(X).copy(order="F")
        sources = self.recent_ or self._ranking_sample(mapped)
        for column, source, target in zip(mapped.T, sources, self.reference_, strict=True):
            if len(source) and len(target):
                values, counts = np.unique(source, return_counts=True)
                # Tied values share their average rank, so they stay tied.
                share = (counts.cumsum() - counts / 2) / len(source)
                images = np.interp(share * len(target) - 0.5, np.arange(len(target)), target)
                rows = np.flatnonzero(np.isfinite(column))
                rows = rows[column[rows].argsort()]  # interpolation is far quicker in order
                column[rows] = np.interp(column[rows], values, images)
        return mapped

    def _checked(self, X: Any, reset: bool = False) -> np.ndarray:
        return validate_data(self, X, reset=reset, dtype=float, ensure_all_finite=False)

    def _ranking_sample(self, X: np.ndarray) -> list[np.ndarray]:
        if len(X) < self.min_rows:
            raise InputError(
                f"Quantiles cannot be estimated from {len(X)} rows: "
                f"call adapt() with at least {self.min_rows} recent rows first."
            )
        return [_sorted_finite(column) for column in X.T]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _sorted_finite(column: np.ndarray) -> np.ndarray:
    return np.sort(column[np.isfinite(column)])
