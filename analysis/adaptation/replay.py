"""Play a labelled stream past a policy: predict each window, and hand over its labels later."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.adaptation import policies
from analysis.adaptation.default_policy import Default
from analysis.adaptation.served_model import Fit, ServedModel, accuracy, fit_copy, predicts_amounts
from driftbook.errors import InputError, require_names
from driftbook.harm.measures import estimates
from driftbook.harm.scored import Scored
from driftbook.printing import Printed
from driftbook.tables.pairing import as_frame

POLICIES = {
    "never": lambda: policies.never,
    "always": lambda: policies.every(1),
    "short-memory": lambda: policies.every(1, share=0.3),
    "error-triggered": policies.on_error,
    "always-incremental": lambda: policies.incremental,
    "paper": policies.tiers,
    "paper-quantile": lambda: policies.tiers(quantile_map=True),
    "default": Default,
}


@dataclass(frozen=True, repr=False)
class Replay(Printed):
    """`log` has a row for each window; `cost` includes the first fit; `seconds` is CPU time."""

    log: pd.DataFrame = field(repr=False)
    predictions: np.ndarray = field(repr=False)
    accuracy: float
    cost: int
    seconds: float
    quality: dict[str, float] = field(default_factory=dict)
    probabilities: pd.DataFrame | None = field(default=None, repr=False)

    def to_frame(self) -> pd.DataFrame:
        return self.log.copy()


def replay(
    features: Any,
    labels: ArrayLike,
    estimator: Any,
    policy: str | policies.Policy = "default",
    *,
    window: int = 500,
    history: int | None = None,
    initial: int | None = None,
    delay: int = 0,
    fit: Fit = fit_copy,
) -> Replay:
    """Train on the `initial` rows (two windows), then let the policy serve the rest.

    A window's features arrive together. Its labels arrive once `delay` further windows have been
    predicted. Fits may use the newest `history` labelled rows (eight windows). `policy` is a name
    in `POLICIES`, a schedule such as `"every-4"`, or a function like those in `policies`.

    `estimator` is an unfitted scikit-learn classifier or regressor. The result has the overall
    `accuracy`, the processor time in `seconds` with all overhead, and a `cost` in rows fitted times
    the model's size. For amounts, accuracy is the share saved of the error of guessing their
    median. `quality` has the measures of `compare`. There are also the `predictions`, a
    classifier's `probabilities`, and a `log` of each window's accuracy, action, reason and cost.

    Args:
        features, labels: The stream, in order of time.
        window: The rows that arrive together.
        fit: Makes a fitted model from the estimator, some features and their labels.
    """
    table, truth = as_frame(features).reset_index(drop=True), np.asarray(labels)
    history = 8 * window if history is None else history
    initial = 2 * window if initial is None else initial
    _check(len(table), truth, window, history, initial, delay)
    _check_kind(truth, amounts := predicts_amounts(estimator))
    among = truth[initial:] if amounts else None
    decide = _named(policy) if isinstance(policy, str) else policy

    began = process_time()
    first = table.iloc[:initial], truth[:initial]
    model = ServedModel(estimator, *first, window=window, history=history, fit=fit)
    log, forecasts, billed = [], [], 0
    for start in range(initial, len(table), window):
        if model.seen < start - delay * window:
            arrived = slice(model.seen, model.seen + window)
            model.learn(table.iloc[arrived], truth[arrived])
        decision = decide(model, table.iloc[start : start + window])
        forecasts.append(pd.DataFrame(decision.forecast))
        log.append(
            {
                "row": start,
                "action": decision.action,
                "correction": decision.correction,
                "cost": model.cost - billed,
                "reason": decision.reason,
            }
        )
        billed = model.cost
    seconds = process_time() - began
    forecast = pd.concat(forecasts, ignore_index=True).fillna(0).to_numpy()
    predicted, served, frame = model.predicted(forecast), truth[initial:], pd.DataFrame(log)
    windows = (slice(row - initial, row - initial + window) for row in frame.row)
    frame.insert(1, "accuracy", [accuracy(predicted[w], served[w], among) for w in windows])
    chances = None if amounts else pd.DataFrame(forecast, columns=model.classes)
    overall = accuracy(predicted, served, among)
    return Replay(
        frame, predicted, overall, model.cost, seconds, _quality(model, forecast, served), chances
    )


def _quality(model: ServedModel, forecast: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    if model.amounts:
        scored = Scored("amount", labels.astype(float), forecast[:, 0])
    else:
        scored = Scored("probabilities", model.classes.get_indexer(labels), forecast)
    return {name: each.value for name, each in estimates(scored).items()}


class SharedFits:
    """A `fit` for replays of one stream and one estimator, which keeps each model and its time."""

    def __init__(self) -> None:
        self.fits: dict[bytes, tuple[Any, float]] = {}
        self.seconds_saved = 0.0

    def __call__(self, estimator: Any, rows: pd.DataFrame, truth: np.ndarray) -> Any:
        """`fit_copy`, memoised by the rows' index."""
        key = rows.index.to_numpy().tobytes()
        if key in self.fits:
            model, seconds = self.fits[key]
            self.seconds_saved += seconds
            return model
        began = process_time()
        model = fit_copy(estimator, rows, truth)
        self.fits[key] = model, process_time() - began
        return model

    def replay(self, *arguments: Any, **options: Any) -> Replay:
        """A fit that two policies need is made once and charged to both."""
        self.seconds_saved = 0.0
        result = replay(*arguments, fit=self, **options)
        return replace(result, seconds=result.seconds + self.seconds_saved)


def replay_each(
    features: Any, labels: ArrayLike, estimator: Any, names: Iterable[str], **options: Any
) -> dict[str, Replay]:
    shared = SharedFits()
    return {name: shared.replay(features, labels, estimator, name, **options) for name in names}


def _named(name: str) -> policies.Policy:
    if schedule := re.fullmatch(r"every-([1-9]\d*)", name):
        return policies.every(int(schedule[1]))
    require_names([name], [*POLICIES, "every-4"], "policy")
    return POLICIES[name]()


def _check(
    rows: int, labels: np.ndarray, window: int, history: int, initial: int, delay: int
) -> None:
    """Refuse sizes of window, history and delay that this stream cannot support."""
    if labels.shape != (rows,):
        raise InputError(f"{rows} rows need {rows} labels in one column, not {labels.shape}")
    if pd.isna(labels).any():
        raise InputError(f"{pd.isna(labels).sum()} of the labels are missing")
    if not all(isinstance(n, int | np.integer) for n in (window, history, initial, delay)):
        raise InputError("window, history, initial and delay must be whole numbers")
    if not (2 <= window <= history and initial >= 2 and delay >= 0):
        raise InputError("window and initial start at 2, history at one window, and delay at 0")
    if rows <= initial:
        raise InputError(f"the first fit takes {initial} rows and the stream has only {rows}")


def _check_kind(labels: np.ndarray, amounts: bool) -> None:
    if amounts and not (labels.dtype.kind in "iuf" and np.isfinite(labels).all()):
        raise InputError("a regressor needs labels that are finite numbers")
    if not amounts and labels.dtype.kind == "f" and (labels % 1).any():
        raise InputError("these labels are measurements, so the estimator must be a regressor")
