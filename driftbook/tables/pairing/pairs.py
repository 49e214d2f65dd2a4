"""Two tables to one `Pair`: aligned columns, their roles, and all that cannot be compared."""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from driftbook.errors import InputError, option
from driftbook.parallel import threaded
from driftbook.tables.headers import find, name_key
from driftbook.tables.pairing.columns import (
    Column,
    Sides,
    align,
    as_moments,
    as_numbers,
    codes,
    holds_dates,
)
from driftbook.tables.pairing.copies import distinct_rows
from driftbook.tables.pairing.periods import in_order
from driftbook.tables.pairing.privacy import owners_of
from driftbook.tables.pairing.roles import (
    FEWEST_GROUPS,
    Aside,
    Examined,
    Roles,
    assign,
    examine,
    part_of_date,
)
from driftbook.tables.pairing.vectors import as_clusters

ARRIVED = 0.98  # of the reference's share of outcomes; with fewer, some are still to come


@dataclass(frozen=True)
class Pair:
    """The comparable columns of two tables.

    `time` and `group` hold, for each side, a number per row that gives its place in time and
    the code of its group. `tables` keeps the two frames, under the reference's column names.
    """

    columns: list[Column]
    set_aside: dict[Hashable, Aside]
    sizes: tuple[int, int]
    tables: tuple[pd.DataFrame, pd.DataFrame] = field(repr=False)
    time: Sides | None = None
    group: Sides | None = None
    roles: Roles = field(default_factory=Roles)
    notes: list[str] = field(default_factory=list)  # what was assumed
    distinct: Sides | None = None  # each side's rows that are no copies, if many are
    # By column name. A pair with fewer columns shares it; one with other rows needs its own.
    dependence_lengths: dict[Hashable, int] = field(default_factory=dict, repr=False)
    group_columns: tuple[Hashable, ...] = ()  # named or found, even if the tests ignore them

    @cached_property
    def owners(self) -> Sides | None:
        """Like `group`, but for privacy, and for all the rows of `tables`."""
        return owners_of(*self.tables, self.group_columns)

    @property
    def follows_groups(self) -> bool:
        """Whether groups are the units. A handful of long series is better cut up in time."""
        if self.group is None or self.time is None:
            return self.group is not None
        return len(pd.unique(np.concatenate(self.group))) >= FEWEST_GROUPS

    def reasons(self) -> dict[Hashable, str]:
        return {name: why.value for name, why in self.set_aside.items()}

    def take(self, old: np.ndarray, new: np.ndarray) -> Pair:
        """These rows of each side's arrays."""
        time, group = (
            sides and (sides[0][old], sides[1][new]) for sides in (self.time, self.group)
        )
        columns = [
            replace(c, reference=c.reference[old], current=c.current[new]) for c in self.columns
        ]
        fresh: dict[str, Any] = {
            "sizes": (len(old), len(new)),
            "distinct": None,
            "dependence_lengths": {},
        }
        return replace(self, columns=columns, time=time, group=group, **fresh)

    def without_copies(self) -> Pair:
        return self if self.distinct is None else self.take(*self.distinct)


