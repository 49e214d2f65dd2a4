"""A small model of a large model's recent mistakes, which is added to its forecasts.

It is a ridge regression on the features, the forecast, and the likeness of a row to some landmark
rows. It takes milliseconds, and gets only the weight that its own record has earned.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from driftbook.parallel import one_blas_thread

LANDMARKS, MOST_ROWS = 200, 2000  # the rows are those kept of each window
RIDGE, LINEAR = 1, 2  # the penalty, and the scale of the straight terms against the curved ones
FADING, RECORD_FADING = 0.5, 0.7  # the weight left after each window, on rows and on the record
FIRST_WEIGHT = 0.5
FAR = 4  # standard deviations, beyond which nothing is extrapolated


@dataclass(frozen=True)
class _Window:
    features: np.ndarray
    forecast: np.ndarray
    residuals: np.ndarray  # expected ones until the outcomes come
    fresh: bool


class Correction:
    """Forecasts have a column for each class, or one for an amount. `memory` is in windows."""

    def __init__(self, memory: int = 3) -> None:
        self.marked: deque[_Window] = deque(maxlen=memory)
        self.waiting: deque[_Window] = deque()
        # A model just retrained has learnt from the same mistakes, so it has a record of its own.
        self.records = {False: np.zeros(2), True: np.zeros(2)}

    def weight(self, *, fresh: bool) -> float:
        """The least-squares slope of real residuals on predicted ones, kept between 0 and 1."""
        sum_xy, sum_xx = self.records[fresh]
        if not sum_xx:
            return FIRST_WEIGHT if self.marked and not fresh else 0.0
        return float(np.clip(sum_xy / sum_xx, 0, 1))

    def applied(
        self, features: np.ndarray, forecast: np.ndarray, *, fresh: bool, amounts: bool
    ) -> np.ndarray:
        """The corrected forecast. The window is queued, until `learn` is given its outcomes.

        `fresh`: the large model was retrained for this window. `amounts`: this is regression.
        """
        with one_blas_thread():
            expected = (
                self._predicted_residuals(features, forecast) if self.marked else 0 * forecast
            )
        self.waiting.append(_Window(features, forecast, expected, fresh))
        corrected = forecast + self.weight(fresh=fresh) * expected
        if not amounts:
            corrected = corrected.clip(1e-12)
            return corrected / corrected.sum(axis=1, keepdims=True)
        outcomes = [forecast, *(each.forecast + each.residuals for each in self.marked)]
        return corrected.clip(0) if min(map(np.min, outcomes)) > -1e-9 else corrected

    def learn(self, targets: np.ndarray) -> None:
        """Take the outcomes of the oldest queued window: one-hot or amounts, NaN if unknown."""
        made, known = self.waiting.popleft(), np.flatnonzero(~np.isnan(targets[:, 0]))
        if not len(known):
            return
        rows, width = known[:: len(known) // (MOST_ROWS + 1) + 1], targets.shape[1]
        forecast, expected = (
            _widened(made.forecast[rows], width),
            _widened(made.residuals[rows], width),
        )
        residuals = targets[rows] - forecast
        self.records[made.fresh] *= RECORD_FADING
        self.records[made.fresh] += (expected * residuals).sum(), (expected**2).sum()
        self.marked.append(_Window(made.features[rows], forecast, residuals, made.fresh))

    def _predicted_residuals(self, features: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        """Kernel ridge regression of recent residuals, predicted for the new rows.

        Older windows weigh less. The result has the shape of `forecast`: (rows, classes).
        """
        past, width = self.marked, forecast.shape[1]
        residuals = np.vstack([_widened(each.residuals, width) for each in past])
        known = len(residuals)
        blocks = (
            np.vstack([*(each.features for each in past), features]),
            np.vstack([*(_widened(each.forecast, width) for each in past), forecast]),
        )
        terms = _nystrom_features(
            np.hstack([_standardised(block, known) for block in blocks]), known
        )
        weights = np.repeat(FADING ** np.arange(len(past))[::-1], [len(w.residuals) for w in past])
        weighted = terms[:known] * np.sqrt(weights)[:, None]
        squares = weighted.T @ weighted + RIDGE * np.eye(terms.shape[1])
        return terms[known:] @ np.linalg.solve(
            squares, terms[:known].T @ (weights[:, None] * residuals)
        )


def _widened(forecast: np.ndarray, width: int) -> np.ndarray:
    """With a column of zeros for each class that has turned up since."""
    return np.pad(forecast, [(0, 0), (0, width - forecast.shape[1])])


def _standardised(block: np.ndarray, known: int) -> np.ndarray:
    """Scaled by the first `known` rows, so that a row's length is about 1."""
    centre, spread = block[:known].mean(axis=0), block[:known].std(axis=0)
    varies = spread > 1e-9 * np.abs(centre)
    scaled = (block[:, varies] - centre[varies]) / spread[varies]
    return scaled.clip(-FAR, FAR) / np.sqrt(max(int(varies.sum()), 1))


def _nystrom_features(rows: np.ndarray, known: int) -> np.ndarray:
    """A constant, the inputs, and Nystrom features of a Gaussian kernel: (rows, terms).

    The landmarks are taken from the first `known` rows.
    """
    places = np.linspace(0, known - 1, min(LANDMARKS, known)).astype(int)
    lengths = (rows**2).sum(axis=1) / 2
    likeness = np.exp(rows @ rows[places].T - lengths[:, None] - lengths[places])
    root = np.linalg.cholesky(likeness[places] + 1e-4 * np.eye(len(places)))
    curved = solve_triangular(root, likeness.T, lower=True, check_finite=False).T
    return np.hstack([np.ones((len(rows), 1)), LINEAR * rows, curved])
