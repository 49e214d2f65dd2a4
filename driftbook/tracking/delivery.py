"""The rows of one run, reduced to summaries and fingerprints for each time bin."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from driftbook.errors import InputError
from driftbook.history import Kind, Summaries, Values, merged, summarise
from driftbook.history.column_values import as_values
from driftbook.history.histograms import binned, text_keys
from driftbook.history.summaries import rows_by_time_bin
from driftbook.tables.headers import name_key
from driftbook.tables.pairing import Column
from driftbook.tables.pairing.privacy import may_be_named, owners_of
from driftbook.tracking import quality
from driftbook.tracking.fingerprints import (
    NO_KEYS,
    OUTCOME,
    Fingerprint,
    column_hashes,
    row_hashes,
)
from driftbook.tracking.plan import Plan, Settings, with_new_columns
from driftbook.tracking.times import times_of

Columns = tuple[str, ...]
ALL_COUNTED: Columns = ()  # stands for the columns that a delivery itself counts
# For each stored time bin, the sets of columns by which its rows were hashed.
Stored = Mapping[int, Collection[Columns]]


@dataclass(frozen=True)
class Delivery:
    plan: Plan  # with any columns that these rows were the first to have
    summaries: Summaries = field(default_factory=Summaries)
    reach: dict[int, tuple[float, float]] = field(default_factory=dict)  # first and last times
    names: dict[str, dict[int, str]] = field(default_factory=dict)  # of categories, if not private
    # By time bin and columns: of all the rows, and of those with an outcome.
    fingerprints: dict[tuple[int, Columns], list[Fingerprint]] = field(default_factory=dict)
    columns: frozenset[str] = frozenset()  # including those that are not counted
    undated: int = 0  # rows
    unread: int = 0  # outcomes, too few as yet to show what the scores mean

    def joined(self, later: Self, stored: Stored | None) -> Self:
        """With a later piece of the same run, but for the summaries, which merge best in bulk."""
        reach, prints = dict(self.reach), dict(self.fingerprints)
        for time_bin, ends in later.reach.items():
            both = *ends, *reach.get(time_bin, ())
            reach[time_bin] = min(both), max(both)
        for key, parts in later.fingerprints.items():
            if key in prints:
                parts = [old + new for old, new in zip(prints[key], parts, strict=True)]
            prints[key] = parts if key[0] in (stored or ()) else [p.compact() for p in parts]
        plan = self.plan.joined(later.plan)
        names = with_names(self.names, later.names)
        counts = self.undated + later.undated, self.unread + later.unread
        return type(self)(
            plan, self.summaries, reach, names, prints, self.columns | later.columns, *counts
        )


def with_names(
    old: Mapping[str, dict[int, str]], new: Mapping[str, dict[int, str]]
) -> dict[str, dict[int, str]]:
    return {column: old.get(column, {}) | new.get(column, {}) for column in [*old, *new]}


def dated_rows(table: pd.DataFrame, plan: Plan) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows that have a time, under the plan's names for the columns, and those times."""
    known = {name_key(name): name for name in [*plan.columns, *plan.scores]}
    table = table.set_axis([known.get(name_key(name), str(name)) for name in table], axis=1)
    for name in () if plan.local else table.select_dtypes("datetimetz"):
        table[name] = table[name].dt.tz_convert("UTC")
    times, dated = times_of(table, plan.time, steps=plan.unit == "step")
    # A date such as 9999-12-31 stands for none.
    usable = np.abs(times / plan.size) <= (1e11 if dated else 2e9)
    if dated == (plan.unit == "step") or 2 * usable.sum() < np.isfinite(times).sum():
        raise InputError(
            f"The times in {plan.time[0]!r} are too large, or unlike the earlier ones."
        )
    return (table, times) if usable.all() else (table[usable], times[usable])


def has_outcome(table: pd.DataFrame, plan: Plan) -> np.ndarray:
    needed = [plan.target, *plan.scores]
    if not set(needed) <= set(table):
        return np.zeros(len(table), bool)
    return table[needed].notna().all(axis=1).to_numpy()


