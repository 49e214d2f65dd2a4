"""The severity paper's combined scores for one column, and its three levels."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.scoring import distances
from driftbook.errors import InputError
from driftbook.two_sample import presorted
from driftbook.two_sample.score import WEIGHTS, Score, check_weights, combine, score_sorted

FIRST_WEIGHTS = (0.5, 0.3, 0.2)  # KS, KL, Anderson-Darling over the log of the rows


def paper_score(
    reference: ArrayLike, current: ArrayLike, *, weights: Sequence[float] = WEIGHTS
) -> Score:
    """The paper's final score of `current` against `reference`, from 0 to 1.

    `weights` are those of KS, scaled Wasserstein and Jensen-Shannon.
    """
    check_weights(weights)
    a, b = distances.sorted_samples(reference, current)
    return score_sorted(a, b, presorted.bin_edges(a, b), weights)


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
