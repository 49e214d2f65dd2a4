"""Times as numbered time bins, and time bins as periods."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from driftbook.errors import InputError, option

HOUR, DAY = 3600, 86_400
SECONDS = {
    "hour": HOUR,
    "day": DAY,
    "week": 7 * DAY,
    "month": 30.44 * DAY,
    "quarter": 91.31 * DAY,
    "year": 365.25 * DAY,
}
MONTHS = {"month": 1, "quarter": 3, "year": 12}
MONDAY = 4 * DAY  # the first of 1970
# For each unit of time bin: the time bins in a week's cycle and in a year's, and useful lengths of
# period.
CYCLES = {
    "hour": ((24, 168), 0, (1, 6, 24, 168)),
    "day": ((7,), 364, (1, 7, 14, 28, 91, 364)),
    "week": ((), 52, (1, 2, 4, 13, 52)),
    "month": ((), 12, (1, 3, 12)),
    "quarter": ((), 4, (1, 4)),
    "year": ((), 0, (1,)),
    "step": ((7, 12), 0, (1, 7, 14, 28, 84)),  # numbers, which may be days or months
}


@dataclass(frozen=True)
class Calendar:
    """Time bins of one `unit`. Those of a plain number are `size` long. All start from `origin`."""

    unit: str
    origin: float = 0
    size: float = 1

    def periods(self, every: str) -> Calendar:
        """The calendar of periods whose length a user gave: a word, or a number of steps."""
        if self.unit == "step":
            if not every.isdigit() or not int(every):
                raise InputError(
                    f"The times are plain numbers, so {option('every')} must be one too."
                )
            return Calendar("step", 0, self.size * int(every))
        lengths = list(SECONDS)[list(SECONDS).index(self.unit) :]
        if every not in lengths:
            raise InputError(
                f"For these dates {option('every')} must be one of {', '.join(lengths)}."
            )
        return Calendar(every)

    def time_bins(self, times: np.ndarray) -> np.ndarray:
        """Each time's bin number. Dates are in seconds since 1970."""
        if self.unit in MONTHS:
            months = np.floor(times).astype("M8[s]").astype("M8[M]").astype(np.int64)
            return months // MONTHS[self.unit]
        return np.floor((times - self._zero) / SECONDS.get(self.unit, self.size) + 1e-9).astype(
            np.int64
        )

    def times(self, time_bins: np.ndarray) -> np.ndarray:
        """When each time bin starts."""
        if self.unit in MONTHS:
            return (time_bins * MONTHS[self.unit]).astype("M8[M]").astype("M8[s]").astype(float)
        return self._zero + time_bins * SECONDS.get(self.unit, self.size)

    def label(self, time_bin: int) -> str:
        """A time bin's start, as text."""
        time = self.times(np.array([time_bin]))[0]
        if self.unit == "step":
            return f"{time:.10g}"
        return str(np.datetime64(int(time), "s")).replace("T", " ")[
            : 16 if self.unit == "hour" else 10
        ]

    @property
    def _zero(self) -> float:
        return self.origin + MONDAY if self.unit == "week" else self.origin


def spacing(times: np.ndarray) -> float:
    """The usual step from one distinct time to the next."""
    distinct = np.unique(times)
    return float(np.median(np.diff(distinct))) if len(distinct) > 1 else 0.0


def unit_for(step: float) -> str:
    """The longest unit, from a day up, that dates at this spacing fill."""
    fitting = [unit for unit, seconds in SECONDS.items() if 0.85 * seconds <= max(step, DAY)]
    return fitting[-1]


def clock_changes(seconds: float) -> set[str]:
    """Whether the clocks of some time zone "skip" or "repeat" a local time."""
    time = datetime(1970, 1, 1) + timedelta(seconds=float(seconds))
    if time.weekday() < 4 or time.hour > 3:  # clocks change in the night, near a weekend
        return set()
    offsets = ((zone.utcoffset(time), zone.utcoffset(time.replace(fold=1))) for zone in _zones())
    jumps = {
        after - before for before, after in offsets if before is not None and after is not None
    }
    return {"skip" if jump > timedelta() else "repeat" for jump in jumps if jump}


@cache
def _zones() -> list[ZoneInfo]:
    return list(map(ZoneInfo, available_timezones()))
