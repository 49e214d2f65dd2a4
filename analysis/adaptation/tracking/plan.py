"""What is counted of a table: its time column and each column's kind, fixed when first seen."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import polars as pl

from analysis.adaptation.tracking import quality
from analysis.detection.history import Kind, Summaries, Values, merged, summarise
from analysis.detection.history.calendars import Calendar, spacing
from analysis.detection.history.two_tables import category_names, set_aside_values
from analysis.errors import InputError, option
from analysis.inputs import headers
from analysis.inputs.headers import find, name_key
from analysis.inputs.pairing import Aside, Column, as_moments, as_numbers, codes, holds_dates
from analysis.inputs.pairing.privacy import labels_people, shown_names
from analysis.inputs.pairing.roles import examine, part_of_date, time_columns

SAMPLE = 2000  # of a column's earliest rows, from which its kind is judged


@dataclass(frozen=True)
class Settings:
    """Those on which a judgement depends. A history keeps them until others are given."""

    every: str = ""
    alpha: float = 0.05
    training: str | None = None
    ignore: list[str] = field(default_factory=list)
    accept: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    """`time` is a column, or the columns of a year, a month and perhaps a day."""

    time: list[str]
    unit: str  # of a slot: a day, an hour, or a step of `size` in a plain number
    size: float = 1
    target: str | None = None
    score: str | list[str] | None = None  # a list has a probability for each class
    task: list | None = None  # how outcomes are scored, once some have arrived
    kinds: dict[str, Kind] = field(default_factory=dict)
    ignore: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), kinds={name: Kind(k) for name, k in stored["kinds"].items()})

    @property
    def scores(self) -> list[str]:
        return [self.score] if isinstance(self.score, str) else self.score or []

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.unit, 0, self.size)


@dataclass(frozen=True)
class Delivery:
    """Some rows, summarised. `reach` gives each slot's earliest and latest time."""

    summaries: Summaries
    reach: dict[int, tuple[float, float]]
    names: dict[str, dict[int, str]]  # of the categories that a report may name
    plan: Plan  # with any columns that these rows were the first to have


def time_of(table: pd.DataFrame, named: str | None) -> list[str]:
    """Among several dates, the one that is fullest and then most nearly in the file's order."""
    if named is not None:
        return [str(find([named], table)[0])]
    found = time_columns(table)
    if dated := [name for name in found if holds_dates(table[name])]:
        return [str(max(dated, key=lambda name: _merit(table[name].iloc[:SAMPLE])))]
    keys = {name_key(name): str(name) for name in table}
    if {"year", "month"} <= set(keys) and table[keys["month"]].dtype.kind in "if":
        return [keys[part] for part in ("year", "month", "day") if part in keys]
    if len(found) != 1:
        raise InputError(f"Name the column of dates or periods with {option('time')}.")
    return [str(found[0])]


def _merit(column: pd.Series) -> tuple[float, float]:
    if (moments := as_moments(column)) is None:
        return -1, 0
    steps = np.sign(np.diff(moments[~np.isnan(moments)]))
    return round(np.mean(~np.isnan(moments)), 1), abs(steps.sum()) / max(np.abs(steps).sum(), 1)


def times_of(
    table: pd.DataFrame, time: list[str], *, steps: bool = False
) -> tuple[np.ndarray, bool]:
    """Each row's time, and whether those are dates, in seconds. An empty one is the row above's.

    `steps`: earlier deliveries were counted in plain numbers.
    """
    parts = [table[name] for name in find(time, table)]
    column, numbers = parts[0], None if holds_dates(parts[0]) else as_numbers(parts[0])
    if len(parts) > 1:
        pieces = dict(zip(("year", "month", "day"), [*parts, 1], strict=False))
        column, numbers = pd.to_datetime(pd.DataFrame(pieces), errors="coerce"), None
    elif numbers is not None and 19e6 < (first := np.fmin.reduce(numbers)) < 21e6:
        column, numbers = pd.to_datetime(pd.Series(numbers), format="%Y%m%d", errors="coerce"), None
    elif numbers is not None and (1e9 <= first < 3e9 or 1e12 <= first < 3e12):
        column, numbers = (
            pd.Series(pd.to_datetime(numbers, unit="s" if first < 3e9 else "ms")),
            None,
        )
    elif (
        numbers is not None
        and 1e4 < first < 8e4
        and not steps
        and "date" in headers.words_in(time[0])
    ):
        column, numbers = pd.Series(pd.to_datetime(numbers, unit="D", origin="1899-12-30")), None
    times = as_moments(column) if numbers is None else numbers
    if times is None or not np.isfinite(times).any():
        raise InputError(
            f"The time column {time[0]!r} must hold numbers, or dates like 2024-01-31."
        )
    if not np.isfinite(times).all():
        times = pd.Series(times).where(np.isfinite(times)).ffill().bfill().to_numpy()
    return times, numbers is None


