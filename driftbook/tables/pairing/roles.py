"""The one decision on what each column is for: to be compared, to order or group the rows, or none.

Rows from one customer or one week resemble each other, and a test that takes them for independent
raises false alarms. Allowing for dependence that is not there costs only a little sensitivity, so
an obvious date or customer column is put to use unasked.
"""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from driftbook.tables import headers
from driftbook.tables.dates import number_format
from driftbook.tables.pairing.columns import PEEK, Column, Sides, align, as_moments, holds_dates
from driftbook.tables.pairing.periods import FEW_PERIODS, in_order
from driftbook.tables.pairing.vectors import holds_lists

FEWEST_GROUPS = 10
SAMPLE = 3000  # rows a side
TURNOVER = 0.6  # of the chance that two rows share a value, across the sides against within one
STAYING = 0.95  # of the old values; if so many recur, new ones have only joined them
_CODE = re.compile(r"[A-Za-z]+[-_ ]?\d{2,}|[\da-f-]{16,}")
_QUARTER_OR_WEEK = re.compile(r"(?i)(19|20)\d\d[- ]?[qw]\d\d?|q\d[- ](19|20)\d\d")


class Aside(StrEnum):
    """Why a column is not compared."""

    LOST = "only in the reference"
    ADDED = "only in the current data"
    IGNORED = "ignored on request"
    TIME = "gives the order in time"
    GROUP = "names the groups of rows"
    SEGMENT = "names the subgroups"
    DATES = "dates, which always move on"
    PERIOD = "a period, which always moves on"
    RUNNING = "a running number"
    IDENTIFIER = "an identifier"
    TEXT = "an identifier or free text"
    LISTS = "lists or records, not single values"
    LATE = "outcomes that have not all arrived"
    TOO_SLOW = "moves so slowly that these periods cannot tell drift from its usual wandering"


@dataclass(frozen=True)
class Roles:
    """The columns with a job besides being compared."""

    target: Hashable | None = None
    score: Hashable | None = None
    by: Hashable | None = None
    time: Hashable | None = None
    group: Hashable | None = None
    period: Hashable | None = None  # orders the rows for a timeline, and is not compared


class TimeMerit(NamedTuple):
    """Compared field by field, and greater is better."""

    sides_apart: bool
    in_file_order: float  # from 0 to 1
    distinct_times: int


@dataclass(frozen=True)
class Examined:
    """One column, why it cannot be compared if so, and its claims to a role."""

    column: Column | None
    aside: Aside | None = None
    time_merit: TimeMerit | None = None
    rows_a_group: float = 0
    may_be_groups: bool = False  # if the other columns bear it out


