"""Stored slots as periods: how long those are, which there are, and whether the last is over."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.detection.history import Span
from analysis.detection.history.calendars import CYCLES, DAY, Calendar, spacing, unit_for
from analysis.errors import InputError, option
from analysis.inputs.pairing.privacy import FEWEST_ROWS

LENGTHS = ("hour", "day", "week", "month", "quarter", "year")
MOST_PERIODS = 10_000
# Periods of past: enough for the longest cycle and some errors of its forecast.
LOOK_BACK = {"hour": 400, "day": 400, "week": 64, "month": 40}
SHORT_LOOK_BACK = 30
STRAY_GAP, STRAYS = 90, 0.01  # usual steps, and share of the rows


def without_strays(rows: dict[int, int]) -> dict[int, int]:
    """A few rows dated far from the rest, as in 1900, would add thousands of empty periods."""
    slots = np.array(sorted(rows))
    before = np.cumsum([rows[slot] for slot in slots]) / sum(rows.values())
    far = np.diff(slots) > STRAY_GAP * max(spacing(slots), 4)
    usual = np.median(list(rows.values())) / sum(rows.values())
    first = np.flatnonzero(far & (before[:-1] < STRAYS)).max(initial=-1) + 1
    # A long pause may end with one full delivery, which is no stray.
    few = (1 - before[:-1] < min(STRAYS, usual / 2)) | (np.diff(slots) > 40 * STRAY_GAP)
    end = np.flatnonzero(far & few & (before[:-1] > 1 - STRAYS)).min(initial=len(slots) - 1) + 1
    return {int(slot): rows[slot] for slot in slots[first:end]}


def usual_length(calendar: Calendar, rows: dict[int, int], *, kept: bool) -> str:
    """Weeks if there are enough of them. A history that starts with one week will get more."""
    slots = np.array(sorted(rows))
    reach, step = int(np.ptp(slots)) + 1, spacing(slots)
    if calendar.unit != "day":
        return "hour" if calendar.unit == "hour" else str(int(max(step, np.ceil(reach / 500))))
    if (unit := unit_for(step * DAY)) != "day":
        return unit
    if reach > 3650 or (reach > 700 and 7 * sum(rows.values()) < FEWEST_ROWS * reach):
        return "month"
    return "week" if reach >= 70 or (kept and 5 <= reach <= 8) else "day"


@dataclass(frozen=True)
class Schedule:
    """`rows` and `latest` give each stored slot's number of rows and its last time."""

    calendar: Calendar
    every: str
    rows: dict[int, int]
    latest: dict[int, float]

    def __post_init__(self) -> None:
        if self.calendar.unit == "step":
            if not self.every.isdigit() or not int(self.every):
                raise InputError(
                    f"The times are plain numbers, so {option('every')} must be one too."
                )
        elif self.every not in LENGTHS[self.calendar.unit == "day" :]:
            lengths = ", ".join(LENGTHS[self.calendar.unit == "day" :])
            raise InputError(f"For these dates {option('every')} must be one of {lengths}.")

    @cached_property
    def edges(self) -> np.ndarray:
        """The slot at which each period starts, and the one after the last."""
        ends = np.array([min(self.rows), max(self.rows)])
        stepped = self.calendar.unit == "step"
        periods = Calendar(
            self.every if not stepped else "step",
            0,
            self.calendar.size * int(self.every) if stepped else 1,
        )
        first, last = periods.slots(self.calendar.times(ends))
        if last - first >= MOST_PERIODS:
            raise InputError(
                f"That makes {last - first + 1:,} periods; the limit is {MOST_PERIODS:,}. "
                f"Choose longer ones with {option('every')}."
            )
        return self.calendar.slots(periods.times(np.arange(first, last + 2)))

    @cached_property
    def members(self) -> list[np.ndarray]:
        """Each period's slots that have rows."""
        slots = np.array(sorted(self.rows))
        return np.split(slots, slots.searchsorted(self.edges[1:-1]))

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

    def seen_until(self, period: int) -> int:
        """The slot after the last one that is all there."""
        if period < len(self.members) - 1:
            return int(self.edges[period + 1])
        last, earlier = int(self.members[-1][-1]), sorted(self.rows)[-15:-1]
        length = np.diff(self.calendar.times(np.array([last, last + 1])))[0]
        through = [
            (self.latest[s] - self.calendar.times(np.array(s))) / length for s in [*earlier, last]
        ]
        if earlier and through[-1] < min(through[:-1]) - 0.1:
            return last
        # Tables stop on Fridays, or have one date a month, and their periods are then over.
        pairs = list(zip(self.members[:-1], self.edges[1:-1], strict=True))[-8:]
        left = [end - slots[-1] for slots, end in pairs if len(slots)]
        single = all(len(slots) <= 1 for slots, _ in pairs) and self.every in LENGTHS[3:]
        over = self.edges[-1] - last <= (np.median(left) + 3 * single if left else 1)
        return int(self.edges[-1]) if over else last + 1

    def usually_empty(self, period: int) -> bool:
        """As weekends may be, or every second year."""
        cycle = next(iter(self.cycles[0]), 1)
        alike = self.members[period % cycle : period : cycle][-8:]
        if period < cycle:  # nothing is known yet of this day of the week
            return True
        return bool(sum(not len(slots) for slots in alike) > len(alike) / 3)

    def span(self, first: int, period: int) -> Span:
        end, cycles = self.seen_until(period), CYCLES[self.calendar.unit][0]
        week = cycles[-1 if self.calendar.unit == "hour" else 0]
        ragged = (
            end < self.edges[period + 1]
            and end > self.members[period].max(initial=end) > self.edges[period]
        )
        return Span(
            self.edges[first : period + 2], period - first, end, *self.cycles, week, bool(ragged)
        )