def pair(
    reference: Any,
    current: Any,
    *,
    ignore: Iterable[Hashable] = (),
    categorical: Iterable[Hashable] = (),
    show: Iterable[Hashable] = (),
    independent: bool = False,
    **named: Hashable | None,
) -> Pair:
    """Align two pandas or Polars frames, or two arrays. `named` gives any of the `Roles`.

    Columns are matched by name, ignoring order, case and spacing; arrays by position.
    """
    ignore, categorical = ([x] if isinstance(x, str) else list(x) for x in (ignore, categorical))
    if isinstance(reference, pd.Series) and isinstance(current, pd.Series):
        current = current.rename(reference.name)
    before, after = matched(as_frame(reference, "reference"), as_frame(current, "current data"))
    (old, index), (new, other) = with_date_index(before), with_date_index(after)
    if index is not None and other is not None:
        before, after = old, new if index in new else new.rename(columns={other: index})
        taken = [*ignore, *categorical, *named.values()]
        if named.get("time") is None and not independent and index not in taken:
            named["time"] = index
    if not (shared := [name for name in before if name in after]):
        raise InputError("The two tables have no columns in common.")
    known = [*before, *after]
    given = {role: find([name], known)[0] for role, name in named.items() if name is not None}
    ignored, declared = find(ignore, known), find(categorical, known)
    for role, name in given.items():
        if name not in (before if role == "target" else shared):
            raise InputError(f"The {role} column {name!r} is in only one of the two tables.")
        if name in ignored or list(given.values()).count(name) > 1:
            raise InputError(f"Column {name!r} is given two roles; keep one.")
    roles, notes = Roles(**given), []

    free = [name for name in shared if name not in {*given.values(), *ignored, *declared}]
    jobs = [(name, before[name], after[name]) for name in free]
    found = threaded(lambda job: examine(*job), jobs, cells=before.size + after.size)
    examined = dict(zip(free, found, strict=True))
    for name in (name for name in free if examined[name].aside is Aside.LISTS):
        if clusters := as_clusters(name, before[name], after[name]):
            examined[name] = Examined(clusters)
            notes.append(
                f"The vectors in {name!r} were compared by the clusters that they fall in."
            )
    time, group, unfit = assign(examined)
    periods = [name for name, why in unfit.items() if why is Aside.PERIOD]
    if not independent:
        roles = replace(roles, time=given.get("time", time), group=given.get("group", group))
    calendars = [name for name in (roles.time, roles.period, time, *periods) if name is not None]

    aside = {name: Aside.LOST for name in before if name not in after}
    aside |= {name: Aside.ADDED for name in after if name not in before}
    aside |= dict.fromkeys(ignored, Aside.IGNORED) | unfit
    jobs_done = {roles.period: Aside.PERIOD, roles.time: Aside.TIME, roles.group: Aside.GROUP}
    aside |= {name: why for name, why in jobs_done.items() if name is not None}
    if roles.target is not None:
        # Outcomes arrive late, so gaps among the newest are no sign of drift.
        arrived = after[roles.target].notna().mean() if roles.target in after else 0
        if arrived < ARRIVED * before[roles.target].notna().mean():
            aside[roles.target] = Aside.LATE
            notes.append(f"So far {arrived:.0%} of the current rows have an outcome.")

    def column(name: Hashable) -> Column:
        if name in declared or name == roles.by:
            return Column(name, *codes(before[name], after[name]), declared=True)
        typed = examined[name].column if name in examined else None
        return typed or align(name, before[name], after[name])

    revealed = find(show, known)
    columns = [column(name) for name in shared if name not in aside]
    data = Pair(
        [replace(each, revealed=True) if each.name in revealed else each for each in columns],
        aside,
        (len(before), len(after)),
        (before, after),
        None if roles.time is None else _times(before[roles.time], after[roles.time], notes),
        None if roles.group is None else codes(before[roles.group], after[roles.group])[:2],
        replace(roles, period=calendars[0] if calendars else None),
        group_columns=(given.get("group"), group),
    )
    if data.time is not None and holds_dates(before[roles.time]):
        free = [c for c in data.columns if c.name in examined]
        aside |= {c.name: Aside.PERIOD for c in free if part_of_date(c, data.time)}
        data = replace(data, columns=[c for c in data.columns if c.name not in aside])
    distinct = None if independent or data.group else distinct_rows(data.columns, data.time)
    if distinct is not None:
        copies = sum(data.sizes) - sum(map(len, distinct))
        notes.append(f"Rows that copy another ({copies:,}) were counted once in the tests.")
    return replace(data, distinct=distinct, notes=_assumed(data, given) + notes)


