"""What our policy would do now, from a log of a model's predictions and their outcomes."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from analysis.adaptation.correction import Correction
from analysis.adaptation.default_policy import BUDGET, Default, trust
from driftbook.errors import InputError
from driftbook.harm.scored import Scored, read_task
from driftbook.history.calendars import Calendar
from driftbook.printing import Printed, figures
from driftbook.tables.headers import find
from driftbook.tables.pairing import as_frame
from driftbook.tables.pairing.encoding import Encoding, as_stream
from driftbook.tracking.plan import time_of, times_of

LOOK_BACK = 12  # periods


@dataclass(frozen=True, repr=False)
class Step(Printed):
    action: str
    reason: str
    record: str
    scores: pd.DataFrame = field(repr=False)

    def to_frame(self) -> pd.DataFrame:
        return self.scores.copy()


def next_step(
    log: Any,
    *,
    target: Hashable,
    score: Hashable | list[Hashable],
    time: str | None = None,
    every: str | int | None = None,
    trained: Any = None,
    ignore: Iterable[Hashable] = (),
    budget: float = BUDGET,
) -> Step:
    """Ask the policy of `Default` what to do in the latest period. It needs no model.

    Args:
        log: The rows that a model has scored, with the outcomes that have arrived.
        target: The outcome.
        score: The model's amount or probability, or a list with a probability for each class.
        time: The column of dates or period numbers. An obvious one is used unasked.
        every: The period: hour, day, week, month, quarter or year, or a number of steps.
            A week for dates, and otherwise 1.
        trained: The date or number from which the present model has served; the log's first.
        ignore: Columns that the correction must not use, such as any not known in advance.
        budget: The share of periods at which to retrain.

    The result has the `action`, "retrain" or "nothing", and its `reason`. `scores` holds the
    corrected scores of the rows that await an outcome, in the periods after the last that has
    most of its outcomes. `record` says what the correction has lately gained.
    """
    table, policy = as_frame(log), Default(budget)
    [target], scores = (
        find([target], table),
        find(score if isinstance(score, list) else [score], table),
    )
    periods, deployed, unit = _periods(table, clock := time_of(table, time), every, trained)
    scored = read_task(table[target], table[scores])
    if scored.task in ("class", "ranking") or not scored.known.any():
        raise InputError("The policy needs probabilities or amounts, and some of their outcomes.")
    arrived = pd.Series(scored.known).groupby(periods).mean()
    labelled = arrived.index[arrived > arrived.max() / 2]
    due, reason = policy.schedule(int((labelled >= deployed).sum()), unit)

    recent = np.flatnonzero((periods >= labelled[-LOOK_BACK:][0]) & np.isfinite(scored.level))
    features = _features(table.iloc[recent], [target, *scores, *clock, *find(ignore, table)])
    scored, periods = scored[recent], periods[recent]
    corrected = _prequential_forecasts(
        policy.correction, features, scored, periods, deployed, labelled[-1]
    )
    waiting = (periods > labelled[-1]) & ~scored.known
    values = corrected[:, 1:] if scored.task == "probability" and len(scores) == 1 else corrected
    return Step(
        "retrain" if due else "nothing",
        f"{reason}; {trust(policy.correction.weight(fresh=deployed > labelled[-1]))}",
        _record(scored, corrected, periods, unit),
        pd.DataFrame(values[waiting], table.index[recent][waiting], scores),
    )


def _periods(
    table: pd.DataFrame, time: list[str], every: Any, trained: Any
) -> tuple[np.ndarray, int, str]:
    """Each row's period, that in which the model began, and what a period is called."""
    times, dated = times_of(table, time)
    times = pd.Series(times).ffill().bfill().to_numpy()  # a log is written in order
    every = str(every or ("week" if dated else 1)).lower()
    calendar = Calendar("hour" if dated else "step").periods(every)
    start = times[[times.argmin()]]
    if trained is not None:
        start, alike = times_of(pd.DataFrame({time[0]: [trained]}), time[:1])
        if alike != dated:
            raise InputError(
                f"`trained` must be a {'date' if dated else 'number'}, as the times are."
            )
    return (
        calendar.time_bins(times),
        int(calendar.time_bins(start)[0]),
        every if dated else "period",
    )


def _features(table: pd.DataFrame, left_out: list[Hashable]) -> np.ndarray:
    """The table as a matrix for the correction, without the columns `left_out`."""
    if len(rest := table.columns.difference(left_out, sort=False)) == 0:
        return np.zeros((len(table), 1))
    features = as_stream(table[rest].reset_index(drop=True).assign(**{"(constant)": 0.5})).features
    return Encoding.learn(features, fill=np.median).encode(features)


def _prequential_forecasts(
    correction: Correction,
    features: np.ndarray,
    scored: Scored,
    periods: np.ndarray,
    deployed: int,
    last: int,
) -> np.ndarray:
    """Correct each period's forecasts using only earlier periods' outcomes: (rows, classes).

    `periods` gives each row's period. The present model was `deployed` in one of them, and `last`
    is the last with outcomes. `targets` are one-hot for classes.
    """
    amounts, forecast = scored.task == "amount", scored.scores.reshape(len(periods), -1)
    if scored.task == "probability":
        forecast = np.column_stack([1 - forecast, forecast])
    targets = (
        scored.outcomes[:, None]
        if amounts
        else scored.outcomes[:, None] == np.arange(forecast.shape[1])
    )
    targets, corrected = np.where(scored.known[:, None], targets, np.nan), forecast.copy()
    for period in np.unique(periods):
        rows = periods == period
        corrected[rows] = correction.applied(
            features[rows], forecast[rows], fresh=bool(period == deployed), amounts=amounts
        )
        if period <= last:
            correction.learn(targets[rows])
    return corrected


def _record(scored: Scored, corrected: np.ndarray, periods: np.ndarray, unit: str) -> str:
    """In words, how the loss would have changed if the correction had been used."""
    tried = np.flatnonzero(scored.known & (periods > periods.min()))
    if not len(tried):
        return "The correction has no record yet."
    after = Scored(
        scored.task, scored.outcomes, corrected[:, -1] if scored.scores.ndim == 1 else corrected
    )
    was, now = figures(*(float(each.losses(tried)[tried].mean()) for each in (scored, after)))
    count = len(np.unique(periods[tried]))
    span = f"{count} {unit}{'s' if count > 1 else ''}"
    return f"In the last {span} it would have taken the {scored.loss_name} from {was} to {now}."
