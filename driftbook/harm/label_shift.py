"""Check that a change is label shift before correcting for it.

Under label shift the new rows are the old classes in new proportions. So a quantity that averages
zero within every old class must average zero in the new rows, whatever the proportions. The check
builds such quantities from the scores and features, and tests each one.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr

from driftbook.errors import InputError, require_alpha
from driftbook.harm.prior import SINGULAR, adjust_prior, class_means, em_prior
from driftbook.harm.probabilities import as_labelled, as_probabilities, shaped_like
from driftbook.harm.recalibration import recalibrate
from driftbook.printing import Printed
from driftbook.tables.pairing.encoding import as_matrices

MIN_CLASS_ROWS = 10
MIN_NEW_ROWS = 30
VANISHING = 0.25  # of a class's old share


@dataclass(frozen=True)
class LabelShiftCheck:
    plausible: bool
    reason: str
    p_value: float  # small when no mix of the old classes explains the new rows; NaN if untestable
    standard_error: np.ndarray  # of each class's share as soft BBSE estimates it


@dataclass(frozen=True, repr=False)
class PriorCorrection(Printed):
    applied: bool
    reason: str
    scores: np.ndarray  # corrected if `applied`, and otherwise as they were given
    old_prior: np.ndarray
    prior: np.ndarray  # the new shares if `applied`, and otherwise the old ones
    check: LabelShiftCheck = field(repr=False)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"old_prior": self.old_prior, "prior": self.prior})


def correct_prior(
    old_scores: ArrayLike,
    old_labels: ArrayLike,
    new_scores: ArrayLike,
    *,
    old_features: Any = None,
    new_features: Any = None,
    alpha: float = 0.01,
) -> PriorCorrection:
    """Move the new scores to the new class shares, unless that is unsafe; then say why.

    The old rows must be held out from training: they calibrate the scores, which EM relies on.
    EM's estimate is drawn back towards the old shares by as much as it may be sampling noise.
    Pass the features when you have them. They expose changes that the scores alone cannot.

    `alpha` is the chance of refusing a true label shift. The result has `applied`, the `reason`,
    the `scores` to use either way, and the class shares `old_prior` and `prior`.

    Args:
        old_scores, old_labels: Scores and labels of rows that the model was not trained on.
        new_scores: Its scores for the rows without labels.
        old_features, new_features: The two tables of features, or neither.
    """
    old, truth = as_labelled(old_scores, old_labels)
    new = as_probabilities(new_scores, classes=old.shape[1])
    check = check_label_shift(
        old, truth, new, old_features=old_features, new_features=new_features, alpha=alpha
    )
    old_prior = np.bincount(truth, minlength=old.shape[1]) / len(truth)
    reason = check.reason
    if check.plausible:
        calibrate = recalibrate(old, truth, method="platt")
        old, new = calibrate(old), calibrate(new)
        prior = em_prior(new, old.mean(axis=0))
        # A weak model reads any general fall in a class's scores as that class dying out. So
        # does a fair one, when a single score per row is all there is to contradict it.
        needed = 0.9 if len(prior) == 2 and old_features is None else 0.5
        recognised = class_means(old, truth, len(prior)).diagonal() > needed
        collapsed = (prior < VANISHING * old_prior) & ~recognised
        if not collapsed.any():
            prior = _shrunk(prior, old_prior, check.standard_error)
            adjusted = shaped_like(new_scores, adjust_prior(new, old.mean(axis=0), prior))
            return PriorCorrection(True, reason, adjusted, old_prior, prior, check)
        lost = collapsed.argmax()
        reason = (
            f"the estimate for class {lost} collapses from {old_prior[lost]:.1%} to"
            f" {prior[lost]:.1%}, and the model recognises that class too poorly to support this"
        )
    return PriorCorrection(False, reason, np.array(new_scores, float), old_prior, old_prior, check)


def check_label_shift(
    old_scores: ArrayLike,
    old_labels: ArrayLike,
    new_scores: ArrayLike,
    *,
    old_features: Any = None,
    new_features: Any = None,
    alpha: float = 0.01,
) -> LabelShiftCheck:
    """Could the new rows be the old classes in other proportions?

    True label shift is rejected in about `alpha` of samples or fewer. Passing is not proof: a
    change in the labels that leaves the features alone passes every check made without labels.
    """
    old, truth = as_labelled(old_scores, old_labels)
    classes = old.shape[1]
    new = as_probabilities(new_scores, classes=classes)
    require_alpha(alpha)
    pooled, names = _pool(old, new, old_features, new_features)
    counts = np.bincount(truth, minlength=classes)
    if obstacle := _obstacle(old, truth, counts, len(new)):
        return LabelShiftCheck(False, obstacle, np.nan, np.full(classes, np.nan))

    # Column k averages 1 within class k and 0 within the others, so its mean is k's share.
    membership = pooled[:, :classes] @ np.linalg.inv(class_means(old, truth, classes))
    shares = membership[len(old) :].mean(axis=0)
    prior = shares.clip(0) / shares.clip(0).sum()
    share_error = _standard_error(membership, truth, prior)
    misfits = [-shares / share_error]
    findings = [f"the scores imply a share of {s:.1%} for class {k}" for k, s in enumerate(shares)]
    for name, values in zip(names, pooled.T, strict=True):
        summaries = _rank_features(values)
        residuals = summaries - membership @ class_means(summaries[: len(old)], truth, classes)
        z = residuals[len(old) :].mean(axis=0) / _standard_error(residuals, truth, prior)
        misfits.append(np.abs(z))
        findings += [f"no mix of the old classes gives the new values of {name}"] * len(z)

    each = np.concatenate(misfits)
    p_value = min(1.0, 2 * float(ndtr(-each.max())) * len(each))  # Bonferroni
    if p_value < alpha:
        reason = f"this is not label shift: {findings[each.argmax()]}"
    else:
        reason = "the new rows are consistent with the old classes in some proportions"
    return LabelShiftCheck(p_value >= alpha, reason, p_value, share_error)


def _shrunk(estimate: np.ndarray, old_prior: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Keep the part of the estimated change that exceeds its own noise (empirical Bayes)."""
    change, noise = estimate - old_prior, error @ error
    return old_prior + change * (1 - noise / max(change @ change, noise))


