"""Watch a stream: score a short window against the long one before it, and raise alarms."""

from collections import deque
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from analysis.detection.monitor.alarms import Dependence, share_of_alpha, window_p_values
from analysis.detection.monitor.windows import Summary, merged, score_summaries, spread, summarise
from analysis.errors import InputError, require_alpha
from analysis.inputs.pairing import as_frame, as_numbers
from analysis.scoring import presorted
from analysis.scoring.score import LEVELS, THRESHOLDS, check_thresholds, level_of

ACTIONS = ("nothing", "update", "retrain")
SHORTEST = 40
LOGGED = 10_000  # looks
ADAPT_AFTER, ADAPT_OVER, ADAPT_TO = 20, 200, (0.8, 0.95)  # looks, looks, quantiles of their scores


@dataclass(frozen=True, slots=True)
class Look:
    row: int  # rows seen so far
    score: float  # the largest of `scores`
    low: float  # the two thresholds in force
    high: float
    tier: str  # the action by the score alone, as in the paper
    column: Hashable  # the one with the strongest evidence of change
    p_value: float  # for this look alone
    alarm: bool
    action: str  # the tier of the columns that raised an alarm
    scores: np.ndarray  # the paper's score for each column


def action_for(score: float, thresholds: Sequence[float] = THRESHOLDS) -> str:
    return ACTIONS[LEVELS.index(level_of(score, thresholds))]


