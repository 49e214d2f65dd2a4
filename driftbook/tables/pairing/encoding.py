"""Tables as matrices of numbers, for models: one encoder, and its uses on a pair and a stream."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from driftbook.errors import InputError
from driftbook.tables.headers import find
from driftbook.tables.pairing.columns import holds_dates
from driftbook.tables.pairing.pairs import Pair, as_frame, as_times, pair

MAX_CATEGORIES = 20


@dataclass(frozen=True)
class Encoding:
    """For each column in turn: a flag for its gaps if asked, then its number or its 0/1 flags."""

    fills: dict[Hashable, float]  # what a gap among numbers becomes
    levels: dict[Hashable, pd.Index]  # the categories that get a flag
    flagged: list[Hashable]
    order: list[Hashable]

    @classmethod
    def learn(
        cls,
        table: pd.DataFrame,
        *,
        fill: Callable[[np.ndarray], Any] = lambda _: np.nan,
        most: int = MAX_CATEGORIES,
        flag_gaps: bool = False,
    ) -> Self:
        """`table` holds numbers and categories. `fill` makes a gap's value from the finite ones."""
        fills, levels, flagged = {}, {}, []
        for name, column in table.items():
            numeric = column.dtype.kind in "fiu"
            known = np.isfinite(column.astype(float)) if numeric else column.notna()
            if numeric:
                fills[name] = float(fill(column[known].to_numpy(float))) if known.any() else 0.0
            else:
                levels[name] = column.value_counts().index[:most]
            flagged += [name] if flag_gaps and not known.all() else []
        return cls(fills, levels, flagged, list(table))

    def parts(self) -> list[tuple[Hashable, str]]:
        """For each column of the matrix, the table's column behind it and its own name."""
        parts = []
        for name in self.order:
            ends = [f" = {level}" for level in self.levels[name]] if name in self.levels else [""]
            ends = ([" is missing"] if name in self.flagged else []) + ends
            parts += [(name, f"{name}{end}") for end in ends]
        return parts

    def encode(self, table: pd.DataFrame) -> np.ndarray:
        parts = []
        for name in self.order:
            if name in self.levels:
                known, levels = table[name].notna(), self.levels[name]
                values = levels.get_indexer(table[name])[:, None] == np.arange(len(levels))
            else:
                known = np.isfinite(numbers := table[name].to_numpy(float, na_value=np.nan))
                values = np.where(known, numbers, self.fills[name])
            parts += [~known, values] if name in self.flagged else [values]
        return np.column_stack(parts).astype(float, copy=False)


def _pooled(data: Pair) -> pd.DataFrame:
    if not data.columns:
        raise InputError("There is no column that a model could use.")
    columns = {}
    for column in data.columns:
        values = np.concatenate(column.sides, dtype=float)
        if column.categories is not None:
            values = pd.Categorical.from_codes(
                np.nan_to_num(values, nan=-1).astype(int), column.categories
            )
        columns[column.name] = values
    return pd.DataFrame(columns)


def as_matrices(
    reference: Any, current: Any, ignore: Iterable[Hashable] = (), *, own_names: bool = False
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Two complete matrices, and the table column that each matrix column came from.

    With `own_names`, a category's flag is named in full, as in "region = north".
    Nothing depends on which side a row is from, so permutation tests on the result stay exact.
    """
    data = pair(reference, current, ignore=ignore, independent=True)
    table = _pooled(data)
    encoding = Encoding.learn(table, fill=np.median, flag_gaps=True)
    old, new = np.split(encoding.encode(table), data.sizes[:1])
    return old, new, [str(part[own_names]) for part in encoding.parts()]


@dataclass(frozen=True)
class Stream:
    features: pd.DataFrame  # numbers, NaN where missing or infinite, and a flag for each category
    labels: np.ndarray  # empty without a target
    set_aside: dict[Hashable, str]
    unlabelled: int  # rows left out because their target is missing
    times: pd.Series  # each row's date if it has one, and otherwise its number; named to match

    @property
    def notes(self) -> str:
        """What was left out, in words."""
        notes = [f"The column {name} is left out ({why})." for name, why in self.set_aside.items()]
        if self.unlabelled:
            notes.append(f"Rows without a label ({self.unlabelled:,}) are left out.")
        return " ".join(notes)


def as_stream(
    table: Any,
    *,
    target: Hashable | None = None,
    time: Hashable | None = None,
    ignore: Iterable[Hashable] = (),
) -> Stream:
    """Without `time`, and within one moment, the rows keep the order they have."""
    frame, labels, unlabelled = as_frame(table), np.empty(0), 0
    if time is not None:
        frame = frame.iloc[np.argsort(as_times(frame[find([time], frame)[0]]), kind="stable")]
    if target is not None:
        [target] = find([target], frame)
        known = frame[target].notna()
        labels, unlabelled = frame[target][known].to_numpy(), int((~known).sum())
        frame = frame[known].drop(columns=target)
    if len(frame) < 2:
        raise InputError("The table has too few usable rows to be a stream.")

    half = len(frame) // 2
    halves = pair(frame.iloc[:half], frame.iloc[half:], time=time, ignore=ignore, independent=True)
    pooled = _pooled(halves)
    encoding = Encoding.learn(pooled)
    features = pd.DataFrame(encoding.encode(pooled), columns=[name for _, name in encoding.parts()])
    flags = {label: int for name, label in encoding.parts() if name in encoding.levels}
    times = pd.Series(range(1, len(frame) + 1), name="row")
    if time is not None and holds_dates(clock := frame[find([time], frame)[0]]):
        times = pd.Series(pd.to_datetime(as_times(clock), unit="s"), name=clock.name).ffill()
    return Stream(features.astype(flags), labels, halves.reasons(), unlabelled, times)
