"""The best moments at which a model could have been retrained, as only hindsight shows them."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.adaptation.served_model import Fit, ServedModel


def best_moments(
    features: pd.DataFrame,
    labels: np.ndarray,
    estimator: Any,
    retrains: int,
    *,
    window: int,
    fit: Fit,
) -> list[int]:
    """The rows before which to retrain, under the defaults of `replay`."""
    first = 2 * window
    model = ServedModel(
        estimator, features[:first], labels[:first], window=window, history=8 * window, fit=fit
    )
    starts = range(first, len(labels), window)
    losses = np.zeros((len(starts), len(starts)))
    for trained, start in enumerate(starts):
        if trained:
            model.learn(features[start - window : start], labels[start - window : start])
            model.retrain()
        said, truth = model.predicted(model.forecasts(features[start:])[0]), labels[start:]
        errors = np.abs(said - truth) if model.amounts else (said != truth) * 1.0
        losses[trained, trained:] = np.add.reduceat(errors, range(0, len(errors), window))
    return [starts[each] for each in cheapest(losses, retrains)]


def cheapest(losses: np.ndarray, retrains: int) -> list[int]:
    """At most so many windows to retrain at, if `losses[i, j]` is that of model i in window j.

    This is the dynamic programme of Mahadevan and Mathioudakis (2024), for a fixed number.
    """
    count, served = len(losses), np.triu(losses).cumsum(axis=1)
    # For each window, the least loss from it on, if a model was fitted there; and the later fits.
    best: list[tuple[float, list[int]]] = [(served[i, -1], []) for i in range(count)]
    for _ in range(retrains):
        best = [
            min(
                [
                    best[i],
                    *(
                        (served[i, j - 1] + best[j][0], [j, *best[j][1]])
                        for j in range(i + 1, count)
                    ),
                ]
            )
            for i in range(count)
        ]
    return best[0][1]