def planned(
    table: pd.DataFrame,
    plan: Plan | None,
    time: str | None,
    target: str | None,
    score: str | list[str] | None,
    settings: Settings,
    *,
    patient: bool,
) -> Plan:
    """A stored plan with what is now asked, or a new one. If `patient`, outcomes may come later."""
    if table.empty:
        raise InputError("There are no rows to follow.")
    if plan is None:
        times, dated = times_of(table, clock := time_of(table, time))
        size = 1 if dated or not (times % 1).any() else spacing(times) or 1
        plan = Plan(
            clock, "step" if not dated else "hour" if settings.every == "hour" else "day", size
        )
    elif time and list(map(name_key, plan.time)) != [name_key(time)]:
        raise InputError(
            f"This history goes by {', '.join(plan.time)}; another time needs a new one."
        )
    known = [*map(str, table), *plan.kinds, *plan.ignore]
    awaited = [target] * (patient and name_key(target) not in map(name_key, known))
    scores = list(map(str, find(replace(plan, score=score).scores, known)))
    plan = replace(
        plan,
        ignore=list(map(str, find(settings.ignore, known))),
        categorical=list(map(str, find(settings.categorical, known))),
        target=str(find([target], [*known, *awaited])[0]) if target else plan.target,
        score=scores[0] if len(scores) == 1 else scores or plan.score,
    )
    if (plan.target is None) != (plan.score is None):
        raise InputError(f"Give both {option('target')} and {option('score')}, or neither.")
    return plan


def delivered(table: pd.DataFrame, plan: Plan) -> Delivery:
    known = {name_key(name): name for name in [*plan.kinds, *plan.time, *plan.ignore]}
    known |= {name_key(name): name for name in (plan.target, *plan.scores) if name}
    table = table.set_axis([known.get(name_key(name), str(name)) for name in table], axis=1)
    times, dated = times_of(table, plan.time, steps=plan.unit == "step")
    if dated == (plan.unit == "step") or np.abs(times / plan.size).max() > (1e11 if dated else 2e9):
        raise InputError(
            f"The times in {plan.time[0]!r} are too large, or unlike the earlier ones."
        )
    slots, kinds, columns, names = plan.calendar.slots(times), dict(plan.kinds), [], {}
    for name in map(str, table):
        cells = table[name]
        if name == plan.target or name in plan.ignore or (name not in kinds and not cells.count()):
            continue
        kind = kinds[name] = kinds.get(name) or _kind(cells, times, plan)
        columns.append(_values(name, cells, kind))
        if kind is Kind.CATEGORY:
            values = columns[-1]
            column = Column(name, values.numbers, values.numbers[:0], tuple(values.categories))
            names[name] = category_names(
                column, shown_names(column, asked=name in plan.categorical)
            )
    summaries, task = summarise(slots, columns), plan.task
    if plan.target in table and set(plan.scores) <= set(table):
        task = task or quality.task_of(table[plan.target], table[plan.scores])
        summaries = merged(
            [summaries, quality.counted(slots, table[plan.target], table[plan.scores], task)]
        )
    ends = pd.Series(times).groupby(slots).agg(["min", "max"])
    reach = {int(slot): (first, last) for slot, first, last in ends.itertuples()}
    return Delivery(summaries, reach, names, replace(plan, kinds=kinds, task=task))


def _kind(cells: pd.Series, times: np.ndarray, plan: Plan) -> Kind:
    rows = np.flatnonzero(cells.notna())
    rows = rows[np.argsort(times[rows], kind="stable")[:SAMPLE]]
    sample = cells.iloc[rows]
    if holds_dates(sample):
        return Kind.HOUR
    if cells.name in plan.time:
        return Kind.GAPS
    if name_key(cells.name) in map(name_key, plan.categorical):
        return Kind.CATEGORY
    half = len(rows) // 2
    found = examine(cells.name, sample.iloc[: max(half, 1)], sample.iloc[half:])
    if (column := found.column) is None:
        return Kind.LENGTH
    if plan.unit != "step" and part_of_date(column, (times[rows[: max(half, 1)]], times)):
        return Kind.GAPS
    if column.categories is not None:
        return Kind.LENGTH if found.aside else Kind.CATEGORY
    serial = headers.names_serial(cells.name) and sample.nunique() > len(rows) / 2
    return (
        Kind.GAPS
        if found.aside or serial or labels_people(cells.name, column.current)
        else Kind.NUMBER
    )


def _values(name: str, cells: pd.Series, kind: Kind) -> Values:
    if kind is Kind.CATEGORY:
        numbers, _, categories = codes(cells, cells.iloc[:0])
        return Values(name, kind, numbers, categories)
    if kind is Kind.NUMBER:  # text among numbers is a gap
        found = as_numbers(cells)
        return Values(
            name,
            kind,
            pd.to_numeric(cells, errors="coerce").to_numpy(float) if found is None else found,
        )
    lists = any(isinstance(cell, list | dict | np.ndarray) for cell in cells.iloc[:20])
    why = Aside.LISTS if lists else Aside.TEXT if kind is Kind.LENGTH else Aside.PERIOD
    cells = cells.astype("str") if why is Aside.TEXT else cells
    return replace(set_aside_values(name, cells, why, _hashed), kind=kind)


def _hashed(text: pd.Series) -> np.ndarray:
    """The same in every piece, which codes would not be."""
    return pl.Series(pl.from_pandas(text)).hash().to_numpy() >> 12
