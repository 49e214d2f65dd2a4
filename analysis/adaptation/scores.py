"""How good a classifier's probabilities are: calibration, log loss and precision."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftbook.errors import InputError
from driftbook.harm.probabilities import as_labelled


def reliability(scores: ArrayLike, labels: ArrayLike, *, bins: int = 10) -> pd.DataFrame:
    """The points of a reliability diagram: `predicted` and `observed` rates, and `rows`, by bin.

    Bins hold equal numbers of rows, ties allowing, since the scores of a rare outcome would
    crowd into one or two bins of equal width. With more than two classes, the event is that the
    most probable class is the right one.
    """
    rows, predicted, observed = _binned(scores, labels, bins)
    return pd.DataFrame({"predicted": predicted, "observed": observed, "rows": rows})


def calibration_error(scores: ArrayLike, labels: ArrayLike, *, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between the two rates in `reliability`."""
    rows, predicted, observed = _binned(scores, labels, bins)
    return float(np.average(np.abs(predicted - observed), weights=rows))


def log_loss(scores: ArrayLike, labels: ArrayLike) -> float:
    """Mean -log(probability of the true class): it rewards both ranking and calibration."""
    probabilities, truth = as_labelled(scores, labels)
    return float(-np.log(probabilities[np.arange(len(truth)), truth].clip(1e-15)).mean())


def precision_at(scores: ArrayLike, labels: ArrayLike, *, flag_rate: float = 0.15) -> float:
    """The share of class 1 among the highest-scoring rows; ties at the cut share its places."""
    probabilities, truth = as_labelled(scores, labels)
    if probabilities.shape[1] != 2:
        raise InputError("Precision at a flag rate needs two classes; pass one class's scores.")
    if not 0 < flag_rate <= 1:
        raise InputError(f"flag_rate must be above 0 and at most 1, not {flag_rate}.")
    risk = probabilities[:, 1]
    places = max(1, round(flag_rate * len(risk)))
    cut = np.partition(risk, -places)[-places]
    above = truth[risk > cut]
    return float((above.sum() + (places - len(above)) * truth[risk == cut].mean()) / places)


def _binned(scores: ArrayLike, labels: ArrayLike, bins: int) -> tuple[np.ndarray, ...]:
    probabilities, truth = as_labelled(scores, labels)
    if bins < 1:
        raise InputError(f"bins must be at least 1, not {bins}.")
    if probabilities.shape[1] == 2:
        stated, happened = probabilities[:, 1], truth
    else:
        stated, happened = probabilities.max(axis=1), probabilities.argmax(axis=1) == truth
    edges = np.sort(stated)[np.arange(1, bins) * len(stated) // bins]
    where = np.searchsorted(edges, stated, side="right")
    rows = np.bincount(where)
    used = rows > 0
    means = (np.bincount(where, weights=each)[used] / rows[used] for each in (stated, happened))
    return rows[used], *means
