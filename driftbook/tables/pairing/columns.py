"""One column of each table as two comparable arrays."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types
lazy import polars as pl

from driftbook.tables.spellings import EXACT, MISSING, TYPED, are_dates
lazy from driftbook.tables.dates import read_dates, zone_offsets

Sides = tuple[np.ndarray, np.ndarray]
# Rules that look at values read this many first, so that most columns cost almost nothing.
PEEK = 256
QUANTILE_SAMPLE = 50_000  # sorted values a side that are kept to describe a column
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
    vectors: bool = False  # the categories are clusters of the column's vectors
    revealed: bool = False  # the user asked for all of its values to be named
    _quantile_sample: list[np.ndarray] = field(
        default_factory=list, init=False, repr=False, compare=False
    )

    @property
    def sides(self) -> Sides:
        return self.reference, self.current

    def sort(self) -> Sides:
        """Sorted copies without the missing values. It keeps a `quantile_sample` too."""
        old, new = (np.sort(side).astype(float, copy=False) for side in self.sides)
        old, new = old[: old.searchsorted(np.nan)], new[: new.searchsorted(np.nan)]
        self._quantile_sample[:] = [
            side[:: len(side) // QUANTILE_SAMPLE + 1].copy() for side in (old, new)
        ]
        return old, new

    def quantile_sample(self) -> Sides:
        """Evenly spaced finite values of each side, in order; all of them in a modest table."""
        old, new = self._quantile_sample or self.sort()
        return old[np.isfinite(old)], new[np.isfinite(new)]

    def counts(self) -> np.ndarray:
        """Rows of each side in each category."""
        size = len(self.categories or ())
        codes = (np.fmin(side, size).astype(np.intp) for side in self.sides)
        return np.array([np.bincount(side, minlength=size + 1)[:-1] for side in codes])


def align(name: Hashable, before: pd.Series, after: pd.Series) -> Column:
    """One column of both tables as numbers if both allow it, and otherwise as categories."""
    text = all(side.dtype == "str" and side.attrs.get(TYPED) for side in (before, after))
    numbers = None if text else _both_as_numbers(before, after)
    return Column(name, *(numbers or codes(before, after)))


def _both_as_numbers(before: pd.Series, after: pd.Series) -> tuple[np.ndarray, np.ndarray] | None:
    """Both sides at one precision, or None for text, flags and declared categories."""
    dtypes = before.dtype, after.dtype
    if all(isinstance(dtype, np.dtype) and dtype.char in "fbBhH" for dtype in dtypes):
        # Exact, and half the size.
        return same_precision(before.to_numpy(np.float32), after.to_numpy(np.float32))
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in dtypes):
        return None
    if all(dtype.kind == "b" for dtype in dtypes):
        return None
    if (x := as_numbers(before)) is None or (y := as_numbers(after)) is None:
        return None
    for dtype, side in zip(dtypes, (x, y), strict=True):
        if dtype.kind != "f" and np.fmax.reduce(side[:PEEK]) > EXACT and _all_whole(before, after):
            return None  # long identifiers, which floats would merge
    return (x, y) if all(dtype.kind in "iu" for dtype in dtypes) else same_precision(x, y)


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


def holds_dates(column: pd.Series) -> bool:
    """Whether a column holds dates, as such or as text."""
    if column.dtype.kind in "Mmfiub":
        return column.dtype.kind == "M"
    if isinstance(first := column.array[0], str) and first.isalpha():
        return False
    head = column.iloc[:PEEK].dropna()
    head = column.dropna().iloc[:PEEK] if head.empty else head
    if types.infer_dtype(head) in ("datetime64", "datetime", "date", "period"):
        return True
    return are_dates(list(map(str, head.tolist())))


def as_moments(column: pd.Series) -> np.ndarray | None:
    """Dates as seconds since 1970 by the local clock, NaN where empty.

    None if some are unreadable or ambiguous.
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind != "M":
        places, distinct = pd.factorize(column)
        text = pl.Series(list(map(str, distinct.tolist())), dtype=pl.String)
        whole = [dates for dates in read_dates(text).values() if not dates.has_nulls()]
        if not whole or not whole[0].equals(whole[-1]):
            return None
        return np.append((whole[0] + zone_offsets(text)).dt.epoch("us").to_numpy() / 1e6, np.nan)[
            places
        ]
    moments = column.dt.tz_localize(None) if column.dt.tz else column
    return (moments.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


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


def same_precision(x: np.ndarray, y: np.ndarray) -> Sides:
    """If one side has been stored in fewer bits than the other, both as those bits leave them."""
    for kind in (np.float16, np.float32):
        stored = [_fits(side[:PEEK], kind) and _fits(side, kind) for side in (x, y)]
        if all(stored):
            break
        if any(stored) and (kind is np.float32 or in_half_precision(x if stored[0] else y)):
            return through(x, kind), through(y, kind)
    return x, y


def in_half_precision(values: np.ndarray) -> bool:
    """Whether they fit in 16 bits and need them all, which counts and quarters do not."""
    some = values[:PEEK][np.isfinite(values[:PEEK])]
    if not _fits(some, np.float16):
        return False
    return bool(4 * np.count_nonzero(some.astype(np.float16).view(np.uint16) & 7) > len(some))


def through(values: np.ndarray, kind: type) -> np.ndarray:
    """Rounded to a narrower kind of float. Values too large for it stay as they are."""
    with np.errstate(over="ignore"):
        narrow: np.ndarray = values.astype(kind)
    return np.where(np.isinf(narrow), values, narrow)


def _fits(values: np.ndarray, kind: type) -> bool:
    with np.errstate(over="ignore"):
        return np.array_equal(values.astype(kind), values, equal_nan=True)