class Monitor:
    """Every `step` rows, compare the newest `short` rows with the `long` rows before them.

    On an unchanged stream, the chance of ever raising an alarm is at most about `alpha`, over all
    columns and all looks. Rows may depend on each other, provided that dies out within a short
    window; `independent=True` skips that allowance. Columns must be numeric and may have gaps.

    `exact=False` keeps summaries of old rows, which move a score by less than 0.01. `adapt=True`
    lifts the two `thresholds` of the score to the 80th and 95th percentiles of recent scores.
    Nothing depends on how the rows are cut into batches.
    """

    def __init__(
        self,
        short: int = 10_000,
        long: int | None = None,
        *,
        step: int | None = None,
        exact: bool = False,
        alpha: float = 0.05,
        thresholds: Sequence[float] = THRESHOLDS,
        adapt: bool = False,
        independent: bool = False,
    ) -> None:
        long, step = 4 * short if long is None else long, short if step is None else step
        if not all(isinstance(n, int | np.integer) and n > 0 for n in (short, long, step)):
            raise InputError("short, long and step must be positive whole numbers of rows.")
        if not SHORTEST <= short <= long or short % step or long % step:
            raise InputError(f"Choose {SHORTEST} <= short <= long, both multiples of step.")
        require_alpha(alpha)
        check_thresholds(thresholds)
        self.short, self.long, self.step, self.exact, self.alpha = short, long, step, exact, alpha
        self.thresholds, self.adapt, self.independent = thresholds, adapt, independent
        self.rows, self.columns = 0, pd.Index([])
        self.dependence = Dependence()
        self._buffer = np.empty((0, short))
        self._panes: deque[list[Summary]] = deque(maxlen=(short + long) // step)
        self._spreads: deque[list[float]] = deque(maxlen=(short + long) // step)
        self._looks: deque[Look] = deque(maxlen=LOGGED)

    def update(self, batch: Any) -> list[Look]:
        """Take a table or array of rows, and return the looks that they complete.

        A look has the `row` reached, the largest `score`, whether it is an `alarm`, the `column`
        with the strongest evidence, and the `action` advised: nothing, update or retrain.
        """
        values, looks, taken = self._numbers(batch), [], 0
        while taken < len(values):
            at = self.rows % self.short
            part = values[taken : taken + self.step - at % self.step]
            end = at + len(part)
            self._buffer[:, at:end] = part.T
            self.rows, taken = self.rows + len(part), taken + len(part)
            if end % self.step == 0:
                self._panes.append(self._summarise(self._buffer[:, end - self.step : end]))
                if self.rows >= self.short + self.long:
                    self._looks.append(self._look())
                    looks.append(self._looks[-1])
            if end == self.short and not self.independent:
                self.dependence.add(self._buffer)
        return looks

    def add(self, row: Any) -> Look | None:
        """Take one row: a number, a sequence, or a mapping from column names."""
        if isinstance(row, Mapping | pd.Series):
            named = dict(row)
            if len(self.columns) and named.keys() == set(self.columns):
                return self.add([named[name] for name in self.columns])
            return next(iter(self.update(pd.DataFrame([named]))), None)
        return next(iter(self.update(np.reshape(row, (1, -1)))), None)

    @property
    def log(self) -> pd.DataFrame:
        """The last 10,000 looks, without their scores for each column."""
        names = [field.name for field in fields(Look) if field.name != "scores"]
        rows = [[getattr(look, name) for name in names] for look in self._looks]
        return pd.DataFrame(rows, columns=names)

    def _numbers(self, batch: Any) -> np.ndarray:
        if hasattr(batch, "__len__") and not len(batch):
            return np.empty(0)
        if isinstance(batch, np.ndarray) and batch.dtype.kind in "fiub" and batch.ndim in (1, 2):
            values = batch.reshape(len(batch), -1)
            names = self.columns if len(self.columns) else pd.RangeIndex(values.shape[1])
        else:
            table = as_frame(batch, "batch")
            if len(self.columns) and not isinstance(table.columns, pd.RangeIndex):
                if odd := table.columns.symmetric_difference(self.columns, sort=False).tolist():
                    raise InputError(f"The column {odd[0]!r} is not in every batch.")
                table = table[self.columns]
            columns = {name: as_numbers(column) for name, column in table.items()}
            if text := [name for name, column in columns.items() if column is None]:
                raise InputError(f"The column {text[0]!r} is not numeric; encode it or drop it.")
            values, names = np.array(list(columns.values())).T, table.columns
        if not values.size:
            raise InputError("The batch has no columns.")
        if not len(self.columns):
            self.columns, self._buffer = names, np.empty((len(names), self.short))
        if values.shape[1] != len(self.columns):
            raise InputError(f"Rows need {len(self.columns)} columns, not {values.shape[1]}.")
        return values

    def _summarise(self, pane: np.ndarray) -> list[Summary]:
        columns = [presorted.sort_present(column) for column in pane]
        if self.exact:
            return [Summary(column) for column in columns]
        # The bins a pane is scored on can be as narrow as those of any pane it is pooled with.
        self._spreads.append([spread(column) for column in columns])
        widths = [presorted.bin_width(self.short + self.long, s) for s in np.min(self._spreads, 0)]
        return [summarise(c, bin_width=width) for c, width in zip(columns, widths, strict=True)]

    def _look(self) -> Look:
        split, by_column = self.long // self.step, list(zip(*self._panes, strict=True))
        long = [merged(panes[:split]) for panes in by_column]
        short = [merged(panes[split:]) for panes in by_column]
        scores = np.array(list(map(score_summaries, long, short)))
        each = window_p_values(long, short, (self.long, self.short), self.dependence) * len(long)
        number = (self.rows - self.long - self.short) // self.step + 1
        alarms = np.flatnonzero(each < self.alpha * share_of_alpha(number))
        # The score ignores gaps, so a change in the share missing counts at its own size.
        gaps = [abs(long[i].rows / self.long - short[i].rows / self.short) for i in alarms]
        thresholds = self._thresholds()
        return Look(
            row=self.rows,
            score=float(scores.max()),
            low=thresholds[0],
            high=thresholds[1],
            tier=action_for(scores.max(), thresholds),
            column=self.columns[np.lexsort([-scores, each])[0]],
            p_value=min(1.0, float(each.min())),
            alarm=bool(len(alarms)),
            action=action_for(max([0, *scores[alarms], *gaps]), thresholds),
            scores=scores,
        )

    def _thresholds(self) -> Sequence[float]:
        if not self.adapt or len(self._looks) < ADAPT_AFTER:
            return self.thresholds
        past = [look.score for look in islice(reversed(self._looks), ADAPT_OVER)]
        return np.maximum(self.thresholds, np.quantile(past, ADAPT_TO)).tolist()
