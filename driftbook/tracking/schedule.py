"""Time bins as periods: how long those are, which there are, and whether the last is over."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftbook.errors import InputError, option
from driftbook.history import Window
from driftbook.history.calendars import (
    CYCLES,
    DAY,
    HOUR,
    MONTHS,
    Calendar,
    clock_changes,
    spacing,
    unit_for,
)
from driftbook.tables.pairing.privacy import FEWEST_ROWS

MOST_PERIODS = 10_000
# Periods of past: enough for the longest cycle and some errors of its forecast.
LOOK_BACK = {"hour": 400, "day": 400, "week": 64, "month": 40}
SHORT_LOOK_BACK = 30
DECADE = 3600  # days ahead, at which even a full delivery is misdated
STRAY_GAP, STRAYS = 90, 0.01  # usual steps, and share of the rows


def without_strays(rows: dict[int, int]) -> dict[int, int]:
    """The row count of each time bin, without a few rows dated far from the rest.

    Rows dated in 1900 would add empty periods, and rows dated ahead would make the latest one.
    """
    time_bins = np.array(sorted(rows))
    counts, steps = np.array([rows[time_bin] for time_bin in time_bins]), np.diff(time_bins)
    before = counts.cumsum()[:-1]  # each step
    after, few = counts.sum() - before, STRAYS * counts.sum()
    far = steps > STRAY_GAP * max(spacing(time_bins), 4)
    first = np.flatnonzero(far & (before < few)).max(initial=-1) + 1

    # A long pause may end with one full delivery, which is no stray.
    half_usual = np.quantile(counts, 0.75) / 2
    last_full = np.flatnonzero(counts > half_usual)[-1]
    usual_step = np.quantile(steps[:last_full], 0.9) if last_full else 1
    is_gap = steps > 1.2 * usual_step  # months differ in length, so a little more is no gap
    later_steps = np.arange(len(steps))[::-1]
    later_gaps = is_gap.sum() - is_gap.cumsum()
    # Thin days that follow one another are a quiet spell.
    scattered = (later_steps < 2) | (2 * later_gaps >= later_steps)
    ahead = is_gap & scattered & (after <= max(2 * few, half_usual))
    ahead[:last_full] = False
    ahead |= (steps > DECADE) & far & (after < few)
    end = np.flatnonzero(ahead).min(initial=len(time_bins) - 1) + 1
    return {int(time_bin): rows[time_bin] for time_bin in time_bins[first:end]}


def usual_length(calendar: Calendar, rows: dict[int, int], *, kept: bool) -> str:
    """The default period: a week if there are enough weeks, or will be in a `kept` history."""
    time_bins = np.array(sorted(rows))
    reach, step = int(np.ptp(time_bins)) + 1, spacing(time_bins)
    if calendar.unit != "day":
        return "hour" if calendar.unit == "hour" else str(int(max(step, np.ceil(reach / 500))))
    if (unit := unit_for(step * DAY)) != "day":
        return unit
    weeks, years = reach / 7, reach / 365
    thin_weeks = sum(rows.values()) / weeks < FEWEST_ROWS
    if years > 10 or (weeks > 100 and thin_weeks):
        return "month"
    starts_with_one_week = kept and 5 <= reach <= 8
    return "week" if weeks >= 10 or starts_with_one_week else "day"


@dataclass(frozen=True)
class Schedule:
    """`rows` and `latest` give each stored time bin's number of rows and its last time."""

    calendar: Calendar
    every: str
    rows: dict[int, int]
    latest: dict[int, float]

    @cached_property
    def edges(self) -> np.ndarray:
        """The time bin at which each period starts, and the one after the last."""
        ends = np.array([min(self.rows), max(self.rows)])
        periods = self.calendar.periods(self.every)
        first, last = periods.time_bins(self.calendar.times(ends))
        if last - first >= MOST_PERIODS:
            raise InputError(
                f"That makes {last - first + 1:,} periods; the limit is {MOST_PERIODS:,}. "
                f"Choose longer ones with {option('every')}."
            )
        return self.calendar.time_bins(periods.times(np.arange(first, last + 2)))

    @cached_property
    def members(self) -> list[np.ndarray]:
        """Each period's time bins that have rows."""
        time_bins = np.array(sorted(self.rows))
        return np.split(time_bins, time_bins.searchsorted(self.edges[1:-1]))

    @property
    def cycles(self) -> tuple[tuple[int, ...], int]:
        """In periods: the short cycles, and the year."""
        cycles, year, _ = CYCLES.get(self.every, CYCLES["step" if self.every == "1" else "year"])
        return cycles, year

    def first_of_past(self, period: int) -> int:
        """The first period is left out if it began part of the way through."""
        first = max(period - LOOK_BACK.get(self.every, SHORT_LOOK_BACK), 0)
        late = len(self.members) > 1 and 2 * len(self.members[0]) < len(self.members[1])
        return max(first, int(late and period > 1))

    @cached_property
    def barely_begun(self) -> bool:
        """Whether the last period has so few rows that they may all be misdated."""
        *earlier, last = (
            sum(self.rows[time_bin] for time_bin in time_bins) for time_bins in self.members[-9:]
        )
        few = min(FEWEST_ROWS, np.median(earlier) / 10) if earlier else 0
        return bool(last < few and len(self.members[-1]) <= 2)

    def seen_until(self, period: int) -> int:
        """The time bin after the last one that is all there."""
        if period < len(self.members) - 1:
            return int(self.edges[period + 1])
        last, earlier = int(self.members[-1][-1]), sorted(self.rows)[-15:-1]
        if self.barely_begun:
            return int(self.edges[period])
        length = np.diff(self.calendar.times(np.array([last, last + 1])))[0]
        through = [
            (self.latest[s] - self.calendar.times(np.array(s))) / length for s in [*earlier, last]
        ]
        if earlier and through[-1] < min(through[:-1]) - 0.1:
            return last
        # Tables stop on Fridays, or have one date a month, and their periods are then over.
        pairs = list(zip(self.members[:-1], self.edges[1:-1], strict=True))[-8:]
        left = [end - time_bins[-1] for time_bins, end in pairs if len(time_bins)]
        single = all(len(time_bins) <= 1 for time_bins, _ in pairs) and self.every in MONTHS
        over = self.edges[-1] - last <= (np.median(left) + 3 * single if left else 1)
        return int(self.edges[-1]) if over else last + 1

    def usually_empty(self, period: int) -> bool:
        """As weekends may be, or every second year, or the hour when the clocks go forward."""
        follows_rows = self.every == "hour" and len(self.members[period - 1]) > 0
        if follows_rows and "skip" in clock_changes(self.edges[period] * HOUR):
            return True
        cycle = next(iter(self.cycles[0]), 1)
        alike = self.members[period % cycle : period : cycle][-8:]
        if period < cycle:  # nothing is known yet of this day of the week
            return True
        return bool(sum(not len(time_bins) for time_bins in alike) > len(alike) / 3)

    def window(self, first: int, period: int) -> Window:
        """The periods from `first` to `period`, of which the last is to be judged."""
        end, cycles = self.seen_until(period), CYCLES[self.calendar.unit][0]
        week = cycles[-1 if self.calendar.unit == "hour" else 0]
        ragged = (
            end < self.edges[period + 1]
            and end > self.members[period].max(initial=end) > self.edges[period]
        )
        return Window(
            self.edges[first : period + 2], period - first, end, *self.cycles, week, bool(ragged)
        )
