"""Watch a stream: judge each short window by the rows before it, and raise one alarm a change."""

from collections import deque
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from driftbook.errors import InputError, require_alpha
from driftbook.history import ROWS, Kind
from driftbook.monitor.alarms import Dependence, likelihood_ratios, p_values, share_of_alpha
from driftbook.monitor.intake import Kinds, as_rows
from driftbook.monitor.past import Past
from driftbook.monitor.windows import (
    QuantileSketch,
    category_sketch,
    compress,
    far_outside,
    interquartile_range,
    merge_sketches,
    same_precision,
    score_sketches,
)
from driftbook.two_sample import presorted
from driftbook.two_sample.levels import (
    ACTIONS,
    THRESHOLDS,
    action_for,
    check_thresholds,
)

SHORTEST = 40
LOGGED = 10_000  # looks
ADAPT_AFTER, ADAPT_OVER, ADAPT_TO = 20, 200, (0.8, 0.95)  # looks, looks, quantiles of their scores
FOR_UNUSUAL = 0.01  # of a look's budget; a short past says little about so rare an event
FEWEST_LATEST = 8  # rows from which the size of a change that has just begun is judged
Windows = tuple[list[QuantileSketch], list[QuantileSketch], tuple[int, int]]


@dataclass(frozen=True, slots=True)
class Look:
    row: int  # rows seen so far
    score: float  # the largest of `scores`
    low: float  # the two thresholds in force
    high: float
    tier: str  # the action by the score alone, as in the paper
    column: Hashable  # the one at fault, or with the strongest evidence of change
    p_value: float  # of the two windows, for this look alone
    alarm: bool  # something new has happened
    action: str  # for an alarm, the tier of its columns; check-data for as long as a fault lasts
    scores: np.ndarray  # the paper's score for each column
    finding: str = ""  # in words, what is broken or unusual in `column`