def summarise_piece(
    rows: pd.DataFrame, plan: Plan, settings: Settings, stored: Stored | None = None
) -> Delivery:
    """Reduce one chunk of a table to histograms and row hashes for each time bin.

    The `plan` says what has been learnt of the table: its time column and each column's kind.
    `settings` are the user's options. `stored` names the history's time bins, against which the
    hashes will be matched; it is None if no history is kept. Rows with no time are only counted.
    """
    table, times = dated_rows(rows, plan)
    found = summarise_rows(table, times, plan, settings, stored)
    return replace(found, undated=len(rows) - len(table))


def summarise_rows(
    table: pd.DataFrame, times: np.ndarray, plan: Plan, settings: Settings, stored: Stored | None
) -> Delivery:
    """Summaries, names and fingerprints of the rows and times that `dated_rows` gives."""
    if table.empty:
        return Delivery(plan)
    plan, time_bins = with_new_columns(plan, table, times, settings), plan.calendar.time_bins(times)
    counted = [str(name) for name in table if name in plan.kinds and name != plan.target]
    counted = [name for name in counted if not settings.has("ignore", name)]
    columns = [as_values(name, table[name], plan.kinds[name]) for name in counted]
    summaries, labelled = summarise(time_bins, columns), has_outcome(table, plan)
    if labelled.any():
        truth, said = table[plan.target], table[plan.scores]
        plan = replace(plan, task=plan.task or quality.task_of(truth, said))
        summaries = merged(
            [summaries, quality.outcome_histograms(time_bins, truth, said, plan.task)]
        )

    members, outcomes = rows_by_time_bin(time_bins), np.zeros(len(table), np.int64)
    if plan.task and labelled.any():
        outcomes[labelled] = 1 + column_hashes(table[plan.target])[labelled] % OUTCOME
    return Delivery(
        plan,
        summaries,
        {
            time_bin: (float(times[r].min()), float(times[r].max()))
            for time_bin, r in members.items()
        },
        _names(table, columns, plan, settings),
        _fingerprints(table, counted, outcomes, members, stored),
        frozenset(map(str, table)),
        unread=0 if plan.task else int(labelled.sum()),
    )


def _fingerprints(
    table: pd.DataFrame,
    counted: list[str],
    outcomes: np.ndarray,
    members: dict[int, np.ndarray],
    stored: Stored | None,
) -> dict[tuple[int, Columns], list[Fingerprint]]:
    """Hash each time bin's rows, by the counted columns and by each stored set of them."""
    found, hashes = {}, {}
    for time_bin, rows in members.items():
        if stored is None:
            counts = len(rows), int(np.count_nonzero(outcomes[rows]))
            found[time_bin, ALL_COUNTED] = [Fingerprint(count, None, NO_KEYS) for count in counts]
            continue
        for columns in {ALL_COUNTED, *stored.get(time_bin, ())}:
            if (used := frozenset(columns or counted)) not in hashes:
                hashes[used] = row_hashes(table, used)
            keys, outcome = hashes[used][rows].astype(np.int64) << 8, outcomes[rows]
            found[time_bin, columns] = [
                Fingerprint.of(keys),
                Fingerprint.of((keys | outcome)[outcome > 0]),
            ]
    return found


def _names(
    table: pd.DataFrame, columns: list[Values], plan: Plan, settings: Settings
) -> dict[str, dict[int, str]]:
    """For each categorical column, the values that may be named, by their keys."""
    owners, names = owners_of(table, table.iloc[:0], plan.groups), {}
    for values in (values for values in columns if values.kind is Kind.CATEGORY):
        column = Column(
            values.name,
            values.numbers,
            values.numbers[:0],
            tuple(values.categories),
            declared=settings.has("categorical", values.name),
            revealed=settings.has("show", values.name),
        )
        named = list(compress(values.categories, may_be_named(column, owners)))
        keys = binned(text_keys(named)).tolist()
        names[values.name] = dict(zip(keys, map(repr, named), strict=True))
    return names
