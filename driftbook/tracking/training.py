"""Slow drift: how far each column has moved from the period that a model was trained on."""

import numpy as np
import pandas as pd

from driftbook.errors import InputError, option
from driftbook.history import Kind, Summaries
from driftbook.history.calendars import Calendar
from driftbook.history.histograms import FINEST, SparseHistogram, binned
from driftbook.tables.pairing.privacy import FEWEST_ROWS

THRESHOLDS = 0.1, 0.2  # shares of rows, from which drift is low and significant


def named_time_bins(named: str, calendar: Calendar, argument: str) -> tuple[int, int]:
    """The half-open range of time bins in a period such as 2013Q1, or in FIRST..LAST."""
    first, _, last = named.partition("..")
    try:
        if calendar.unit == "step":
            times = [float(first), float(last or first)]
        else:
            ends = pd.Period(first).start_time, pd.Period(last or first).end_time.floor("s")
            times = [end.timestamp() for end in ends]
    except ValueError:
        raise InputError(
            f"{option(argument)} is a period such as 2013, 2013Q1, 2013-01 or "
            f"2013-01-07..2013-03-31, not {named!r}."
        ) from None
    start, end = calendar.time_bins(np.array(times)).tolist()
    return start, end + 1


def pooled(summaries: Summaries, first: int, end: int) -> dict[str, SparseHistogram]:
    """Each column's histogram over a range of time bins, if it has enough rows."""
    found = {}
    for name, kind in summaries.kinds.items():
        part = summaries.histograms[name, "values"].between(first, end)
        if kind in (Kind.NUMBER, Kind.CATEGORY) and part.counts.sum() >= FEWEST_ROWS:
            found[name] = SparseHistogram.pooled(part.keys, part.counts)
    return found


def distance(old: SparseHistogram, new: SparseHistogram, kind: Kind) -> float:
    """KS distance for numbers or total variation for categories, less its chance part."""
    marker = max(int((side.cells & -side.cells).max(initial=FINEST)) for side in (old, new))
    keys = [binned(side.cells, marker) for side in (old, new)]
    bins = np.union1d(*keys)
    before, after = (
        np.bincount(bins.searchsorted(each), side.counts / side.counts.sum(), len(bins))
        for each, side in zip(keys, (old, new), strict=True)
    )
    noise = np.sqrt(1 / old.counts.sum() + 1 / new.counts.sum())
    if kind is Kind.NUMBER:
        return max(float(np.abs((before - after).cumsum()).max() - 1.36 * noise), 0)
    chance = noise * (0.4 * np.sqrt((before + after) / 2).sum() + 0.5)
    return max(float(np.abs(before - after).sum() / 2 - chance), 0)
