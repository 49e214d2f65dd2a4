"""The severity paper's combined scores for one column, and its three levels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.errors import InputError
from analysis.printing import Printed
from analysis.scoring import distances, presorted

WEIGHTS = (0.4, 0.3, 0.3)  # KS, scaled Wasserstein, Jensen-Shannon
FIRST_WEIGHTS = (0.5, 0.3, 0.2)  # KS, KL, Anderson-Darling over the log of the rows
THRESHOLDS = (0.05, 0.1)
LEVELS = ("none", "low", "significant")


@dataclass(frozen=True, repr=False)
class Score(Printed):
    """The paper's final score with its three parts; `wasserstein` is scaled by the range."""

    ks: float
    wasserstein: float
    js: float
    score: float


def paper_score(
    reference: ArrayLike, current: ArrayLike, *, weights: Sequence[float] = WEIGHTS
) -> Score:
    """The paper's final score of `current` against `reference`, from 0 to 1.

    `weights` are those of KS, scaled Wasserstein and Jensen-Shannon.
    """
    check_weights(weights)
    a, b = distances.sorted_samples(reference, current)
    return score_sorted(a, b, presorted.bin_edges(a, b), weights)


def score_sorted(
    a: np.ndarray, b: np.ndarray, edges: np.ndarray, weights: Sequence[float]
) -> Score:
    ks, wasserstein = presorted.largest_gap(a, b), presorted.moves(a, b)[1]
    shares = distances.smoothed_shares(presorted.count_cells(a, b, edges))
    js = float(distances.js_of_shares(*shares))
    return Score(ks, wasserstein, js, combine(ks, wasserstein, js, weights=weights))


def combine(ks: Any, wasserstein: Any, js: Any, *, weights: Sequence[float] = WEIGHTS) -> Any:
    """The weighted sum of three distances, given as numbers or arrays."""
    return weights[0] * ks + weights[1] * wasserstein + weights[2] * js


def combine_first(ks: float, kl: float, anderson_darling: float, rows: int) -> float:
    """The paper's first score from its parts; `rows` counts both samples."""
    return float(combine(ks, kl, anderson_darling / np.log(rows), weights=FIRST_WEIGHTS))


def first_score(reference: ArrayLike, current: ArrayLike) -> float:
    """The paper's first score of `current` against `reference`, which grows with their size."""
    a, b = distances.sorted_samples(reference, current)
    parts = distances.ks(a, b), distances.kl(a, b), distances.anderson_darling(a, b)
    return combine_first(*parts, len(a) + len(b))


def second_score(
    reference: ArrayLike, current: ArrayLike, *, weights: Sequence[float] = WEIGHTS
) -> float:
    """`paper_score` of `reference` and `current` at these `weights`, with Wasserstein unscaled."""
    parts = paper_score(reference, current, weights=weights)
    return combine(parts.ks, distances.wasserstein(reference, current), parts.js, weights=weights)


def level_of(score: float, thresholds: Sequence[float] = THRESHOLDS) -> str:
    """The level a score falls in; a score on a threshold takes the higher level."""
    if np.isnan(score):
        raise InputError("A missing score has no level.")
    return LEVELS[rank_of(score, thresholds)]


def rank_of(scores: Any, thresholds: Sequence[float] = THRESHOLDS) -> Any:
    """The position in `LEVELS` of a score, or of each of an array."""
    return np.searchsorted(thresholds, scores, "right")


def rank_of_change(effect: Any, high: Any, thresholds: Sequence[float] = THRESHOLDS) -> Any:
    """The same for a change that is more than chance. It is none only if its whole interval is."""
    return rank_of(np.maximum(effect, np.minimum(high, thresholds[0])), thresholds)


def worst(levels: Iterable[str]) -> str:
    return max(levels, key=LEVELS.index, default="none")


def column_scores(reference: pd.DataFrame, current: pd.DataFrame) -> pd.Series:
    """The paper's score for each numeric column with values on both sides; one 0 if none has."""
    names = reference.select_dtypes(["number", "bool"]).columns
    old, new = (side[names].to_numpy(float, na_value=np.nan).T for side in (reference, current))
    present = ~np.isnan(old).all(axis=1) & ~np.isnan(new).all(axis=1)
    scores = [paper_score(a, b).score for a, b in zip(old[present], new[present], strict=True)]
    return pd.Series(scores, names[present]) if scores else pd.Series([0.0])


def scale_on_history(values: ArrayLike, history: ArrayLike) -> np.ndarray:
    """The paper's optional min-max scaling: 0 at the smallest past value, 1 at the largest.

    `history` has a row for each past comparison and, like `values`, a column for each distance.
    """
    past, now = np.asarray(history, dtype=float), np.asarray(values, dtype=float)
    if not past.ndim or len(past) < 2 or not np.isfinite(past).all():
        raise InputError("Scaling on history needs at least two past values, all finite.")
    low, span = past.min(axis=0), np.ptp(past, axis=0)
    return np.where(span > 0, (now - low) / np.where(span > 0, span, 1), now > low).clip(0, 1)


def check_weights(weights: Sequence[float]) -> None:
    if not _numbers(weights, 3) or min(weights) < 0 or not np.isclose(sum(weights), 1):
        raise InputError(f"weights must be three numbers from 0 that add up to 1, not {weights}.")


def check_thresholds(thresholds: Sequence[float]) -> None:
    if not _numbers(thresholds, 2) or not 0 < thresholds[0] <= thresholds[1]:
        raise InputError(f"thresholds must be two positive numbers, low first, not {thresholds}.")


def _numbers(values: Any, count: int) -> bool:
    return np.shape(values) == (count,) and np.asarray(values).dtype.kind in "iuf"
