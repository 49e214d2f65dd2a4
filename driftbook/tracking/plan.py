"""What is counted of a table: its time column and each column's kind, fixed when first seen."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

import numpy as np
import pandas as pd

from driftbook.errors import InputError, option
from driftbook.history import Kind
from driftbook.history.calendars import Calendar, spacing
from driftbook.history.column_values import uncompared_kind
from driftbook.tables import headers
from driftbook.tables.headers import find, name_key
from driftbook.tables.pairing import Aside, holds_dates
from driftbook.tables.pairing.privacy import labels_people
from driftbook.tables.pairing.roles import examine, part_of_date
from driftbook.tracking.fingerprints import row_hashes
from driftbook.tracking.times import time_of, times_of

SAMPLE = 2000  # of the earliest rows, from which a column's kind is judged
TYPES = "categorical", "numeric"


@dataclass(frozen=True)
class Settings:
    """Those on which a judgement depends. A history keeps them."""

    every: str = ""
    alpha: float = 0.05
    training: str | None = None
    ignore: list[str] = field(default_factory=list)
    accept: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    numeric: list[str] = field(default_factory=list)
    show: list[str] = field(default_factory=list)

    def updated(self, asked: Mapping[str, Any]) -> Self:
        """A value replaces the kept one, and a list adds to it.

        Giving a column a type takes away its other type, and stops it from being ignored.
        """
        typed = {name_key(name) for key in TYPES for name in asked[key]}
        changes = {key: value for key, value in asked.items() if value}
        for key in (key for key, value in asked.items() if isinstance(value, list)):
            dropped = typed if key in ("ignore", *TYPES) else set()
            dropped = dropped - set(map(name_key, asked[key]))
            names = {name_key(name): name for name in [*getattr(self, key), *asked[key]]}
            changes[key] = [name for known, name in names.items() if known not in dropped]
        return replace(self, **changes)

    @property
    def lists(self) -> dict[str, list[str]]:
        return {key: value for key, value in vars(self).items() if isinstance(value, list)}

    def has(self, key: str, column: object) -> bool:
        """Whether one of the lists names a column, allowing for case and spacing."""
        return name_key(column) in map(name_key, getattr(self, key))

    def spelt_as(self, columns: Collection[str]) -> Self:
        """With the columns' own spelling of their names, each of which must exist."""
        found: dict[str, Any] = {key: find(names, columns) for key, names in self.lists.items()}
        return replace(self, **found)


@dataclass(frozen=True)
class Plan:
    """`time` is a column, or the columns of a year, a month and perhaps a day."""

    time: list[str]
    unit: str  # of a time bin: a day, an hour, or a step of `size` in a plain number
    size: float = 1
    target: str | None = None
    score: str | list[str] | None = None  # a list has a probability for each class
    task: list | None = None  # how outcomes are scored, once some have arrived
    kinds: dict[str, Kind] = field(default_factory=dict)
    groups: list[str] = field(default_factory=list)  # the columns that say whom a row is about
    local: bool = False  # times with a zone are read by the local clock, and not in UTC

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        own = {key: value for key, value in stored.items() if key in cls.__dataclass_fields__}
        return replace(cls(**own), kinds={name: Kind(k) for name, k in stored["kinds"].items()})

    @property
    def scores(self) -> list[str]:
        return [self.score] if isinstance(self.score, str) else self.score or []

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys([*self.kinds, *self.time, *filter(None, [self.target])]))

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.unit, 0, self.size)

    def joined(self, later: Self) -> Self:
        """With what a later piece of the table has added."""
        groups = list(dict.fromkeys(self.groups + later.groups))
        return replace(
            self, kinds=self.kinds | later.kinds, groups=groups, task=self.task or later.task
        )

    def retyped(self, categorical: Collection[str], numeric: Collection[str]) -> Self:
        """Without the kinds that contradict these lists, so that they are judged afresh."""
        wanted = dict.fromkeys(map(name_key, categorical), Kind.CATEGORY)
        wanted |= dict.fromkeys(map(name_key, numeric), Kind.NUMBER)
        kinds = {name: k for name, k in self.kinds.items() if wanted.get(name_key(name), k) is k}
        return replace(self, kinds=kinds)


