"""Which column dates a table's rows, and each row's time."""

import numpy as np
import pandas as pd
import polars as pl

from driftbook.errors import InputError, option
from driftbook.history.calendars import DAY
from driftbook.tables import headers
from driftbook.tables.dates import from_numbers, number_format
from driftbook.tables.headers import find, name_key
from driftbook.tables.pairing import as_moments, as_numbers, holds_dates
from driftbook.tables.pairing.roles import time_columns

IN_ORDER = 0.9  # steps forward less steps back, as a share of all steps


def time_of(table: pd.DataFrame, named: str | None) -> list[str]:
    """The time column, or the columns of a year, a month and perhaps a day."""
    if named is not None:
        return [str(find([named], table)[0])]
    found = time_columns(table)
    dated = {str(name): as_moments(table[name]) for name in found if holds_dates(table[name])}
    if readable := {name: m[~np.isnan(m)] for name, m in dated.items() if m is not None}:
        return [_best_date(readable, len(table))]
    keys = {name_key(name): str(name) for name in table}
    if {"year", "month"} <= set(keys) and table[keys["month"]].dtype.kind in "if":
        return [keys[part] for part in ("year", "month", "day") if part in keys]
    if len(found) != 1:
        raise InputError(f"Name the column of dates or periods with {option('time')}.")
    return [str(found[0])]


def _best_date(dates: dict[str, np.ndarray], rows: int) -> str:
    """The first of the fullest. The rows' order may raise a doubt, but never decides."""
    if len(dates) == 1:
        return next(iter(dates))
    spans = {name: np.ptp(times) if len(times) else 0 for name, times in dates.items()}
    # An extract is cut by its time, so a date such as that of signing up reaches further back.
    shortest = min((span for span in spans.values() if span >= DAY), default=np.inf)

    def merit(name: str) -> tuple[float, bool]:
        return round(len(dates[name]) / rows, 1), 0 < spans[name] <= 3 * shortest

    best = max(dates, key=merit)
    ordered = [name for name in dates if merit(name)[0] == merit(best)[0] and _sorted(dates[name])]
    if ordered and best not in ordered:
        raise InputError(
            f"Either {best!r} or {ordered[0]!r} could say when each row was made. "
            f"Name one with {option('time')}."
        )
    return best


def _sorted(times: np.ndarray) -> bool:
    steps = np.sign(np.diff(times))
    return bool(abs(steps.sum()) > IN_ORDER * np.abs(steps).sum())


def times_of(
    table: pd.DataFrame, time: list[str], *, steps: bool = False
) -> tuple[np.ndarray, bool]:
    """Each row's time, NaN if it has none, and whether those are dates, in seconds.

    `steps`: earlier deliveries were counted in plain numbers.
    """
    parts = [table[name] for name in find(time, table)]
    if not parts[0].count():
        return np.full(len(table), np.nan), not steps
    column, numbers = parts[0], None if holds_dates(parts[0]) else as_numbers(parts[0])
    if len(parts) > 1:
        pieces = dict(zip(("year", "month", "day"), [*parts, 1], strict=False))
        column, numbers = pd.to_datetime(pd.DataFrame(pieces), errors="coerce"), None
    elif numbers is not None:
        form = number_format(low := np.fmin.reduce(numbers), low)
        # Numbers of a spreadsheet's size could be any count, so the header must agree.
        named_date = not steps and "date" in headers.words_in(time[0])
        if form is not None and (form != "spreadsheet" or named_date):
            column, numbers = from_numbers(pl.Series(numbers), form).to_pandas(), None
    times = as_moments(column) if numbers is None else numbers
    if times is None or not np.isfinite(times).any():
        raise InputError(
            f"The time column {time[0]!r} must hold numbers, or dates like 2024-01-31."
        )
    return _filled_down(np.where(np.isfinite(times), times, np.nan)), numbers is None


def _filled_down(times: np.ndarray) -> np.ndarray:
    """A spreadsheet with merged cells gives each date once, on the first of its rows."""
    given = np.flatnonzero(~np.isnan(times))
    rows_under = np.diff(given, append=len(times))
    merged_cells = given[0] == 0 and np.median(rows_under) > 1 and pd.Index(times[given]).is_unique
    return times[given].repeat(rows_under) if merged_cells else times