def _assumed(data: Pair, given: Collection[str]) -> list[str]:
    """A note on the column that ties rows together, unless the user named it."""
    role = "group" if data.follows_groups else "time"
    if role in given or (name := getattr(data.roles, role)) is None:
        return []
    notes = {
        "group": f"Rows with the same {name!r} were taken to belong together",
        "time": f"Rows close in {name!r} were allowed to resemble each other",
    }
    undo = f"{option(role)} names another column; {option('independent', True)} turns this off"
    return [f"{notes[role]} ({undo})."]


def as_times(column: pd.Series) -> np.ndarray:
    """Each row's place in time, NaN where empty: seconds for dates, and otherwise a count."""
    times = as_moments(column) if holds_dates(column) else as_numbers(column)
    if times is None and not holds_dates(column):
        place, _, unsure = in_order(column)
        times = None if unsure else np.where(place < 0, np.nan, place)
    if times is None or np.isnan(times).all():
        raise InputError(
            f"The time column {column.name!r} must hold numbers, dates or text like 2024-01-31."
        )
    return times


def _times(before: pd.Series, after: pd.Series, notes: list[str]) -> Sides:
    sides = np.split(as_times(pd.concat([before, after], ignore_index=True)), [len(before)])
    if any(np.isnan(side).all() for side in sides):
        raise InputError(f"The time column {before.name!r} is empty in one of the tables.")
    if gaps := sum(int(np.isnan(side).sum()) for side in sides):
        notes.append(f"Rows with no {before.name!r} ({gaps:,}) were dated like the row above them.")
        sides = [pd.Series(side).ffill().bfill().to_numpy() for side in sides]
    return sides[0], sides[1]


def as_frame(table: Any, side: str = "table") -> pd.DataFrame:
    """A pandas view of a frame, series, array or mapping of columns."""
    if table is None or isinstance(table, str | bytes) or hasattr(table, "__fspath__"):
        raise InputError(f"The {side} must be a table or an array; read a file with read_table.")
    if hasattr(table, "to_pandas"):
        table = table.to_pandas()
    elif hasattr(table, "toarray"):
        table = table.toarray()
    if isinstance(table, pd.Series):
        table = table.to_frame()
    try:
        frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table, copy=False)
    except ValueError as error:
        raise InputError(f"The {side} is not a table of rows and columns: {error}") from error
    if frame.empty:
        raise InputError(f"The {side} has no {'columns' if len(frame) else 'rows'}.")
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"The {side} has two columns named {twice!r}.")
    return frame


def with_date_index(table: pd.DataFrame) -> tuple[pd.DataFrame, str | None]:
    """The table with its index of dates, if it has one, as a column; and that column's name."""
    levels = (table.index.get_level_values(level) for level in range(table.index.nlevels))
    dates = next(
        (each for each in levels if isinstance(each, pd.DatetimeIndex | pd.PeriodIndex)), None
    )
    if dates is None:
        return table, None
    name = "(index)" if dates.name is None else str(dates.name)
    table = table.reset_index(drop=True)
    return table if name in table else table.assign(**{name: dates}), name


def matched(before: pd.DataFrame, after: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give both frames the same names for the same columns."""
    unnamed = [isinstance(frame.columns, pd.RangeIndex) for frame in (before, after)]
    if any(unnamed):
        if before.shape[1] != after.shape[1]:
            raise InputError(
                f"The reference has {before.shape[1]} columns and the current data "
                f"{after.shape[1]}; without names they cannot be matched."
            )
        names = after.columns if unnamed[0] else before.columns
        return before.set_axis(names, axis=1), after.set_axis(names, axis=1)
    free = {name_key(name): name for name in before if name not in after}
    renamed = [name if name in before else free.pop(name_key(name), name) for name in after]
    after = after.set_axis(renamed, axis=1)
    for name in before.select_dtypes("datetimetz"):  # so that both are read by one clock
        if name in after and isinstance(after[name].dtype, pd.DatetimeTZDtype):
            after[name] = after[name].dt.tz_convert(before[name].dt.tz)
    return before, after
