"""Estimate a classifier's accuracy on rows that have no labels yet.

Both estimates sort rows into strata, measure accuracy in each on the labelled reference, and
average with the current rows' shares. They assume that accuracy within a stratum has not moved, so
neither can see a change in how labels follow from features. The reference must be rows the model
was not trained on.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
lazy from sklearn.ensemble import HistGradientBoostingClassifier
lazy from sklearn.model_selection import StratifiedKFold, cross_val_predict

from driftbook.errors import InputError
from driftbook.harm.probabilities import as_labelled, as_probabilities
from driftbook.printing import Printed
from driftbook.tables.pairing import pair

MIN_ROWS = 20
MAX_WEIGHTING_ROWS = 20_000  # a side; past this the assumption, not sampling, limits the estimate


@dataclass(frozen=True, repr=False)
class AccuracyEstimate(Printed):
    """The interval covers sampling error on both sides, not a failure of the assumption."""

    accuracy: float
    low: float
    high: float
    reference_accuracy: float
    unmatched: float  # share of current rows with next to no reference rows like them

    @property
    def drop(self) -> float:
        return self.reference_accuracy - self.accuracy


def by_confidence(
    reference_scores: ArrayLike,
    reference_labels: ArrayLike,
    current_scores: ArrayLike,
    *,
    level: float = 0.95,
) -> AccuracyEstimate:
    """Credit each current prediction with the accuracy of equally confident reference ones.

    Scores are class probabilities, a column a class, or for two classes the probability of class 1.
    They need not be calibrated. The prediction is the most probable class.

    The result has the estimated `accuracy`, its interval `low` to `high` at this `level`, and its
    `drop` from `reference_accuracy`. `unmatched` is the share of rows unlike the reference.

    That interval is for sampling alone, and on real dated tables it mostly misses the truth. The
    one from `compare` allows for how wrong such estimates have been.

    Args:
        reference_scores, reference_labels: Scores and labels of rows that the model was not trained
            on.
        current_scores: Its scores for the rows without labels.
    """
    reference, labels = as_labelled(reference_scores, reference_labels)
    current = as_probabilities(current_scores, classes=reference.shape[1])
    pooled = np.concatenate([reference, current])
    predicted, confidence = pooled.argmax(axis=1), pooled.max(axis=1)
    strata = np.zeros(len(pooled), dtype=int)
    for label in np.unique(predicted):
        rows = predicted == label
        bands = _bands(confidence[rows], int(rows[: len(reference)].sum()))
        strata[rows] = strata.max() + 1 + bands
    return _stratified(predicted[: len(reference)] == labels, strata, level)


def by_importance(
    reference: Any, correct: ArrayLike, current: Any, *, level: float = 0.95, rng: Any = 0
) -> AccuracyEstimate:
    """Weight each reference row by how much more common rows like it have become.

    `reference` and `current` are feature tables and `correct` says which reference rows the model
    got right. Weights are constant within bands of a cross-validated classifier's belief that a row
    is current, which keeps a single row from taking all the weight.

    The result has the same fields as that of `by_confidence`, with an interval at this `level`.
    `rng` sets the folds, and samples the rows of a large table.
    """
    columns = pair(reference, current, independent=True).columns
    if not columns:
        raise InputError("The two tables have no column that can be compared.")
    old = np.column_stack([column.reference for column in columns])
    new = np.column_stack([column.current for column in columns])
    right = np.asarray(correct)
    if right.shape != (len(old),) or not np.isin(right, (0, 1)).all():
        raise InputError("`correct` needs one true or false value for each reference row.")
    if min(len(old), len(new)) < MIN_ROWS:
        raise InputError(f"Importance weighting needs at least {MIN_ROWS} rows a side.")
    rng = np.random.default_rng(rng)
    kept, sampled = (rng.permutation(len(side))[:MAX_WEIGHTING_ROWS] for side in (old, new))
    pooled = np.concatenate([old[kept], new[sampled]])
    # Trees need only the order, and this gives missing and infinite values a place in it.
    ranks = np.column_stack([np.unique(values, return_inverse=True)[1] for values in pooled.T])
    is_current = np.arange(len(pooled)) >= len(kept)
    trees = HistGradientBoostingClassifier(
        learning_rate=0.2, max_iter=25, max_leaf_nodes=6, max_bins=32, early_stopping=False
    )
    belief = cross_val_predict(
        trees, ranks, is_current, cv=StratifiedKFold(3), method="decision_function"
    )
    return _stratified(right[kept].astype(bool), _bands(belief, len(kept)), level)


def _bands(values: np.ndarray, labelled: int) -> np.ndarray:
    """Each value's quantile bin. There are more bins when there are more `labelled` rows."""
    # The cube-root rule for histograms, with at least 15 labels in each bin.
    count = max(1, min(labelled // 15, round(1.5 * labelled ** (1 / 3))))
    edges = np.unique(np.quantile(values, np.arange(1, count) / count))
    # A value that many rows share, such as a confidence of exactly 1, gets a band to itself.
    tied = edges[(values[:, None] == edges).sum(axis=0) > len(values) / (2 * count)]
    return np.searchsorted(edges, values) + np.searchsorted(tied, values, side="right")


def _stratified(correct: np.ndarray, strata: np.ndarray, level: float) -> AccuracyEstimate:
    """The post-stratified accuracy and its interval.

    `strata` lists the reference rows first, then the current ones; `correct` covers the reference.
    """
    if not 0 < level < 1:
        raise InputError("The level of an interval lies between 0 and 1.")
    size = strata.max() + 1
    old, new = strata[: len(correct)], strata[len(correct) :]
    rows, hits = np.bincount(old, minlength=size), np.bincount(old, correct, minlength=size)
    share = np.bincount(new, minlength=size) / len(new)
    # A stray row or two cannot vouch for a crowd.
    usable = (rows >= 5) | (share * len(old) < 10 * rows)
    unmatched = float(share[~usable].sum())
    share, hits, rows = share[usable], hits[usable], rows[usable]
    matched = float(share @ (hits / rows))
    # Shrinking towards a half keeps a small stratum with no errors from claiming certainty.
    rate = (hits + 0.5) / (rows + 1)
    variance = (rate * (1 - rate)) @ (share**2 / rows + share / len(new))
    margin = float(ndtri((1 + level) / 2) * np.sqrt(variance))
    return AccuracyEstimate(
        accuracy=matched + unmatched * float(correct.mean()),
        low=max(0.0, matched - margin),
        high=min(1.0, matched + unmatched + margin),
        reference_accuracy=float(correct.mean()),
        unmatched=unmatched,
    )
