"""From a chapter's parameters to its rows and their names, for the book's table or a reader's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.datasets import SOURCES, load
from driftbook.errors import InputError
from driftbook.publishing import words
from driftbook.tables.headers import find
from driftbook.tables.pairing import as_numbers, holds_dates, pair
from driftbook.tables.pairing.encoding import Stream, as_stream
from driftbook.tables.pairing.periods import period_of, rows_in
from driftbook.tables.reader import read_table
from driftbook.two_sample.severity.result import Severity
from driftbook.two_sample.severity.table_grades import severity

FEWEST_VALUES, FEWEST_STREAMED, MOST_CLASSES = 4, 240, 50
FEWEST_TEXTS, MOST_TEXTS = 50, 5000


@dataclass(frozen=True)
class Periods:
    """Columns of numbers in two periods. `period`, `group` and `time` are by row."""

    numbers: pd.DataFrame
    period: pd.Series
    group: pd.Series
    time: pd.Series | None
    old: pd.DataFrame
    new: pd.DataFrame
    before: str
    after: str

    @property
    def grouped(self) -> bool:
        return self.group.name is not None

    def graded(self, *, by_group: bool = False, in_time: bool = True) -> Severity:
        """The severity of the change, allowing for the rows' order in time if that is known."""
        roles = {"by": self.group} if by_group else {}
        roles |= {"time": self.time} if in_time and self.time is not None else {}
        names: dict[str, Any] = {role: f"({role})" for role in roles}
        extra = {names[role]: column for role, column in roles.items()}
        return severity(
            *(side.assign(**extra) for side in (self.old, self.new)), independent=True, **names
        )

    def tidy(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """All the rows, the old and the new, with the columns `value`, `period` and `group`."""
        columns = {"value": self.numbers.iloc[:, 0], "period": self.period, "group": self.group}
        rows = pd.DataFrame(columns).dropna()
        if self.time is not None:
            rows = rows.loc[self.time[rows.index].sort_values(kind="stable").index]
        rows = rows.assign(period=rows.period.cat.remove_unused_categories())
        return rows, rows[rows.index.isin(self.old.index)], rows[rows.index.isin(self.new.index)]


def periods(
    source: Any,
    values: Sequence[str] | str | None,
    period: str,
    group: str | None,
    reference: Any,
    current: Any,
    time: str | None = None,
) -> Periods:
    """`source` is a path or a frame. Without `values`, every column of measurements is taken."""
    table = source if isinstance(source, pd.DataFrame) else read_table(source)
    period, clock = map(str, find([period, time or period], table))
    when = period_of(table[period], reference)
    old, new = (rows_in(table, when, side) for side in (reference, current))
    kinds = pd.Series("all rows", table.index)
    if group is not None:
        kinds = table[find([group], table)[0]].astype("str").fillna("(missing)")
    if values:
        names = find([values] if isinstance(values, str) else values, table)
    else:
        compared = pair(old, new, ignore=list({period, kinds.name} - {None})).columns
        names = [column.name for column in compared if column.categories is None]
    if not names:
        raise InputError("The table has no numeric column to compare.")
    columns = {name: as_numbers(table[name]) for name in names}
    for name in (name for name, column in columns.items() if column is None):
        raise InputError(f"The column {name!r} must hold numbers.")
    numbers = pd.DataFrame(columns, table.index, dtype=float).pipe(
        lambda x: x.where(np.isfinite(x))
    )
    sides = [numbers.loc[side.index] for side in (old, new)]
    spans = [words.names(when[side.index].drop_duplicates().sort_values()) for side in sides]
    for side, span in zip(sides, spans, strict=True):
        if (most := side.count().max()) < FEWEST_VALUES:
            have = f"{span} has {words.count(most, 'value')} of {words.names(names)}"
            raise InputError(f"{have}, and a comparison needs {FEWEST_VALUES} or more.")
    dates = table[clock] if time or holds_dates(table[clock]) else None
    return Periods(numbers, when, kinds, dates, sides[0], sides[1], spans[0], spans[1])


def stream(
    path: str | None,
    example: str,
    time: str | None,
    ignore: Iterable[str],
    target: str | None = None,
    *,
    labelled: bool = True,
    amounts: bool = False,
) -> Stream:
    """A table's rows in order of time. Its target holds classes, or may hold `amounts`."""
    if path and labelled and target is None:
        raise InputError("Set target_column to the column that the model should predict.")
    table = read_table(path) if path else load(example).drop(columns="date", errors="ignore")
    target = target or (None if path else SOURCES[example].target)
    found = as_stream(table, target=target, time=time, ignore=ignore)
    _require_rows(len(found.features))
    classes = 2 <= len(set(found.labels)) <= MOST_CLASSES
    if labelled and not (classes or (amounts and are_amounts(found.labels))):
        raise InputError(f"The column {target!r} must hold from 2 to {MOST_CLASSES} classes.")
    return found


def series(path: str | None, value: str | None, time: str | None) -> tuple[np.ndarray, pd.Series]:
    """One column's numbers in order of time, and the `times` of its stream."""
    if path is None or value is None:
        raise InputError("Give both path and value_column.")
    table = read_table(path, columns=[value, time] if time else [value])
    if (numbers := as_numbers(table[find([value], table)[0]])) is None:
        raise InputError(f"The column {value!r} must hold numbers.")
    table = table.assign(**{value: numbers})[np.isfinite(numbers)]
    _require_rows(len(table))
    found = as_stream(table, time=time)
    return found.features[value].to_numpy(float), found.times


def _require_rows(rows: int) -> None:
    if rows < FEWEST_STREAMED:
        have = words.count(rows, "usable row")
        raise InputError(f"The table has {have}, and a stream needs {FEWEST_STREAMED} or more.")


def texts(source: Any, text: str, period: str, reference: Any, current: Any) -> list[pd.Series]:
    """The texts of two periods, or a random sample of a great many."""
    table = source if isinstance(source, pd.DataFrame) else read_table(source)
    text, period = map(str, find([text, period], table))
    when, sides = period_of(table[period], reference), []
    for wanted in reference, current:
        side = rows_in(table, when, wanted)[text].dropna().astype("str")
        if len(side) < FEWEST_TEXTS:
            have = f"{wanted} has {words.count(len(side), 'text')} in {text!r}"
            raise InputError(f"{have}, and a comparison needs {FEWEST_TEXTS} or more.")
        sides.append(side.sample(min(len(side), MOST_TEXTS), random_state=0))
    return sides


def are_amounts(labels: np.ndarray) -> bool:
    numeric = labels.dtype.kind in "iuf"
    return numeric and (len(set(labels)) > MOST_CLASSES or bool((labels % 1).any()))


def name_of(path: str | None, example: str) -> str:
    """What the text calls a table."""
    return Path(path).name if path else example


def two_tables(reference: str | None, current: str | None) -> list[pd.DataFrame]:
    if reference is None or current is None:
        raise InputError("Give both reference_path and current_path.")
    return [read_table(reference), read_table(current)]
