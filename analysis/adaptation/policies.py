"""The severity paper's policy and the baselines it has to beat.

A policy is called once a window, with the `ServedModel` and the window's features. It may fit,
and returns its forecast for the window with the action it took and the reason.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.adaptation.served_model import ServedModel, blend
from analysis.scoring.score import column_scores
from driftbook.two_sample.levels import action_for

INCREMENTAL_RATE = 0.5
ERROR_MARGIN = 0.05


@dataclass(frozen=True)
class Decision:
    forecast: np.ndarray
    action: str
    reason: str
    correction: str = ""  # applied to this window's forecast only, beside any fit


Policy = Callable[[ServedModel, pd.DataFrame], Decision]


def never(model: ServedModel, features: pd.DataFrame) -> Decision:
    """The baseline policy, which keeps the first model."""
    return _serve(model, features, "nothing", "the model is frozen")


def every(windows: int, *, share: float = 1.0) -> Policy:
    """Retrain on the newest `share` of the history whenever `windows` more have their labels."""

    def policy(model: ServedModel, features: pd.DataFrame) -> Decision:
        if model.seen - model.base.seen < windows * model.window:
            return _serve(model, features, "nothing", "no retraining is due")
        model.retrain(max(1, int(share * model.history)))
        return _serve(model, features, "retrain", "it is due")

    return policy


def at(rows: Collection[int]) -> Policy:
    """Retrain when the labelled rows so far number one of `rows`."""

    def policy(model: ServedModel, features: pd.DataFrame) -> Decision:
        return (every(1) if model.seen in rows else never)(model, features)

    return policy


def incremental(model: ServedModel, features: pd.DataFrame) -> Decision:
    """The policy that updates the model on every new window."""
    if not model.unused:
        return _serve(model, features, "nothing", "no new labels have arrived")
    model.update()
    return _serve(model, features, "update", "new labels have arrived")


def on_error() -> Policy:
    """Retrain when the latest accuracy is well below its running mean, or this fit's best."""
    past: list[float] = []

    def policy(model: ServedModel, features: pd.DataFrame) -> Decision:
        if not model.unused:
            return _serve(model, features, "nothing", "no new labels have arrived")
        past.append(model.newest_accuracy())
        since_last_fit = past[-(model.unused // model.window) :]
        expected = max(sum(past) / len(past), *since_last_fit)
        reason = f"accuracy is {past[-1]:.0%} against {expected:.0%}"
        if past[-1] >= expected - ERROR_MARGIN:
            return _serve(model, features, "nothing", reason)
        model.retrain()
        return _serve(model, features, "retrain", reason)

    return policy


def tiers(*, quantile_map: bool = False) -> Policy:
    """The paper's: nothing, an update or retraining, by the mean of the columns' scores.

    With `quantile_map`, a moderate change is mapped back to the training rows instead of learnt.
    """

    def policy(model: ServedModel, features: pd.DataFrame) -> Decision:
        score = column_scores(model.features, features).mean()
        reason, action = f"severity is {score:.3f}", action_for(score)
        if action == "update" and quantile_map:
            return Decision(model.mapped_forecast(features), "nothing", reason, "quantile map")
        if action == "nothing" or not model.unused:
            return _serve(model, features, "nothing", reason)
        if action == "update":
            model.update()
        else:
            model.retrain()
        return _serve(model, features, action, reason)

    return policy


def _serve(model: ServedModel, features: pd.DataFrame, action: str, reason: str) -> Decision:
    return Decision(blend(model.forecasts(features), INCREMENTAL_RATE), action, reason)
