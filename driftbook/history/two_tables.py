"""Judge the current table of a pair by the reference's own past, or without dates by its rows."""

from dataclasses import dataclass

import numpy as np

from driftbook.history.calendars import CYCLES, DAY, Calendar, spacing, unit_for
from driftbook.history.column_values import as_values, uncompared_kind
from driftbook.history.histograms import binned, text_keys
from driftbook.history.judging import Judgement, judge
from driftbook.history.summaries import Kind, Values, merged, summarise
from driftbook.history.windows import Window
from driftbook.tables.pairing import Aside, Column, Pair, holds_dates
from driftbook.tables.pairing.privacy import quoted, without_identities
from driftbook.tables.pairing.vectors import holds_vectors

WANTED_PAST = 10  # periods
LOOK_BACK, FEWEST_PERIODS = 800, 38  # time bins, or periods if that is further
MOST_TIME_BINS = 4000  # of the current table
STRAYS = 0.02  # of rows, that may be dated on the wrong side
UNCHECKED = (Aside.LOST, Aside.ADDED, Aside.IGNORED, Aside.LATE)


@dataclass(frozen=True)
class History:
    judgement: Judgement
    calendar: Calendar | None  # None if the current rows do not follow the reference in time
    window: Window

    def when(self, time_bin: int) -> str:
        return self.calendar.label(time_bin) if self.calendar else ""

    def since(self, time: float) -> str:
        """The current time bin that holds a time."""
        time_bin = self.calendar.time_bins(np.array([time]))[0] if self.calendar else 0
        return self.when(max(int(time_bin), self.window.start))

    @property
    def past(self) -> str:
        """The periods that the current ones were judged by, or nothing if they were too few."""
        if not (self.calendar and self.judgement.readings):
            return ""
        count, length = self.window.watched // self.window.period, self.window.period
        unit = self.calendar.unit
        if unit == "day" and not length % 7:
            unit, length = "week", length // 7
        periods = f"{unit}s" if length == 1 else f"periods of {length} {unit}s"
        return f"{count:,} earlier {periods if unit != 'step' else 'periods'}"


def judge_pair(data: Pair, alpha: float = 0.05) -> History:
    """Summarise both tables by time bin, and judge the current one by the reference's past."""
    calendar = _calendar(data)
    if calendar and data.time:
        window, time_bins = _window(calendar, data.time)
    if not (calendar and data.time and window.dated):
        calendar, window = None, Window(np.arange(3), 1, 2)
        time_bins = [np.full(size, side) for side, size in enumerate(data.sizes)]
    sides: list[list[Values]] = [[], []]
    names = {}
    # A new cluster of vectors is no fault, so only their gaps and lengths are checked.
    aside = data.set_aside | {c.name: Aside.LISTS for c in data.columns if c.vectors}
    for column in (column for column in data.columns if not column.vectors):
        shown = without_identities(column, data.owners)
        keys = binned(text_keys(column.categories or shown.categories or ())).tolist()
        names[str(column.name)] = dict(zip(keys, map(quoted, shown.categories or ()), strict=True))
        for side, numbers in zip(sides, shown.sides, strict=True):
            side.append(_compared(column, shown, numbers))
    for name, why in aside.items():
        if why in UNCHECKED:
            continue
        for side, table in zip(sides, data.tables, strict=True):
            kind = uncompared_kind(table[name], period=why in (Aside.PERIOD, Aside.TIME))
            if why is Aside.LISTS:  # the reference says whether its lists are vectors
                kind = Kind.VECTOR if holds_vectors(data.tables[0][name]) else Kind.LENGTH
            side.append(as_values(str(name), table[name], kind))
    summaries = merged(map(summarise, time_bins, sides, strict=True))
    within = data.time is not None and 2 * np.ptp(data.time[1]) < np.ptp(data.time[0])
    return History(
        judge(summaries, window, alpha, names=names, overlapping=within), calendar, window
    )


def _compared(column: Column, shown: Column, numbers: np.ndarray) -> Values:
    if categories := column.categories or shown.categories:
        return Values(str(column.name), Kind.CATEGORY, numbers, categories)
    return Values(str(column.name), Kind.NUMBER, numbers)


def _calendar(data: Pair) -> Calendar | None:
    """Time bins that suit the reference's spacing; None unless the current rows come later."""
    if data.time is None:
        return None
    old, new = (side[:: len(side) // 50_000 + 1] for side in data.time)
    start = np.quantile(new, STRAYS, method="lower")
    if np.mean(old > start) > STRAYS:
        return None
    start = data.time[1][data.time[1] >= min(start, old.max())].min()
    step, reach = spacing(old), np.ptp(np.quantile(old, [STRAYS, 1 - STRAYS]))
    if not holds_dates(data.tables[0][data.roles.time]):
        least, step = max(reach / LOOK_BACK * 2, np.ptp(new) / MOST_TIME_BINS), step or 1
        return Calendar("step", start, step * max(1, np.ceil(least / step)))
    unit = "hour" if step < DAY / 2 and reach < 7 * DAY else unit_for(step)
    # Where the tables share a day, days are counted from the first current row.
    shared = unit in ("hour", "day") and Calendar(unit).time_bins(old.max()) == Calendar(
        unit
    ).time_bins(start)
    return Calendar(unit, start if shared else 0)


def _window(
    calendar: Calendar, times: tuple[np.ndarray, np.ndarray]
) -> tuple[Window, list[np.ndarray]]:
    """The periods to compare, and each side's time bin for every row."""
    old, new = map(calendar.time_bins, times)
    start = int(new[new >= min(np.quantile(new, STRAYS, method="lower"), old.max())].min())
    end = int(new[new < start + MOST_TIME_BINS].max()) + 1
    old, new = old.clip(max=start - 1), new.clip(start, end - 1)
    first, last = int(np.quantile(old, STRAYS / 10, method="lower")), int(old.max()) + 1
    cycles, year, lengths = CYCLES[calendar.unit]
    length = max(
        n for n in lengths if n == 1 or n <= min(end - start, (last - first) / WANTED_PAST)
    )
    first = max(first, last - max(LOOK_BACK, FEWEST_PERIODS * length))
    if start - last > MOST_TIME_BINS:
        return Window(np.arange(3), 1, 2), [old, new]
    before, after = (start - first) // length, -((start - end) // length)
    edges = start + length * np.arange(-before, after + 1)
    in_periods = tuple(cycle // length for cycle in cycles if cycle > length and not cycle % length)
    ragged = bool((times[1] != calendar.times(new)).any())
    week = cycles[0 if calendar.unit != "hour" else -1] if cycles else 1
    window = Window(edges, before, end, in_periods, year // length, week, ragged, start - last)
    return window, [old, new]