def plan_for_table(
    table: pd.DataFrame,
    plan: Plan | None,
    time: str | None,
    target: str | None,
    score: str | list[str] | None,
    every: str,
    *,
    patient: bool,
) -> Plan:
    """A stored plan with what is now asked, or a new one. If `patient`, outcomes may come later."""
    if table.empty:
        raise InputError("There are no rows to follow.")
    if plan is None:
        times, dated = times_of(table, clock := time_of(table, time))
        times = times[~np.isnan(times)]
        size = 1 if dated or not (times % 1).any() else spacing(times) or 1
        unit = "step" if not dated else "hour" if every == "hour" else "day"
        plan = Plan(clock, unit, size, local=True)
    elif time and list(map(name_key, plan.time)) != [name_key(time)]:
        raise InputError(
            f"This history goes by {', '.join(plan.time)}; another time needs a new one."
        )
    known = {name_key(name): str(name) for name in [*table, *plan.columns]}
    awaited = [target] if patient and name_key(target) not in known else []
    scores = list(map(str, find(replace(plan, score=score).scores, known.values())))
    plan = replace(
        plan,
        target=str(find([target], [*known.values(), *awaited])[0]) if target else plan.target,
        score=scores[0] if len(scores) == 1 else scores or plan.score,
    )
    if (plan.target is None) != (plan.score is None):
        raise InputError(f"Give both {option('target')} and {option('score')}, or neither.")
    return plan


def with_new_columns(
    plan: Plan, table: pd.DataFrame, times: np.ndarray, settings: Settings
) -> Plan:
    """The plan with a kind for each column that has its first values in `table`."""
    kinds, groups = dict(plan.kinds), list(plan.groups)
    earliest_of_all = cache(lambda: _earliest(table, times, np.arange(len(table))))
    for name in map(str, table):
        if name in kinds or name == plan.target or settings.has("ignore", name):
            continue
        if not (filled := table[name].notna()).any():
            continue
        rows = (
            earliest_of_all() if filled.all() else _earliest(table, times, np.flatnonzero(filled))
        )
        kinds[name], is_group = _kind(table[name], rows, times, plan, settings)
        if is_group and name not in groups:
            groups.append(name)
    return replace(plan, kinds=kinds, groups=groups)


def _earliest(table: pd.DataFrame, times: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The first of `rows` in time. A hash breaks ties, so that the file's order does not."""
    last = min(SAMPLE, len(rows)) - 1
    rows = rows[times[rows] <= np.partition(times[rows], last)[last]]
    some = table.iloc[rows, :8]
    return rows[np.lexsort([row_hashes(some, list(some)), times[rows]])[:SAMPLE]]


def _kind(
    cells: pd.Series, rows: np.ndarray, times: np.ndarray, plan: Plan, settings: Settings
) -> tuple[Kind, bool]:
    """A column's kind, judged from some `rows`, and whether it names groups of rows."""
    sample, half = cells.iloc[rows], max(len(rows) // 2, 1)
    if holds_dates(sample):
        return Kind.HOUR, False
    if cells.name in plan.time:
        return Kind.GAPS, False
    if settings.has("categorical", cells.name):
        return Kind.CATEGORY, False
    if settings.has("numeric", cells.name):
        private = labels_people(cells.name, pd.to_numeric(sample, errors="coerce").to_numpy(float))
        return Kind.GAPS if private else Kind.NUMBER, False
    found = examine(cells.name, sample.iloc[:half], sample.iloc[half:])
    is_group = found.aside is Aside.IDENTIFIER and found.rows_a_group > 1.05
    if (column := found.column) is None:
        return uncompared_kind(sample), False
    if plan.unit != "step" and part_of_date(column, (times[rows[:half]], times)):
        return Kind.GAPS, False
    if column.categories is not None:
        return Kind.LENGTH if found.aside else Kind.CATEGORY, is_group
    serial = headers.names_serial(cells.name) and sample.nunique() > len(rows) / 2
    private = labels_people(cells.name, column.current)
    unfit = found.aside or serial or private or (sample.is_unique and _counts_rows(cells))
    return Kind.GAPS if unfit else Kind.NUMBER, is_group


def _counts_rows(cells: pd.Series) -> bool:
    """Whether the whole column is a running number, which a sample of one day would not show."""
    steps = np.diff(np.sort(pd.to_numeric(cells, errors="coerce").to_numpy(float)))
    return len(steps) >= 10 and bool(np.mean(steps == 1) > 0.9)
