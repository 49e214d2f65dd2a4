"""One column of each table to two comparable arrays, or the reason why not."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from analysis.inputs.bookkeeping import PEEK, counts_rows, is_date, names_groups, names_rows
from analysis.inputs.spellings import EXACT, MISSING

# Starts with a letter that no number, and no word for a missing value, starts with.
WORD = re.compile(r"(?![inm])[^\W\d_]", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    """Both sides as floats, NaN where missing. With `categories`, the floats index into it.

    The arrays may be views of the caller's data, so they are never written to.
    """

    name: Hashable
    reference: np.ndarray
    current: np.ndarray
    categories: tuple[str, ...] | None = None
    declared: bool = False  # the user said that it holds categories


@dataclass(frozen=True)
class SetAside:
    """A column that differs between any two extracts, whether or not the data drifted."""

    name: Hashable
    reason: str


def align(
    name: Hashable, before: pd.Series, after: pd.Series, categorical: bool = False
) -> Column | SetAside:
    """Type both sides alike. `categorical` forces categories, and keeps the column in."""
    if categorical:
        return Column(name, *codes(before, after), declared=True)
    if any(is_date(side) for side in (before, after)):
        return SetAside(name, "dates, which always move on")
    if any(isinstance(side.array[0], list | dict | np.ndarray) for side in (before, after)):
        return SetAside(name, "lists or records, not single values")
    if numbers := _both_as_numbers(before, after):
        reason = counts_rows(name, *numbers)
        column = Column(name, *numbers)
    else:
        column = Column(name, *codes(before, after))
        reason = names_rows(name, column.reference, column.current, len(column.categories or ()))
    reason = reason or names_groups(name, column.reference, column.current)
    return SetAside(name, reason) if reason else column


def _both_as_numbers(before: pd.Series, after: pd.Series) -> tuple[np.ndarray, np.ndarray] | None:
    """Both sides at one precision, or None for text, flags and declared categories."""
    dtypes = before.dtype, after.dtype
    if all(isinstance(dtype, np.dtype) and dtype.char in "fbBhH" for dtype in dtypes):
        return before.to_numpy(np.float32), after.to_numpy(np.float32)  # exact, and half the size
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        return None
    if all(dtype.kind == "b" for dtype in dtypes):
        return None
    if (x := as_numbers(before)) is None or (y := as_numbers(after)) is None:
        return None
    for dtype, side in zip(dtypes, (x, y), strict=True):
        if dtype.kind != "f" and np.fmax.reduce(side[:PEEK]) > EXACT and _all_whole(before, after):
            return None  # long identifiers, which floats would merge
    return (x, y) if all(dtype.kind in "iu" for dtype in dtypes) else _same_precision(x, y)


def _all_whole(*sides: pd.Series) -> bool:
    return all(side.iloc[:PEEK].dropna().astype("str").str.isdigit().all() for side in sides)


def as_numbers(column: pd.Series) -> np.ndarray | None:
    """The column as floats, or None if it holds text other than words for "missing"."""
    if column.dtype == np.float64:
        return column.to_numpy()
    if types.is_timedelta64_dtype(column):
        return column.dt.total_seconds().to_numpy() / 3600  # hours, as in files
    if types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan)
    if types.is_datetime64_any_dtype(column):
        return None
    if len(column) and WORD.match(str(column.array[0])):
        return None
    for part in (column.iloc[:PEEK], column):
        cells = part.astype("str").str.strip()
        numbers = pd.to_numeric(cells, errors="coerce")
        if not cells[numbers.isna()].dropna().str.lower().isin(["", *MISSING]).all():
            return None
    return numbers.to_numpy(np.float64, na_value=np.nan)


def as_moments(column: pd.Series) -> np.ndarray | None:
    """Dates as seconds since 1970, or None. Text must be year first: other orders are ambiguous."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    moments = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    if moments.isna().any():
        return None
    return (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy()


def codes(before: pd.Series, after: pd.Series) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Codes into one sorted list of categories. The number 1.0 and the text "1" are the same."""
    (x, first), (y, second) = before.array.factorize(), after.array.factorize()
    labels = pa.concat_arrays([_labels(first), _labels(second)])
    categories = labels.unique().sort()
    shared = pc.index_in(labels, categories).to_numpy()
    # Code -1, missing, picks the NaN at the end.
    lookups = [np.append(part, np.nan) for part in np.split(shared, [len(first)])]
    return lookups[0].take(x), lookups[1].take(y), tuple(categories.to_pylist())


def _labels(values: Any) -> pa.Array:
    if not isinstance(values.dtype, pd.StringDtype):
        whole = (int(v) if types.is_float(v) and v.is_integer() else v for v in values)
        values = [str(value) for value in whole]
    text = pa.array(values, pa.large_string())
    joined = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    return pc.utf8_trim_whitespace(joined)


def _same_precision(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """If one side has been through float32 and the other has not, put both through it."""
    with np.errstate(over="ignore"):
        for part in (slice(PEEK), slice(None)):
            single = [
                np.array_equal(side[part].astype(np.float32), side[part], equal_nan=True)
                for side in (x, y)
            ]
            if not any(single):
                return x, y
        if all(single):
            return x, y
        return x.astype(np.float32).astype(np.float64), y.astype(np.float32).astype(np.float64)