class Watcher:
    """The state and the work of a `Monitor`, which adds only saving and loading."""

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
        self.kinds: Kinds = []
        self.dependence, self.past = Dependence(), Past()
        self.buffer = np.empty((0, short))
        self.subwindows: deque[list[QuantileSketch]] = deque(maxlen=(short + long) // step)
        self.spreads: deque[list[float]] = deque(maxlen=(short + long) // step)
        self.looks: deque[Look] = deque(maxlen=LOGGED)
        # The row since which the stream has been in one state, and the action that began it.
        self.since, self.advised = 0, ACTIONS[0]
        self.faults: dict[str, str] = {}  # that still last
        self.unusual: list[str] = []  # in the last short window

    def update(self, batch: Any) -> list[Look]:
        """Take a table or array of rows, and return the looks that they complete.

        A look has the `row` reached, the largest `score`, whether it is an `alarm`, the `column`
        with the strongest evidence, any `finding` in words, and the `action` advised: nothing,
        update, retrain or check-data.
        """
        if hasattr(batch, "__len__") and not len(batch):
            return []
        values, self.columns, self.kinds = as_rows(batch, self.columns, self.kinds)
        if not self.rows:
            self.buffer = np.zeros((len(self.columns), self.short))
        looks, taken = [], 0
        while taken < len(values):
            at = self.rows % self.short
            part = values[taken : taken + self.step - at % self.step]
            end = at + len(part)
            self.buffer[:, at:end] = part.T
            self.rows, taken = self.rows + len(part), taken + len(part)
            if end % self.step:
                continue
            self.subwindows.append(self._summarise(self.buffer[:, end - self.step : end]))
            odd_rows = end == self.short and self.past.rows_changed(self.buffer, self.kinds)
            if end == self.short:
                self.past.add(self.buffer, self.names, self.kinds)
            if self.rows >= self.short + self.long:
                self.looks.append(self._look(odd_rows))
                looks.append(self.looks[-1])
            if end == self.short and not self.independent:
                self.dependence.add(self._comparable(self.buffer))
        return looks

    def add(self, row: Any) -> Look | None:
        """Take one row: a number, a sequence, or a mapping from column names."""
        if isinstance(row, Mapping | pd.Series):
            named = dict(row)
            if len(self.columns) and named.keys() == set(self.columns):
                return self.add([named[name] for name in self.columns])
            return next(iter(self.update(pd.DataFrame([named]))), None)
        cells = np.reshape(row, (1, -1))
        plain = cells.dtype.kind in "fiub"
        return next(iter(self.update(cells if plain else np.array(row, object, ndmin=2))), None)

    @property
    def log(self) -> pd.DataFrame:
        """The last 10,000 looks, without their scores for each column."""
        names = [field.name for field in fields(Look) if field.name != "scores"]
        rows = [[getattr(look, name) for name in names] for look in self.looks]
        return pd.DataFrame(rows, columns=names)

    @property
    def names(self) -> list[str]:
        return list(map(str, self.columns))

    def _comparable(self, rows: np.ndarray) -> np.ndarray:
        """Dates always move on, so all that is kept of them is their gaps."""
        if Kind.GAPS not in self.kinds:
            return rows
        return rows * np.array([kind is not Kind.GAPS for kind in self.kinds])[:, None]

    def _summarise(self, subwindow: np.ndarray) -> list[QuantileSketch]:
        """A sketch of each column of one subwindow, which is (columns, rows)."""
        columns = [presorted.sorted_without_nan(column) for column in self._comparable(subwindow)]
        # The bins a subwindow is scored on can be as narrow as those of any subwindow it is pooled
        # with.
        self.spreads.append([interquartile_range(column) for column in columns])
        widths = [presorted.bin_width(self.short + self.long, s) for s in np.min(self.spreads, 0)]

        def summary(column: np.ndarray, kind: Kind | None, width: float) -> QuantileSketch:
            if kind is Kind.CATEGORY:
                return category_sketch(column)
            return QuantileSketch(column) if self.exact else compress(column, bin_width=width)

        return list(map(summary, columns, self.kinds, widths, strict=True))

    def _windows(self, first: int = 0) -> Windows:
        """Each column's sketch of the long and of the short window, and those two row counts.

        The long window starts at subwindow `first`.
        """
        split, by_column = self.long // self.step, zip(*self.subwindows, strict=True)
        both = [
            same_precision(merge_sketches(p[first:split]), merge_sketches(p[split:]))
            for p in by_column
        ]
        rows = (split - first) * self.step, self.short
        return [long for long, _ in both], [short for _, short in both], rows

    def _look(self, odd_rows: bool) -> Look:
        """Test the short window against the long one, check for faults, and decide on an alarm.

        `odd_rows` says that a quick check saw repeated rows or lost correlations.
        """
        long, short, rows = windows = self._windows()
        scores, thresholds = (
            np.array(list(map(score_sketches, long, short, strict=True))),
            self._thresholds(),
        )
        budget = self.alpha * share_of_alpha((self.rows - self.long - self.short) // self.step + 1)
        ratios = likelihood_ratios(long, short, rows)
        each = p_values(ratios, self.dependence)
        column = self.columns[np.lexsort([-scores, each])[0]]
        changed, action = self._unreported_change(windows, each < budget, budget, thresholds)

        whole, found, had = self.rows % self.short == 0, [], self.faults
        # Rows that are alike even if taken as independent need no closer look.
        differs = odd_rows or (p_values(ratios, Dependence()) < budget).any()
        if changed or (
            whole and (differs or had or any(map(far_outside, long, short, strict=True)))
        ):
            newest = None if whole else self.buffer
            found = self.past.judge(newest, self.names, self.kinds, budget * FOR_UNUSUAL)
        faults = {f.column: f"{f.fault}: {f.description}" for f in found if f.fault}
        self.faults = faults if whole else had | faults
        odd = [f for f in found if not f.fault and f.column not in self.unusual]
        if whole:
            self.unusual = [f.column for f in found]

        alarm, finding = changed and not had, ""
        if self.faults:
            name = next((name for name in self.faults if name not in had), next(iter(self.faults)))
            alarm, action, finding = name not in had, ACTIONS[-1], self.faults[name]
            column = ROWS if name == ROWS else self.columns[self.names.index(name)]
        elif odd and not had and (changed or self._settled):
            index = self.names.index(odd[0].column)
            alarm, column, finding = True, self.columns[index], odd[0].description
            action = action if changed else self._action(windows, [index], thresholds)
        if alarm or had:
            self.since, self.advised = self.rows, action if alarm else ACTIONS[-1]
        return Look(
            row=self.rows,
            score=float(scores.max()),
            low=thresholds[0],
            high=thresholds[1],
            tier=action_for(scores.max(), thresholds),
            column=column,
            p_value=min(1.0, float(each.min())),
            alarm=alarm,
            action=action if alarm or self.faults else ACTIONS[0],
            scores=scores,
            finding=finding,
        )

    @property
    def _settled(self) -> bool:
        """Whether both windows lie after the last alarm."""
        return self.rows - self.since >= self.short + self.long

    def _unreported_change(
        self, windows: Windows, differ: np.ndarray, budget: float, thresholds: Sequence[float]
    ) -> tuple[bool, str]:
        """Whether the windows show a change that has had no alarm yet, and the action for it."""
        if not self._settled and self.rows - self.since >= 2 * self.short:
            recent = self._windows((self.since + self.short + self.long - self.rows) // self.step)
            if (again := p_values(likelihood_ratios(*recent), self.dependence) < budget).any():
                return True, self._action(recent, np.flatnonzero(again), thresholds)
        action = self._action(windows, np.flatnonzero(differ), thresholds)
        stronger = ACTIONS.index(action) > ACTIONS.index(self.advised)
        return bool(differ.any() and (self._settled or stronger)), action

    def _action(self, windows: Windows, which: Iterable[int], thresholds: Sequence[float]) -> str:
        """The action that the size of the change in the columns `which` calls for.

        The size is the largest over the short window and its latest halves, in case the change has
        just begun.
        """
        (long, _, (long_rows, _)), sizes, whole = windows, [0.0], self.rows % self.short
        for index in which:
            values = np.roll(self._comparable(self.buffer)[index], -whole)
            gaps = 1 - long[index].rows / long_rows
            for rows in (self.short >> halvings for halvings in range(6)):
                if rows < FEWEST_LATEST:
                    break
                latest = presorted.sorted_without_nan(values[-rows:])
                now = category_sketch(latest) if long[index].categories else QuantileSketch(latest)
                # The score ignores gaps, so a change in the share missing counts at its own size.
                size = max(score_sketches(long[index], now), abs(1 - len(latest) / rows - gaps))
                if rows < self.short:  # a part of the window must also beat its sampling error
                    size -= 1.5 * np.sqrt(self.dependence.inflation.max() / rows)
                sizes.append(size)
        return action_for(max(sizes), thresholds)

    def _thresholds(self) -> Sequence[float]:
        """The score's two thresholds, raised to recent quantiles if `adapt` is on."""
        if not self.adapt or len(self.looks) < ADAPT_AFTER:
            return self.thresholds
        past = [look.score for look in islice(reversed(self.looks), ADAPT_OVER)]
        return np.maximum(self.thresholds, np.quantile(past, ADAPT_TO)).tolist()