def examine(name: Hashable, before: pd.Series, after: pd.Series) -> Examined:
    """Type one column of both tables, and say if it is a date, an identifier or a group."""
    if holds_dates(before) or holds_dates(after):
        old, new = (as_moments(side.iloc[:: len(side) // SAMPLE + 1]) for side in (before, after))
        if old is None or new is None or headers.dates_a_person(name):
            return Examined(None, Aside.DATES)
        return Examined(None, Aside.DATES, _time_merit(old, new, 2))
    if holds_lists(before) or holds_lists(after):
        return Examined(None, Aside.LISTS)
    column = align(name, before, after)
    if (periods := _periods(column, before, after)) is not None:
        return Examined(column, Aside.PERIOD, _time_merit(*periods, FEW_PERIODS))
    if column.categories is None and not _whole(np.concatenate([s[:PEEK] for s in column.sides])):
        return Examined(column)
    if reason := _one_a_row(column):
        return Examined(column, reason)
    return _as_groups(column)


def assign(
    examined: dict[Hashable, Examined],
) -> tuple[Hashable | None, Hashable | None, dict[Hashable, Aside]]:
    """The best time column, the best group column, and all that cannot be compared."""
    aside = {name: each.aside for name, each in examined.items() if each.aside}
    plain = [e.column for e in examined.values() if e.column and not (e.aside or e.may_be_groups)]
    for name, each in examined.items():
        if each.may_be_groups and each.column and _binds_rows(each.column, plain):
            aside[name] = Aside.IDENTIFIER
    clocks = {name: each.time_merit for name, each in examined.items() if each.time_merit}
    sizes = {name: examined[name].rows_a_group for name in aside}
    clusters = [name for name, size in sizes.items() if size > 1.05]
    time = max(clocks, key=clocks.__getitem__, default=None)
    return time, max(clusters, key=sizes.__getitem__, default=None), aside


def time_columns(table: pd.DataFrame) -> list[Hashable]:
    """The columns that might divide one table into earlier and later rows."""
    names = [name for name in table if not headers.dates_a_person(name)]
    dated: list[Hashable] = [name for name in names if holds_dates(table[name])]
    named = [name for name in names if headers.names_period(name)]
    # The months or days of several years would be out of order, but a year never is.
    return dated or [name for name in named if headers.name_key(name).endswith("year")] or named


def part_of_date(column: Column, moments: Sides) -> bool:
    """Whether a column such as "month" or "day" only says again when each row was made."""
    if not headers.names_calendar_part(column.name):
        return False
    step = len(moments[0]) // SAMPLE + 1
    values, dates = (
        pd.Series(column.reference[::step]),
        pd.to_datetime(moments[0][::step], unit="s"),
    )
    parts = (
        dates.year,
        dates.month,
        dates.day,
        dates.day_of_week,
        dates.isocalendar().week.to_numpy(),
    )
    # A day in one time zone is parts of two in another, so not quite every row need agree.
    commonest = (values.groupby([part, values]).size().groupby(level=0).max() for part in parts)
    return any(rows.sum() > 0.7 * values.count() for rows in commonest)


def _whole(values: np.ndarray) -> bool:
    values = values[np.isfinite(values)]
    return bool((values == np.rint(values)).all())


def _apart(old: np.ndarray, new: np.ndarray) -> bool:
    return bool(old.max() <= new.min() or new.max() <= old.min())


def _time_merit(old: np.ndarray, new: np.ndarray, fewest: int) -> TimeMerit | None:
    """How well a column would serve as the time, or None if it cannot. Greater is better."""
    if max(np.isnan(old).mean(), np.isnan(new).mean()) > 0.1:
        return None
    old, new = old[~np.isnan(old)], new[~np.isnan(new)]
    steps, distinct = np.sign(np.diff(old)), len(np.union1d(old, new))
    in_file_order = abs(steps.sum()) / max(1, np.count_nonzero(steps))
    return (
        TimeMerit(_apart(old, new), round(in_file_order, 1), distinct)
        if distinct > fewest
        else None
    )


def _periods(column: Column, before: pd.Series, after: pd.Series) -> Sides | None:
    """A sample of each side's places in time, if the column holds periods that have moved on."""
    named, names = headers.names_period(column.name), column.categories
    old, new = (side[:: len(side) // SAMPLE + 1] for side in column.sides)
    if names is not None:
        if not (named or (names and all(map(_QUARTER_OR_WEEK.fullmatch, names[:20])))):
            return None
        both = [side.iloc[:: len(side) // SAMPLE + 1] for side in (before, after)]
        place = in_order(pd.concat(both, ignore_index=True))[0].astype(float)
        old, new = np.split(np.where(place < 0, np.nan, place), [len(old)])
    elif not _count_time(column.name, old, named):
        return None
    known = old[~np.isnan(old)], new[~np.isnan(new)]
    moved = all(map(len, known)) and _apart(*known) and np.ptp(np.concatenate(known)) > 0
    return (old, new) if moved else None


def _count_time(name: Hashable, values: np.ndarray, named: bool) -> bool:
    """Whether numbers are periods by their header, or are spelt like 20240131 or Unix time."""
    if not (named or values[0] > 19e6):
        return False
    values = values[np.isfinite(values)]
    if not len(values):
        return False
    low, high, in_turn = values.min(), values.max(), bool((np.diff(values) >= 0).all())
    if (form := number_format(low, high)) == "yyyymmdd":
        months, days = values // 100 % 100, values % 100
        return bool(_whole(values) and ((months >= 1) & (months <= 12) & (days <= 31)).all())
    if form in ("unix seconds", "unix milliseconds"):
        return named or (in_turn and _whole(values))
    words = headers.words_in(name)
    years = bool(1900 < low <= high < 2100)
    if not named or len(words) == 1:
        return named and (in_turn or years or _whole(values))
    return years if words[-1] == "year" else in_turn and _whole(values)


def _one_a_row(column: Column) -> Aside | None:
    """Whether it only counts or names the rows. Being sorted is not enough: amounts can be."""
    named = headers.names_serial(column.name)
    if column.categories is not None:
        if len(column.categories) < 0.45 * sum(len(s) - np.isnan(s).sum() for s in column.sides):
            return None
        counts = column.counts()
        own = (np.count_nonzero(counts, axis=1) >= 0.9 * counts.sum(axis=1)).all()
        return Aside.TEXT if own and counts.sum() >= (2 if named else 10) else None
    x, y = column.sides
    if (len(x) + len(y) < 10 and not named) or len(np.unique(x[:PEEK])) < len(x[:PEEK]):
        return None
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        return None
    steps = np.concatenate([np.diff(side) for side in column.sort()])
    if not len(steps) or not (steps > 0).all():
        return None
    if named or (headers.names_record(column.name) and x.max() < y.min() < 2 * x.max()):
        return Aside.IDENTIFIER
    in_turn = all((np.diff(side) > 0).all() for side in (x, y))
    even = (steps == 1).all() or (in_turn and np.mean(steps == np.median(steps)) > 0.5)
    return Aside.RUNNING if even else None


def _as_groups(column: Column) -> Examined:
    """Values that repeat within a side and give way to others across them name people or orders.

    A shop or product number that recurs on both sides is a category, whose mix is worth testing.
    """
    if column.categories is not None and len(column.categories) < FEWEST_GROUPS:
        return Examined(column)
    old, new = (_sampled(side) for side in column.sides)
    (a, in_old), (b, in_new) = (np.unique(side, return_counts=True) for side in (old, new))
    if min(len(a), len(b)) < FEWEST_GROUPS:
        return Examined(column)
    _, i, j = np.intersect1d(a, b, assume_unique=True, return_indices=True)
    # Simpson's index: the chance that two rows of one side share a value. Pairs of rows across
    # the sides should match as often, within four Poisson errors, unless the values turn over.
    within = min(n @ (n - 1) / (n.sum() * (n.sum() - 1)) for n in (in_old, in_new))
    pairs = len(old) * len(new)
    across, expected = in_old[i] @ in_new[j], within * pairs
    turns_over = across < min(TURNOVER * expected, expected - 4 * np.sqrt(expected))
    turns_over &= len(i) < STAYING * len(a)
    serial = headers.names_serial(column.name)
    mostly_new = turns_over or len(i) < len(b) / 2 > len(new) / 4
    if not (turns_over or headers.names_subject(column.name) or (serial and mostly_new)):
        return Examined(column)
    size = sum(map(len, column.sides)) / sum(len(pd.unique(side)) for side in column.sides)
    if serial or headers.names_subject(column.name):
        return Examined(column, Aside.IDENTIFIER, rows_a_group=size)
    if headers.held_by(column.name) is headers.Holds.THINGS:
        return Examined(column)
    if (names := column.categories) is not None:
        respelt = len({headers.name_key(name) for name in names}) < 0.9 * len(names)
        perhaps = not respelt
        plainly = perhaps and all(map(_CODE.fullmatch, names[:PEEK]))
    elif np.mean(old % 100 == 0) > 0.2:  # amounts heap on round numbers, and labels do not
        return Examined(column)
    else:
        # New numbers fall among the old ones or follow on from them. A new unit does neither.
        chance = 2 * np.sqrt(1 / len(a) + 1 / len(b))
        plainly = np.abs(a.searchsorted(b) / len(a) - np.arange(len(b)) / len(b)).max() < chance
        plainly &= len(i) < 0.75 * min(len(a), len(b)) and np.ptp(a) > 2 * len(a)
        perhaps = np.ptp(np.union1d(a, b)) < 2 * sum(map(len, column.sides)) / size
    aside = Aside.IDENTIFIER if plainly else None
    return Examined(column, aside, rows_a_group=size, may_be_groups=perhaps and not plainly)


def _sampled(side: np.ndarray) -> np.ndarray:
    if len(side) > SAMPLE:
        side = side[np.random.default_rng(0).choice(len(side), SAMPLE, replace=False)]
    return side[~np.isnan(side)]


def _binds_rows(column: Column, others: list[Column]) -> bool:
    """Whether rows with one value are alike elsewhere, and unlike those with the next value."""
    labels, bound = np.concatenate(column.sides), False
    for other in others[:FEWEST_GROUPS]:
        ranks = pd.Series(np.concatenate(other.sides)).rank(pct=True)
        groups = ranks.groupby(labels)
        means, size = groups.mean().dropna(), groups.count().mean()
        if len(means) < FEWEST_GROUPS or not means.var() > 0:
            continue
        neighbours = 1 - means.diff().var() / (2 * means.var())
        if column.categories is None and neighbours > 3 / np.sqrt(len(means)):
            return False  # a measurement, which the other column follows
        chance = (1 + 5 / np.sqrt(len(means))) * groups.var().mean() / size
        bound |= bool(means.var() > chance)
    return bound
