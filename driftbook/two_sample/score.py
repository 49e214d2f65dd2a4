"""The severity paper's score of two sorted samples, which `severity` and `Monitor` build on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from driftbook.errors import InputError
from driftbook.printing import Printed
from driftbook.two_sample import presorted
from driftbook.two_sample.divergences import js_of_shares, smoothed_shares

WEIGHTS = (0.4, 0.3, 0.3)  # KS, scaled Wasserstein, Jensen-Shannon


@dataclass(frozen=True, repr=False)
class Score(Printed):
    """The paper's final score with its three parts; `wasserstein` is scaled by the range."""

    ks: float
    wasserstein: float
    js: float
    score: float


def score_sorted(
    a: np.ndarray, b: np.ndarray, edges: np.ndarray, weights: Sequence[float]
) -> Score:
    """The paper's score of two sorted samples, with Jensen-Shannon on the bins at `edges`."""
    ks, wasserstein = presorted.ks_statistic(a, b), presorted.raw_and_scaled_wasserstein(a, b)[1]
    shares = smoothed_shares(presorted.count_cells(a, b, edges))
    js = float(js_of_shares(*shares))
    return Score(ks, wasserstein, js, combine(ks, wasserstein, js, weights=weights))


def combine(ks: Any, wasserstein: Any, js: Any, *, weights: Sequence[float] = WEIGHTS) -> Any:
    """The weighted sum of three distances, given as numbers or arrays."""
    return weights[0] * ks + weights[1] * wasserstein + weights[2] * js


def check_weights(weights: Sequence[float]) -> None:
    three_numbers = np.shape(weights) == (3,) and np.asarray(weights).dtype.kind in "iuf"
    if not three_numbers or min(weights) < 0 or not np.isclose(sum(weights), 1):
        raise InputError(f"weights must be three numbers from 0 that add up to 1, not {weights}.")
