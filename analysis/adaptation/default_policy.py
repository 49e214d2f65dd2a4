"""Our policy: try the cheap remedies in the background, and fit only when that is likely to pay.

Each window, the policy writes down what each remedy would have predicted. When the labels arrive it
marks those forecasts, and so learns the kind of change from which remedy works. The constants are
the same for every stream and model. All but one were chosen on `simulation.streams.drifting` alone.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.adaptation.accuracy import by_confidence
from analysis.adaptation.policies import Decision
from analysis.adaptation.prior import adjust_prior, em_prior
from analysis.adaptation.recalibration import recalibrate
from analysis.adaptation.served_model import ServedModel, blend
from analysis.errors import InputError
from analysis.scoring.score import THRESHOLDS, column_scores

RATES = (0.25, 0, 0.1, 0.5, 0.75, 1)  # at which to blend in updates; ties go to the earlier
MEMORY = 0.7  # the weight left on old evidence after each window
REHEARSAL = 2  # see `ServedModel.update`; prompted by the gas stream, so not held out from it
LONGEST_REST = 3  # windows without a fit; only an update can show whether updates pay
EM_STEPS = 5  # stopping early keeps a poor estimate of the class shares from collapsing
CORRECTIONS = {
    "prior correction": "the class shares have moved",
    "recalibration": "the model leans towards the wrong classes",
    "quantile map": "mapping the features back has been helping",
}


@dataclass(frozen=True)
class _Forecasts:
    members: list[np.ndarray]
    plain: np.ndarray
    corrected: dict[str, np.ndarray]


class Default:
    """A policy that earns `budget` of the cost of retraining with each window of labels.

    Retraining waits until it has been saved for. Updates and trial corrections may run ahead of
    the budget by about two windows' fitting. Use a new instance for each stream.

    Give it to `replay` as the `policy`. `rehearsal` sets how many older rows join an update whose
    window has an unusual mix of classes; 0 means none.
    """

    def __init__(self, budget: float = 0.3, rehearsal: float = REHEARSAL) -> None:
        if not budget > 0:
            raise InputError(f"the budget must be above 0, not {budget}")
        self.budget, self.earned, self.seen = budget, 0.0, 0
        self.rehearsal = rehearsal
        self.unmarked: deque[_Forecasts] = deque()
        self.marked: tuple[np.ndarray, np.ndarray] | None = None  # newest forecast, and its labels
        self.usual: float | None = None  # accuracy before that
        self.losses = np.zeros(len(RATES))
        self.records = {name: np.zeros(2) for name in CORRECTIONS}  # rows gained, and the variance
        self.moved = False  # since the base model was fitted

    def __call__(self, model: ServedModel, features: pd.DataFrame) -> Decision:
        if not self.seen:
            self.seen, self.earned = model.seen, model.cost
        if model.seen > self.seen:
            self._mark(model)
        rate = RATES[self.losses.argmin()]
        updates_pay = bool(model.updates) and rate >= RATES[0]
        familiar = model.newest()[0] if updates_pay else model.base.features
        size = column_scores(familiar, features).mean()
        members = model.forecasts(features)
        harm = self._likely_harm(blend(members, rate))

        action, reason = self._fit(model, _signs(harm, size, rate, tried=bool(model.updates)))
        if action != "nothing":
            members = model.forecasts(features)
        plain = blend(members, rate)
        corrected = {}
        if self._credit(model) > 2 * plain.size:  # trials must leave enough for an update
            corrected = self._reweighted(model, plain, blend(model.priors(), rate))
            if size >= THRESHOLDS[1] and (harm or self._evidence("quantile map") > 1):
                corrected["quantile map"] = model.mapped_forecast(features)
        self.unmarked.append(_Forecasts(members, plain, corrected))

        proven = [name for name in corrected if self._evidence(name) > 1]
        if not proven:
            return Decision(plain, action, reason)
        best = max(proven, key=self._evidence)
        return Decision(corrected[best], action, f"{reason}; {CORRECTIONS[best]}", best)

    def _mark(self, model: ServedModel) -> None:
        """Score the forecasts made for the window whose labels have just arrived."""
        self.seen = model.seen
        self.earned += self.budget * len(model.labels) * model.row_cost
        made, truth = self.unmarked.popleft(), model.newest()[1]
        self.losses *= MEMORY
        if len(made.members) > 1:
            model.cost += len(truth)  # choosing a rate is a fit of one parameter
            ideal = truth[:, None] == np.arange(made.plain.shape[1])
            self.losses += [((blend(made.members, rate) - ideal) ** 2).sum() for rate in RATES]
        right = (made.plain.argmax(axis=1) == truth).astype(int)
        for name, record in self.records.items():
            gained = (made.corrected.get(name, made.plain).argmax(axis=1) == truth) - right
            record[:] = record * [MEMORY, MEMORY**2] + [gained.sum(), np.abs(gained).sum()]
        if self.marked is not None:
            before = float(np.mean(self.marked[0].argmax(axis=1) == self.marked[1]))
            usual = before if self.usual is None else self.usual
            self.usual = MEMORY * usual + (1 - MEMORY) * before
        new_classes = len(model.classes) - made.plain.shape[1]
        self.marked = np.pad(made.plain, [(0, 0), (0, new_classes)]), truth

    def _credit(self, model: ServedModel) -> float:
        """What is left of the budget, with an overdraft of one update."""
        return self.earned - model.cost + model.window * model.row_cost

    def _evidence(self, correction: str) -> float:
        """The rows a correction has lately gained, in standard errors."""
        gain, variance = self.records[correction]
        return gain / np.sqrt(variance + 1)

    def _likely_harm(self, forecast: np.ndarray) -> float:
        """The fall in accuracy on the newest labels, or expected now; 0 if chance explains it."""
        if self.marked is None or self.usual is None or forecast.shape[1] < 2:
            return 0.0
        estimate = by_confidence(*self.marked, forecast)
        fall = self.usual - min(estimate.accuracy, estimate.reference_accuracy)
        error = np.sqrt(self.usual * (1 - self.usual) / len(self.marked[1]))
        return fall if fall > 2 * error else 0.0

    def _fit(self, model: ServedModel, sign: str) -> tuple[str, str]:
        if not model.unused:
            return "nothing", "no new labels have arrived"
        self.moved |= bool(sign)
        action, reason = "nothing", "no sign of harm or of a large change"
        if sign or model.unused >= LONGEST_REST * model.window:
            action, reason = "update", sign or "checking whether an update would help"
            if self._credit(model) <= 0:
                return "nothing", f"the budget is spent ({reason})"
            model.update(rehearsal=self.rehearsal)
        rows = len(model.labels)
        renewed = model.seen - model.base.seen >= rows / 2
        wanted = self.moved or model.base.seen < model.history
        if renewed and wanted and self.earned - model.cost >= rows * model.row_cost:
            why = "the base model predates a change" if self.moved else "the history has grown"
            model.retrain(keep_updates=bool(sign))
            self.moved = False
            return "retrain", f"{why}, and the cost has been saved up"
        return action, reason

    def _reweighted(
        self, model: ServedModel, plain: np.ndarray, prior: np.ndarray
    ) -> dict[str, np.ndarray]:
        """The two corrections that shift weight between classes, each only if there is cause."""
        found = {}
        if _shares_differ(plain, prior):
            model.cost += plain.size
            prior = (prior + 1e-3) / (prior + 1e-3).sum()
            soft = 0.99 * plain + 0.01 * prior  # so that no class is ruled out
            shares = em_prior(soft, prior, steps=EM_STEPS)
            found["prior correction"] = adjust_prior(soft, prior, shares)
        if self.marked is not None:
            old, truth = self.marked
            shares = np.bincount(truth, minlength=old.shape[1]) / len(truth)
            if shares.max() < 1 and _shares_differ(old, shares):
                model.cost += old.size
                found["recalibration"] = recalibrate(old, truth)(plain)
        return found


def _signs(harm: float, size: float, rate: float, *, tried: bool) -> str:
    """The strongest reason to learn from the newest rows, or nothing."""
    if harm:
        return f"accuracy is likely down {100 * harm:.0f} points"
    if size >= THRESHOLDS[1]:
        return f"the features have moved (severity {size:.2f})"
    if rate < RATES[0]:
        return ""
    return (
        "updates are worth their weight so far"
        if tried
        else "checking whether an update would help"
    )


def _shares_differ(forecast: np.ndarray, shares: np.ndarray) -> bool:
    """Whether the forecast's class shares are further from `shares` than chance would put them."""
    return np.abs(forecast.mean(axis=0) - shares).sum() / 2 > 2 / np.sqrt(len(forecast))