def _pool(
    old: np.ndarray, new: np.ndarray, old_features: Any, new_features: Any
) -> tuple[np.ndarray, list[str]]:
    """Old rows above new ones, scores first and then any features, with a name for each column."""
    names = ["the scores"] * old.shape[1]
    if (old_features is None) != (new_features is None):
        raise InputError("Pass both old_features and new_features, or neither.")
    if old_features is None:
        return np.vstack([old, new]), names
    before, after, columns = as_matrices(old_features, new_features)
    if (len(before), len(after)) != (len(old), len(new)):
        raise InputError("The features and the scores must have the same rows.")
    return np.block([[old, before], [new, after]]), names + [repr(name) for name in columns]


def _obstacle(old: np.ndarray, truth: np.ndarray, counts: np.ndarray, new_rows: int) -> str:
    """Why label shift cannot be tested on these rows; empty if it can."""
    if counts.min() < MIN_CLASS_ROWS:
        return f"class {counts.argmin()} has {counts.min()} old rows and needs {MIN_CLASS_ROWS}"
    if new_rows < MIN_NEW_ROWS:
        return f"{new_rows} new rows are too few; at least {MIN_NEW_ROWS} are needed"
    if np.linalg.cond(class_means(old, truth, len(counts))) > SINGULAR:
        return "the scores do not tell the classes apart, so they say nothing of their shares"
    return ""


def _rank_features(values: np.ndarray) -> np.ndarray:
    """Bounded features of a column, (rows, features): rank, spread and two tail flags."""
    cuts = np.sort(values)[np.arange(1, 20) * len(values) // 20]
    if cuts[0] == cuts[-1]:
        return np.sign(values - cuts[0])[:, None]
    rank = (np.searchsorted(cuts, values) + np.searchsorted(cuts, values, side="right")) / 38
    return np.array([rank, np.abs(rank - 0.5), values < cuts[1], values > cuts[-2]]).T


def _standard_error(values: np.ndarray, truth: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The standard error of the new rows' mean less the `prior`-weighted old class means.

    `values` is (rows, features), old rows first. Both sides count as samples.
    """
    old, new = values[: len(truth)], values[len(truth) :]
    means = class_means(old, truth, len(prior))
    within = class_means((old - means[truth]) ** 2, truth, len(prior))
    # A rare value may be missing from either side by chance, so trust the larger variance.
    mixed = prior @ within + prior @ (means - prior @ means) ** 2
    weights = prior**2 / np.bincount(truth)
    seen = new.var(axis=0)
    unexplained = (seen - mixed).clip(0)
    variance = np.maximum(seen, mixed) / len(new) + weights @ (within + unexplained)
    return np.sqrt(variance) + 1e-9
